package status

import (
	"fmt"
	"strings"
	"testing"
	"time"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
)

// wideName has 48 characters, and sorts by its number.
func wideName(i int) string { return fmt.Sprintf("%s%04d", strings.Repeat("c", 44), i) }

// newWideScene has two running replicas in each of some members.
func newWideScene(members int) *scene {
	s := newScene()
	s.Plan.Targets, s.Reports = map[string]delivery.Target{}, map[string]delivery.Report{}
	for i := range members {
		s.Plan.Targets[wideName(i)], s.Reports[wideName(i)] = delivery.Target{Share: 2}, running(2, 2)
		s.Binding.Spec.Clusters = append(s.Binding.Spec.Clusters, workv1alpha2.TargetCluster{Name: wideName(i), Replicas: 2})
	}
	s.Template.Object["spec"].(map[string]any)["replicas"] = int64(2 * members)
	return s
}

func TestAPassSaysHowManyMembersMustReportBeforeTheNext(t *testing.T) {
	s := newWideScene(10)
	s.Reports[wideName(0)], s.Reports[wideName(1)], s.Reports[wideName(2)] = in(delivery.Pending), unobserved(), running(2, 1)
	if got := s.pass(noon).Again.Awaited; got != 3 {
		t.Errorf("%d members are awaited, want the 3 that have not finished", got)
	}
	if got := s.pass(noon.Add(coalesce)).Again.Awaited; got != 2 {
		t.Errorf("%d members are awaited, want the 2 that hold the write back", got)
	}
}

func TestManyReportsAreNotGoneThroughAfterEachNotice(t *testing.T) {
	for members, want := range map[int]bool{fewMembers: true, fewMembers + 1: false} {
		s := newWideScene(members)
		s.Plan.Origin.Placed = false // so it does not settle, which the totals do not show
		s.pass(noon)
		if got := s.observe(noon.Add(time.Millisecond)).Reports != nil; got != want {
			t.Errorf("with %d members, the reports are read again at once: %t", members, got)
		}
		if r := s.pass(noon.Add(coalesce)); r.Binding == nil {
			t.Errorf("with %d members, nothing is written after a second", members)
		}
	}
}

func TestANamespacesFailuresInManyMembersAreOneWarning(t *testing.T) {
	s := newWideScene(1000)
	s.Plan.Origin.Binding = ""
	if s.observe(noon).Reports != nil {
		t.Error("the reports are read though nothing has failed")
	}
	for i := range 50 {
		s.Reports[wideName(i)] = in(delivery.Failed, "forbidden")
		if events := s.pass(noon).events; len(events) > 0 {
			t.Fatalf("failure %d brings %v at once", i, events)
		}
	}
	if events := s.flush(noon).events; len(events) != 1 {
		t.Errorf("the Events are %v, want one", events)
	}
}

func BenchmarkStatusOfAThousandMembers(b *testing.B) {
	s := newWideScene(1000)
	b.ReportAllocs()
	for b.Loop() {
		Decide(s.observe(noon), noon)
	}
}
