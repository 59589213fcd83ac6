package binding

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// readsOfA are those of a decision about a binding in the cluster a.
func readsOfA() *binding.FleetReads {
	s := snapshotOf(web)
	s.Binding = new(build.YAML[bindings.Binding]("{metadata: {namespace: shop, name: web-deployment}, spec: {clusters: [{name: a}]}}"))
	return binding.Decide(s, noon).Read
}

func joinOf(name string) binding.ClusterChange {
	return binding.ChangeOf(nil, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}, 100)
}

func TestAChangeDuringAPassIsHeldAgainstWhatThatPassRead(t *testing.T) {
	for cluster, want := range map[string]bool{"a": true, "b": false} {
		r := newReaders()
		r.begin(web)
		r.concernedBy(joinOf(cluster))
		if missed := r.end(web, readsOfA(), 1, true); missed != want {
			t.Errorf("a change to %s asks for another pass: %t", cluster, missed)
		}
	}
}

func TestATemplateIsConcernedByItsClustersUntilItIsForgotten(t *testing.T) {
	r := newReaders()
	r.end(web, readsOfA(), 1, true)
	if a, b := r.concernedBy(joinOf("a")), r.concernedBy(joinOf("b")); !slices.Equal(a, []model.Ref{web}) || b != nil {
		t.Errorf("a concerns %v, and b %v", a, b)
	}
	r.end(web, readsOfA(), 1, false)
	if len(r.byRef)+len(r.byCluster)+len(r.broad) > 0 {
		t.Errorf("left over: %+v", r)
	}
}
