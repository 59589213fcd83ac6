package why

import (
	"strings"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestTheCommandForAKeptClaimDeletesNothingThatIsInUse(t *testing.T) {
	const (
		onHub    = "kubectl delete persistentvolumeclaim/data -n shop"
		inMember = "kubectl --kubeconfig west.kubeconfig delete persistentvolumeclaim/data -n shop"
	)
	for name, c := range map[string]struct{ claim, workloadIn, want string }{
		"no cluster uses it":         {"", "", onHub},
		"it follows a workload east": {"requiredBy: [{name: web, clusters: [{name: east}]}]", "east", inMember},
		"its own policy places it":   {"placement: {}", "", inMember},
		"a workload still uses it":   {"", "west", ""},
	} {
		claim := build.YAML[bindings.Binding](`{metadata: {namespace: shop, annotations: {tideway.io/departing: west}},
			spec: {resource: {apiVersion: v1, kind: PersistentVolumeClaim, name: data}, ` + c.claim + "}}")
		workload := build.YAML[bindings.Binding](`{metadata: {namespace: shop, annotations: {tideway.io/progress: '{"claims":["data"]}'}},
			spec: {resource: {apiVersion: apps/v1, kind: Deployment, name: web}, clusters: [{name: "` + c.workloadIn + `"}]}}`)
		kept := KeptCopies(&claim, []*bindings.Binding{&claim, &workload})
		if len(kept) != 1 || kept[0].Cluster != "west" || kept[0].Command != c.want {
			t.Errorf("%s: got %+v, want the command %q", name, kept, c.want)
		}
	}
}

func TestNoDeletionIsAdvisedUnderAWorkloadThatAnUnjoinLeftRunning(t *testing.T) {
	settings := build.YAML[bindings.Binding](`{metadata: {namespace: shop}, spec: {resource: {apiVersion: v1, kind: ConfigMap, name: settings}}}`)
	for user, want := range map[string]string{"web-deployment": "web-deployment running in west", bindings.UnnamedUsers: "left workloads running in west"} {
		record := bindings.Record{LeftBehind: []bindings.User{{Binding: user, Cluster: "west"}}}
		settings.Annotations = map[string]string{bindings.DepartingAnnotation: "west", bindings.RecordAnnotation: record.String()}

		kept := KeptCopies(&settings, nil)
		if len(kept) != 1 || kept[0].Command != "" || !strings.Contains(kept[0].Message, want) {
			t.Errorf("got %+v, want %q and no command", kept, want)
		}
	}
}
