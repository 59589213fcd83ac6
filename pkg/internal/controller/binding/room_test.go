package binding

import (
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var (
	noon     = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	web, api = model.NewRef("apps/v1", "Deployment", "shop", "web"), model.NewRef("apps/v1", "Deployment", "shop", "api")
	db       = model.NewRef("apps/v1", "StatefulSet", "shop", "db")
)

// snapshotOf has the one cluster a, with room for ten pods.
func snapshotOf(ref model.Ref) *binding.Snapshot {
	cluster := build.YAML[clusterv1alpha1.Cluster]("{metadata: {name: a}, status: {resourceSummary: {allocatable: {pods: 10}}}}")
	return &binding.Snapshot{Ref: ref, Fleet: binding.NewFleet([]*clusterv1alpha1.Cluster{&cluster})}
}

func pods(count int32) binding.Room {
	counts := map[string]int32{"a": count}
	return binding.Room{Added: counts, Needed: counts, Request: capacity.Request{{Name: corev1.ResourcePods, Milli: 1000}}, Yields: true}
}

func everyone(model.Ref) bool { return true }
func nobody(model.Ref) bool   { return false }

func TestTwoDecisionsDoNotGetTheSameRoom(t *testing.T) {
	r := newRoom()
	first := r.reserve(snapshotOf(web), pods(6), 0, noon)
	if second := r.reserve(snapshotOf(api), pods(6), 0, noon); first.gone || !second.gone {
		t.Fatalf("got %+v and %+v", first, second)
	}
	r.cancel(web, first)
	if again := r.reserve(snapshotOf(api), pods(6), 0, noon); again.gone || len(r.arrivals[web]) > 0 {
		t.Errorf("after the first was not stored: %+v", again)
	}
}

func TestWhoMustLetAWaitingWorkloadGoFirst(t *testing.T) {
	for name, c := range map[string]struct {
		priority        int32
		changed, yields bool
		after           time.Duration
		want            []model.Ref
	}{
		"a lower priority, when there is new room": {changed: true, yields: true, want: []model.Ref{db}},
		"or when the other has not tried lately":   {yields: true, after: 2 * time.Second, want: []model.Ref{db}},
		"not when the other has just failed":       {yields: true},
		"not the same priority":                    {priority: 5, changed: true, yields: true},
		"not one that goes by fixed weights":       {changed: true},
	} {
		r := newRoom()
		r.reserve(snapshotOf(db), binding.Room{Lacking: true, Priority: 5}, 0, noon)
		if c.changed {
			r.noteChange(everyone)
		}
		wanted := pods(1)
		wanted.Priority, wanted.Yields = c.priority, c.yields
		if got := r.reserve(snapshotOf(web), wanted, r.currentVersion(), noon.Add(c.after)); !slices.Equal(got.outrankedBy, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhoKeepsAPlaceOnTheWaitList(t *testing.T) {
	conflict := errors.New("conflict")
	for name, c := range map[string]struct {
		fits  bool
		err   error
		after time.Duration
		keeps bool
	}{
		"one that still does not fit":        {false, nil, time.Hour, true},
		"one that was placed":                {true, nil, time.Second, false},
		"one whose binding was not stored":   {true, conflict, binding.RetryEvery, true},
		"one whose binding cannot be stored": {true, conflict, 3 * binding.RetryEvery, false},
	} {
		r := newRoom()
		r.reserve(snapshotOf(web), binding.Room{Lacking: true}, 0, noon)
		r.endPass(web, !c.fits, c.err, noon.Add(c.after))
		if _, kept := r.waiting[web]; kept != c.keeps {
			t.Errorf("%s: kept its place is %t, want %t", name, kept, c.keeps)
		}
	}
}

func TestRoomThatOpensDuringADecisionIsNotMissed(t *testing.T) {
	r := newRoom()
	before := r.currentVersion()
	r.noteChange(everyone)
	if booked := r.reserve(snapshotOf(web), binding.Room{Lacking: true}, before, noon); !booked.retry {
		t.Error("the workload waits")
	}
	if booked := r.reserve(snapshotOf(web), binding.Room{Lacking: true}, r.currentVersion(), noon); booked.retry {
		t.Error("the workload goes on trying")
	}
}

func TestAWaitingWorkloadGoesFirstOnlyAfterAChangeThatConcernsIt(t *testing.T) {
	r := newRoom()
	r.reserve(snapshotOf(db), binding.Room{Lacking: true, Priority: 5}, 0, noon)
	outranked := func() bool { return len(r.reserve(snapshotOf(web), pods(1), r.currentVersion(), noon).outrankedBy) > 0 }
	if due := r.surveyed("elsewhere", &clusterv1alpha1.ResourceSummary{}, noon, nobody); due != nil || outranked() {
		t.Errorf("room that it cannot use has it go first, or has %v try again", due)
	}
	due := r.noteChange(everyone)
	r.noteChange(nobody)
	if !slices.Equal(due, []model.Ref{db}) || !outranked() {
		t.Errorf("it has lost its turn to a later change, or %v try again", due)
	}
}
