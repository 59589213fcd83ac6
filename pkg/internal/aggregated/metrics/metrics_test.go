package metrics

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	fake "github.com/tideway-io/tideway/pkg/internal/aggregated/fanout/fanouttest"
)

const shop = "/namespaces/shop/pods"

// measuring is a member with one pod, which has two containers, and one node of the same name. Each uses that much CPU.
func measuring(name, cpu string) fake.Member {
	usage := fmt.Sprintf(`"usage":{"cpu":%q,"memory":"1Mi"}`, cpu)
	pod := fmt.Sprintf(`{"metadata":{"namespace":"shop","name":%q},"window":"15s","containers":[{%s},{%[2]s}]}`, name, usage)
	node := fmt.Sprintf(`{"metadata":{"name":%q},"window":"15s",%s}`, name, usage)
	const list = `{"apiVersion":"metrics.k8s.io/v1beta1","kind":"%sMetricsList","items":[%s]}`
	return fake.Serving(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.RequestURI(), root) {
		case shop, "/pods":
			fmt.Fprintf(w, list, "Pod", pod)
		case "/pods?labelSelector=other":
			fmt.Fprintf(w, list, "Pod", "")
		case shop + "/" + name:
			fmt.Fprint(w, pod)
		case "/nodes":
			fmt.Fprintf(w, list, "Node", node)
		case "/nodes/" + name:
			fmt.Fprint(w, node)
		default:
			api.WriteError(w, apierrors.NewNotFound(metricsv1beta1.Resource("pods"), path.Base(r.URL.Path)))
		}
	})
}

func serve(members fake.Members, r *http.Request) *httptest.ResponseRecorder {
	info, _ := (&request.RequestInfoFactory{APIPrefixes: sets.NewString("apis")}).NewRequestInfo(r)
	recorder := httptest.NewRecorder()
	New(members, fanout.NewBudget()).ServeHTTP(recorder, r.WithContext(request.WithRequestInfo(r.Context(), info)))
	return recorder
}

// summary has the code, a line for each thing in the answer, and the warnings.
func summary(t *testing.T, response *httptest.ResponseRecorder) []string {
	t.Helper()
	var body struct {
		Metadata  metav1.ObjectMeta
		Items     []metav1.PartialObjectMetadata
		Rows      []metav1.TableRow
		Resources []metav1.APIResource
		Message   string
	}
	if err := json.Unmarshal(response.Body.Bytes(), &body); err != nil {
		t.Fatal(err)
	}
	lines := []string{strings.TrimSpace(fmt.Sprint(response.Code, " ", body.Message))}
	if body.Metadata.Name != "" {
		body.Items = append(body.Items, metav1.PartialObjectMetadata{ObjectMeta: body.Metadata})
	}
	for _, item := range body.Items {
		lines = append(lines, item.Annotations[fanout.ClusterAnnotation]+"/"+item.Name)
	}
	for _, row := range body.Rows {
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(row.Object.Raw, &object); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprint(row.Cells, " ", object.Kind, " ", object.Namespace))
	}
	for _, resource := range body.Resources {
		lines = append(lines, fmt.Sprint(resource.Name, " ", resource.Kind, " ", resource.Namespaced, " ", resource.Verbs))
	}
	return append(lines, fake.Warnings(t, response.Header())...)
}

func TestMetrics(t *testing.T) {
	const asTable = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"
	web, db := measuring("web", "100m"), measuring("db", "1")
	for name, c := range map[string]struct {
		b                                 fake.Member // beside a, which has web
		method, target, accept, userAgent string
		want                              []string
	}{
		"discovery":      {want: []string{"200", "nodes NodeMetrics false [get list]", "pods PodMetrics true [get list]"}},
		"a namespace":    {b: db, target: shop, accept: "application/vnd.kubernetes.protobuf, */*", want: []string{"200", "a/web", "b/db"}},
		"all namespaces": {b: db, target: "/pods", want: []string{"200", "a/web", "b/db"}},
		"a selector":     {b: db, target: "/pods?labelSelector=other", want: []string{"200"}},
		"nodes":          {b: db, target: "/nodes", want: []string{"200", "a/web", "b/db"}},
		"kubectl is told why it has no percentages": {b: db, target: "/nodes", userAgent: "kubectl/v1.34.3", want: []string{"200", "a/web", "b/db", noPercentages}},
		"pods of one name are both listed, with a warning": {b: web, target: shop, want: []string{
			"200", "a/web", "b/web",
			"some pods have the same name in several members, and kubectl top cannot tell their lines apart: shop/web (a, b); kubectl get podmetrics shows their clusters",
		}},
		"and so are nodes": {b: web, target: "/nodes", want: []string{
			"200", "a/web", "b/web",
			"some nodes have the same name in several members, and kubectl top cannot tell their lines apart: web (a, b); kubectl get nodemetrics shows their clusters",
		}},
		"a dead member":            {b: fake.Dead, target: shop, want: []string{"200", "a/web", "left out b: no answer"}},
		"a member without the API": {b: fake.WithoutKind, target: shop, want: []string{"200", "a/web", "left out b: " + NotServed}},
		"a bad figure spoils only its member": {b: measuring("db", "much"), target: shop, want: []string{
			"200", "a/web",
			"left out b: its answer cannot be read: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
		}},

		"one pod":  {b: db, target: shop + "/db", want: []string{"200", "b/db"}},
		"one node": {b: db, target: "/nodes/web", want: []string{"200", "a/web"}},
		"one name in two members": {
			b: web, target: shop + "/web", want: []string{`409 pods.metrics.k8s.io "web" is in several members (a, b): ` + fanout.NameACluster},
		},
		"one name that nobody has":          {b: db, target: shop + "/x", want: []string{`404 pods.metrics.k8s.io "x" not found`}},
		"one name, and a member has no API": {b: fake.WithoutKind, target: shop + "/x", want: []string{`404 pods.metrics.k8s.io "x" not found`, "left out b: " + NotServed}},
		"one name that a dead member may have": {b: fake.Dead, target: shop + "/x", want: []string{
			`503 pods.metrics.k8s.io "x" is in no member that could be asked (b: no answer)`, "left out b: no answer",
		}},

		"a table sums the containers": {b: web, target: shop, accept: asTable, want: []string{
			"200", "[web a 200m 2Mi 15s] PartialObjectMetadata shop", "[web b 200m 2Mi 15s] PartialObjectMetadata shop",
		}},
		"a table of one pod, whole":  {b: db, target: shop + "/db?includeObject=Object", accept: asTable, want: []string{"200", "[db b 2 2Mi 15s] PodMetrics shop"}},
		"a table of one node, whole": {b: db, target: "/nodes/db?includeObject=Object", accept: asTable, want: []string{"200", "[db b 1 1Mi 15s] NodeMetrics "}},

		"a watch":       {target: shop + "?watch=true", want: []string{"405 cannot watch metrics, only get and list them"}},
		"a deletion":    {method: http.MethodDelete, target: shop + "/web", want: []string{"405 cannot delete metrics, only get and list them"}},
		"another kind":  {target: "/secrets", want: []string{"404 the hub does not serve " + root + "/secrets"}},
		"a subresource": {target: shop + "/web/log", want: []string{"404 the hub does not serve " + root + shop + "/web/log"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := httptest.NewRequest(c.method, root+c.target, nil)
				r.Header.Set("Accept", c.accept)
				r.Header.Set("User-Agent", c.userAgent)
				if diff := cmp.Diff(c.want, summary(t, serve(fake.Members{"a": web, "b": c.b}, r))); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestNoMemberWithMetricsIsNoEmptyList(t *testing.T) {
	got := summary(t, serve(fake.Members{"a": fake.WithoutKind}, httptest.NewRequest(http.MethodGet, root+"/pods", nil)))
	if diff := cmp.Diff([]string{"404 no member serves " + root + "/pods", "left out a: " + NotServed}, got); diff != "" {
		t.Error(diff)
	}
}
