package status

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var (
	web  = model.NewRef("apps/v1", "Deployment", "shop", "web")
	noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
)

// countingFleet has one plan, and counts the reports that are read.
type countingFleet struct {
	member.Fleet
	plan    *delivery.Plan
	reports map[string]delivery.Report
	read    int
}

func (f *countingFleet) Reports(model.Ref) (*delivery.Plan, map[string]delivery.Report) {
	f.read += len(f.reports)
	return f.plan, maps.Clone(f.reports)
}

func (f *countingFleet) Report(_ model.Ref, cluster string) (*delivery.Plan, delivery.Report) {
	f.read++
	return f.plan, f.reports[cluster]
}

// place sets a new plan, which is on its way to every member.
func (f *countingFleet) place(members int) {
	kind := model.Kind{GVK: appsv1.SchemeGroupVersion.WithKind("Deployment"), HasStatus: true}
	f.plan = &delivery.Plan{
		Ref: web, GVK: kind.GVK, Rules: interpreter.For(kind, nil, nil), Targets: map[string]delivery.Target{},
		Origin: delivery.Origin{Template: "template", Binding: "web-deployment"},
	}
	f.reports = map[string]delivery.Report{}
	for i := range members {
		f.plan.Targets[nameOf(i)] = delivery.Target{Share: 1}
		f.reports[nameOf(i)] = delivery.Report{State: delivery.Pending}
	}
}

func nameOf(member int) string { return fmt.Sprint("member", member) }

func allReady(string) bool { return true }

func TestRunningTotalsEqualARecount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fleet := &countingFleet{}
	fleet.place(8)
	counter := newCounter(fleet)
	down := map[string]bool{}
	isReady := func(cluster string) bool { return !down[cluster] }
	for step := range 5000 {
		cluster := nameOf(random.IntN(10))
		_, targeted := fleet.plan.Targets[cluster]
		switch choice := random.IntN(40); {
		case choice == 0:
			fleet.place(1 + random.IntN(9))
			counter.notice(web, []string{"", cluster}[random.IntN(2)]) // a member's notice may overtake the plan's
		case choice == 1:
			counter.forget(web)
		case choice < 6:
			down[cluster] = !down[cluster]
			for _, ref := range counter.targeting(cluster) {
				counter.notice(ref, cluster)
			}
		case choice < 16:
			want := status.NewTally(fleet.plan, fleet.reports, isReady).Totals()
			if diff := cmp.Diff(want, counter.update(web, noon, isReady).Totals); diff != "" {
				t.Fatalf("at step %d: %s", step, diff)
			}
		case targeted:
			text := fmt.Appendf(nil, `{"observedGeneration":%d,"updatedReplicas":1,"availableReplicas":%d}`, random.IntN(2), random.IntN(2))
			state := delivery.State(random.IntN(int(delivery.CleanedUp) + 1))
			fleet.reports[cluster] = delivery.Report{State: state, Known: true, Copy: &delivery.Copy{Generation: 1, Status: text}}
			counter.notice(web, cluster)
		default:
			counter.notice(web, cluster)
		}
	}
}

func TestANoticeCostsOneReportAndOnlyTheLastAwaitedCallsForAPass(t *testing.T) {
	const members = 1000
	fleet := &countingFleet{}
	fleet.place(members)
	counter := newCounter(fleet)
	counter.update(web, noon, allReady)
	counter.await(web, status.Wake{After: time.Second, Awaited: members}, noon)
	for i := range members {
		for range 2 {
			if got, want := counter.notice(web, nameOf(i)), i == members-1; got != want {
				t.Fatalf("the notice of member %d calls for a pass: %t", i, got)
			}
		}
	}
	counter.update(web, noon, allReady)

	fleet.read = 0
	if !counter.notice(web, nameOf(7)) {
		t.Error("a notice calls for no pass, though none is queued")
	}
	counter.update(web, noon, allReady)
	if fleet.read != 1 {
		t.Errorf("%d reports were read after one notice", fleet.read)
	}

	counter.await(web, status.Wake{After: time.Second, Awaited: members}, noon)
	if !counter.notice(web, "") {
		t.Error("a notice about all members calls for no pass")
	}
	if others := counter.targeting("another"); len(others) > 0 {
		t.Errorf("a cluster that is no target revisits %v", others)
	}
}

func TestAChangeWithoutANoticeIsCountedByThePassThatWasQueued(t *testing.T) {
	fleet := &countingFleet{}
	fleet.place(2)
	counter := newCounter(fleet)
	counter.update(web, noon, allReady)
	counter.await(web, status.Wake{After: time.Second}, noon)
	fleet.reports[nameOf(0)] = delivery.Report{State: delivery.Failed}

	// A pass in between queues a later one, which must not put the recount off.
	between := noon.Add(time.Second / 2)
	counter.update(web, between, allReady)
	counter.await(web, status.Wake{After: time.Second}, between)
	if got := counter.update(web, noon.Add(time.Second), allReady).Totals; got.Failed != 1 {
		t.Errorf("the totals are %+v, want one that has failed", got)
	}
}
