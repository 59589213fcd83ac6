package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// serveFleetView serves a hub that keeps the namespaces local-* to itself. Of its Clusters, the caller may get only west.
func serveFleetView(t *testing.T, objects ...string) (kubeconfig string) {
	hub := apiserver.New(apiserver.Options{Name: "hub", Clock: clock.RealClock{}, TidewayAPI: true})
	for _, document := range objects {
		if _, err := hub.Writer("test").Create(build.Object(document)); err != nil {
			t.Fatal(err)
		}
	}
	skip, err := policy.NewSkip([]string{"local-.*"}, "")
	if err != nil {
		t.Fatal(err)
	}
	view := fleetview.New(hub.Connect("view", nil).ControllerRuntime(nil), skip)
	others := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: hub.Connect(program, nil).Config().Transport}
	infos := &request.RequestInfoFactory{APIPrefixes: sets.NewString("apis")}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, err := infos.NewRequestInfo(r)
		switch {
		case err != nil:
			t.Error(err)
		case info.Resource == "clusters" && info.Name != "west" || info.Namespace == "closed":
			http.Error(w, "forbidden", http.StatusForbidden)
		case info.Resource == fleetview.Resource:
			view.ServeHTTP(w, r.WithContext(request.WithRequestInfo(r.Context(), info)))
		default:
			others.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listener.Close)
	return savedAs(t, "kubeconfig", fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", listener.URL))
}

func TestGrantRefusesANamespaceThatTheHubsFlagSkips(t *testing.T) {
	kubeconfig := serveFleetView(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", "{apiVersion: v1, kind: Namespace, metadata: {name: local-tools}}")
	grant := func(args string) []string { return append(strings.Fields("grant "+args), "--kubeconfig", kubeconfig) }
	for _, args := range []string{"local-tools --group a", "shop --serviceaccount local-tools:a", "shop --group system:serviceaccounts:local-tools"} {
		refuses(t, "does not propagate namespace local-tools", grant(args)...)
	}
	prints(t, "The group a had no role*", grant("local-tools --group a --revoke")...)
	prints(t, "propagationpolicy/tideway-grant created*", grant("shop --serviceaccount shop:a")...)
}

func TestATeamGetsClustersFromTheFleetView(t *testing.T) {
	const cluster = `{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: %s, labels: {tier: %s}},
		spec: {syncMode: Push, region: north, apiEndpoint: "https://%[1]s.example"}}`
	kubeconfig := serveFleetView(t, fmt.Sprintf(cluster, "east", "gold"), fmt.Sprintf(cluster, "west", "bronze"))
	get := func(args string) (string, error) {
		streams, _, out, _ := genericiooptions.NewTestIOStreams()
		root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
		root.AddCommand(kubectlCommands(streams)...)
		root.SetArgs(append(strings.Fields("get -n shop "+args), "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir()))
		err := root.ExecuteContext(t.Context())
		return strings.Join(strings.Fields(out.String()), " "), err
	}
	for args, want := range map[string]string{
		"clusters":                                 "NAME VERSION MODE READY AGE CORDON DRAIN east Push ",
		"clusters -o wide --show-labels":           " north tier=gold west ",
		"clusters --sort-by .metadata.labels.tier": "DRAIN west Push ",
		"clusters.cluster.karmada.io -l tier=bronze -o jsonpath=<{.items[*].metadata.name}>": "<west>",
		"cluster/east -o jsonpath=<{.apiVersion},{.spec.region},{.spec.apiEndpoint}>":        "<cluster.karmada.io/v1alpha1,north,>",
		"cluster west -o jsonpath={.spec.apiEndpoint}":                                       "https://west.example",
	} {
		if got, err := get(args); err != nil || !strings.Contains(got, want) {
			t.Errorf("get %s printed %q (error: %v), want %q in it", args, got, err, want)
		}
	}
	for args, want := range map[string]string{
		"cluster south":      `"south" not found`,
		"clusters -l !!":     "--selector",
		"clusters -n closed": "you may not list fleetviews in namespace closed",
	} {
		if _, err := get(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("get %s: got %v, want %q", args, err, want)
		}
	}
}
