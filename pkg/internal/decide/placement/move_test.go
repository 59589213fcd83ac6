package placement

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func TestAChangeDuringAMoveKeepsWhatHasBecomeReadySinceThatBegan(t *testing.T) {
	ready := map[string]int32{"a": 1, "b": 3, "c": 2}
	look := func(cluster string) Readiness { return Readiness{Ready: ready[cluster]} }
	began := &Move{Ready: 4, Counts: map[string]int32{"a": 1}}
	before := []workv1alpha2.TargetCluster{{Name: "b", Replicas: 3}, {Name: "c", Replicas: 3}}

	got := Continue(began, before, []workv1alpha2.TargetCluster{{Name: "a", Replicas: 7}}, look)
	want := &Move{Ready: 6, Counts: map[string]int32{"b": 3, "c": 2}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
