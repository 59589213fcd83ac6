package binding

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// room is what the workloads compete for. Decisions read it at any time, and only reserving is serial. After a start the
// clusters' own sums count, and every workload that lacks room finds that out again.
type room struct {
	mu     sync.Mutex
	ledger capacity.Ledger
	// arrivals are the reservations whose pods their member has yet to report. Until it has, no survey can have counted them.
	// They are by template and cluster.
	arrivals map[model.Ref]map[string][]arrival
	// waiting are those that did not fit. version counts the changes of capacity and quota.
	waiting map[model.Ref]waiter
	version uint64
}

type waiter struct {
	priority int32
	// tried is when it last failed. version is the room's as that decision saw it, or a later one that would change nothing for it.
	tried   time.Time
	version uint64
}

type arrival struct {
	*capacity.Reservation
	cluster string
	kind    *model.Kind
	// after is the binding's generation before the decision.
	after int64
}

// booking is the answer to a decision that needs room. Nothing is reserved if the room has gone, or others come first.
type booking struct {
	reservations []*capacity.Reservation
	gone         bool
	outrankedBy  []model.Ref
	// retry is true for a workload that lacked room, if there may be more by now.
	retry bool
}

func newRoom() *room {
	return &room{arrivals: map[model.Ref]map[string][]arrival{}, waiting: map[model.Ref]waiter{}}
}

// currentVersion must be read before a decision's snapshot.
func (r *room) currentVersion() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.version
}

func (r *room) free(cluster *clusterv1alpha1.Cluster, request capacity.Request, now time.Time) int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ledger.Free(cluster, request, now)
}

// reserve sets aside the room that a decision adds, or puts the workload on the wait list.
func (r *room) reserve(s *binding.Snapshot, wanted binding.Room, version uint64, now time.Time) booking {
	if !wanted.Lacking && len(wanted.Added) == 0 {
		return booking{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if wanted.Lacking {
		r.waiting[s.Ref] = waiter{wanted.Priority, now, version}
		return booking{retry: version != r.version}
	}
	if first := r.outranking(s.Ref, wanted, now); len(first) > 0 {
		return booking{outrankedBy: first}
	}
	for cluster, needed := range wanted.Needed {
		if r.ledger.Free(s.Fleet.Cluster(cluster), wanted.Request, now) < needed {
			return booking{gone: true}
		}
	}
	var generation int64
	if s.Binding != nil {
		generation = s.Binding.Generation
	}
	if r.arrivals[s.Ref] == nil {
		r.arrivals[s.Ref] = make(map[string][]arrival, len(wanted.Added))
	}
	var booked booking
	arrivals, kind := r.arrivals[s.Ref], new(s.Kind)
	for cluster, count := range wanted.Added {
		reservation := r.ledger.Reserve(cluster, wanted.Request, count, now)
		booked.reservations = append(booked.reservations, reservation)
		arrivals[cluster] = append(arrivals[cluster], arrival{reservation, cluster, kind, generation})
	}
	return booked
}

// outranking returns the waiting workloads of higher priority that have not just had a try. It needs the lock held.
func (r *room) outranking(ref model.Ref, wanted binding.Room, now time.Time) (first []model.Ref) {
	if !wanted.Yields {
		return nil
	}
	for other, w := range r.waiting {
		if other != ref && w.priority > wanted.Priority && (w.version != r.version || now.Sub(w.tried) > time.Second) {
			first = append(first, other)
		}
	}
	slices.SortFunc(first, model.Ref.Compare)
	return first
}

// cancel is for a decision that was not stored.
func (r *room) cancel(ref model.Ref, booked booking) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, reservation := range booked.reservations {
		reservation.Cancel()
	}
	cancelled := sets.New(booked.reservations...)
	for cluster := range r.arrivals[ref] {
		r.dropArrivals(ref, cluster, func(a arrival) bool { return cancelled.Has(a.Reservation) })
	}
}

// endPass takes a workload that no longer awaits room off the wait list, so that it outranks nobody. After an error it keeps
// its place for the retry, but not for so long that one whose binding cannot be stored holds up the rest.
func (r *room) endPass(ref model.Ref, awaitsRoom bool, err error, now time.Time) {
	if awaitsRoom {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil || now.Sub(r.waiting[ref].tried) > 2*binding.RetryEvery {
		delete(r.waiting, ref)
	}
}

// noteChange is for anything that may have made room for some workloads. It returns those of them that are to try again.
func (r *room) noteChange(concerned func(model.Ref) bool) []model.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.nextVersion(concerned)
}

// nextVersion is noteChange with the lock held. A workload that the change does not concern has had its try all the same.
// In a large fleet there is always some change, and it would otherwise hold up those of lower priority for good.
func (r *room) nextVersion(concerned func(model.Ref) bool) (due []model.Ref) {
	for ref, w := range r.waiting {
		if concerned(ref) {
			due = append(due, ref)
		} else if w.version == r.version {
			w.version++
			r.waiting[ref] = w
		}
	}
	r.version++
	slices.SortFunc(due, model.Ref.Compare)
	return due
}

// surveyed takes a member's sums. If they have changed, it is noteChange too.
func (r *room) surveyed(cluster string, sums *clusterv1alpha1.ResourceSummary, began time.Time, concerned func(model.Ref) bool) []model.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ledger.Surveyed(cluster, sums, began) {
		return nil
	}
	// Under the same lock, so that nobody takes the new room before those that wait are known to have a claim.
	return r.nextVersion(concerned)
}

func (r *room) hasSums(cluster string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ledger.HasSums(cluster)
}

func (r *room) forgetCluster(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ledger.Forget(name)
}

// checkArrivals must see every notice.
func (r *room) checkArrivals(notice member.Notice, dispatcher *dispatch.Dispatcher, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isDone := func(a arrival) bool {
		if a.isOver(dispatcher.Report(notice.Ref, a.cluster)) {
			a.Arrive(now)
			return true
		}
		return a.Expired(now)
	}
	if notice.Cluster != "" {
		r.dropArrivals(notice.Ref, notice.Cluster, isDone)
		return
	}
	for cluster := range r.arrivals[notice.Ref] {
		r.dropArrivals(notice.Ref, cluster, isDone)
	}
}

// dropArrivals needs the lock held.
func (r *room) dropArrivals(ref model.Ref, cluster string, done func(arrival) bool) {
	arrivals := r.arrivals[ref]
	if left := slices.DeleteFunc(arrivals[cluster], done); len(left) > 0 {
		arrivals[cluster] = left
		return
	}
	delete(arrivals, cluster)
	if len(arrivals) == 0 {
		delete(r.arrivals, ref)
	}
}

// isOver is true when the pods are there, or will not come.
func (a arrival) isOver(plan *delivery.Plan, report delivery.Report) bool {
	if plan == nil || plan.Origin.Template == "" {
		return true
	}
	if plan.Origin.BindingGeneration <= a.after {
		return false
	}
	target, targeted := plan.Targets[a.cluster]
	return !targeted || target.Leaving() || report.State == delivery.Applied && report.Copy.HasPods(*a.kind)
}
