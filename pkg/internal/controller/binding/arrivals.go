package binding

import (
	"slices"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// arrivals are the reservations whose pods their member has yet to report. Until it has, no survey can have counted them.
type arrivals struct {
	mu sync.Mutex
	of map[model.Ref][]arrival
}

type arrival struct {
	*capacity.Reservation
	cluster string
	kind    model.Kind
	// after is the binding's generation before the decision.
	after int64
}

func (a *arrivals) expect(ref model.Ref, expected arrival) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.of == nil {
		a.of = map[model.Ref][]arrival{}
	}
	a.of[ref] = append(a.of[ref], expected)
}

// cancel is for a decision that was not stored.
func (a *arrivals) cancel(ref model.Ref, reservation *capacity.Reservation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drop(ref, func(e arrival) bool { return e.Reservation == reservation })
}

func (a *arrivals) drop(ref model.Ref, done func(arrival) bool) {
	if left := slices.DeleteFunc(a.of[ref], done); len(left) > 0 {
		a.of[ref] = left
	} else {
		delete(a.of, ref)
	}
}

// check must see every notice.
func (a *arrivals) check(notice member.Notice, dispatcher *dispatch.Dispatcher, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	concerned := func(e arrival) bool { return notice.Cluster == "" || notice.Cluster == e.cluster }
	if !slices.ContainsFunc(a.of[notice.Ref], concerned) {
		return
	}
	plan, reports := dispatcher.Reports(notice.Ref)
	a.drop(notice.Ref, func(e arrival) bool {
		if concerned(e) && e.over(plan, reports[e.cluster]) {
			e.Arrive(now)
			return true
		}
		return e.Expired(now)
	})
}

// over is true when the pods are there, or will not come.
func (e arrival) over(plan *delivery.Plan, report delivery.Report) bool {
	if plan == nil || plan.Origin.Template == "" {
		return true
	} else if plan.Origin.BindingGeneration <= e.after {
		return false
	}
	target, targeted := plan.Targets[e.cluster]
	return !targeted || target.Leaving() || report.State == delivery.Applied && report.Copy.HasPods(e.kind)
}
