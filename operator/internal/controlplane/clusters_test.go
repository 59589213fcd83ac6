package controlplane

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"
)

func TestWhatIsAwaitedOfAHubsAPIServer(t *testing.T) {
	const (
		kind      = `"responseKind": {"group": "cluster.karmada.io", "version": "v1alpha1", "kind": "Cluster"}`
		fromCRD   = `"resources": [{"resource": "clusters", ` + kind + `}]`
		withProxy = `"resources": [{"resource": "clusters", ` + kind + `, "subresources": [{"subresource": "proxy", ` + kind + `}]}]`
		stale     = `"freshness": "Stale"`
	)
	for name, c := range map[string]struct {
		aggregated, unreachable bool
		discovery               string
		read                    int
		want                    string
	}{
		"served by the hub":               {aggregated: true, discovery: withProxy, read: http.StatusOK},
		"served by the CRD alone":         {discovery: fromCRD, read: http.StatusOK},
		"not registered yet":              {aggregated: true, discovery: fromCRD, read: http.StatusOK, want: "does not list"},
		"no hub process is found":         {aggregated: true, discovery: stale, read: http.StatusServiceUnavailable, want: "cannot be read yet"},
		"the same under the user's flag":  {discovery: stale, read: http.StatusServiceUnavailable, want: "cannot be read yet"},
		"found, but stale in discovery":   {discovery: stale, read: http.StatusOK, want: "does not list"},
		"the server is out of this reach": {aggregated: true, unreachable: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", discovery.AcceptV2)
				switch r.URL.Path {
				case "/api":
					fmt.Fprint(w, `{}`)
				case "/apis":
					fmt.Fprintf(w, `{"items": [{"metadata": {"name": "cluster.karmada.io"}, "versions": [{"version": "v1alpha1", %s}]}]}`, c.discovery)
				case "/apis/cluster.karmada.io/v1alpha1/clusters":
					w.WriteHeader(c.read)
				default:
					http.NotFound(w, r)
				}
			}))
			defer server.Close()
			if c.unreachable {
				server.Close()
			}
			kubeconfig := fmt.Appendf(nil, "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)
			got, err := awaitClusters(t.Context(), kubeconfig, c.aggregated)
			if err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("it awaits %q (error: %v), want %q", got, err, c.want)
			}
		})
	}
}
