package windows

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// A look into the future follows mostEdges openings and closings, of which mostDistantEdges may be further away than distant.
const (
	mostEdges, mostDistantEdges = 300, 4
	distant                     = 10 * 365 * fullDay
)

// Timeline is a plan's bounds over time, for the fleet or in one cluster. Once its Evaluator's Budget is exhausted, every
// window seems closed for ever, so a caller must look at that before it uses an answer.
type Timeline struct {
	plan    *Plan
	budget  *Budget
	windows []*window
	// local is true if it is of the perCluster windows. It then has the others too, whose sleep may beat them.
	local bool
}

// add leaves out a window that could not be read within the budget.
func (t *Timeline) add(w *window) {
	if w != nil {
		t.windows = append(t.windows, w)
	}
}

// owns is false for the fleet's windows in a cluster's timeline.
func (t Timeline) owns(w *window) bool { return !t.local || w.PerCluster != nil }

func (t Timeline) leads(w *window) bool { return w.lead > 0 && t.owns(w) }

func (t Timeline) paused(at time.Time) bool {
	return t.plan.Spec.Suspend || t.plan.PauseEnd() != nil && at.Before(t.plan.PauseEnd().Time)
}

// Open names the timeline's own windows that are.
func (t Timeline) Open(at time.Time) (names []string) {
	for _, w := range t.windows {
		if open, _ := w.at(at.Truncate(time.Second)); open && !t.paused(at) && t.owns(w) {
			names = append(names, w.Name)
		}
	}
	return names
}

// winner is the limit of the last open window, with no lead time.
func (t Timeline) winner(at time.Time) replicas.Limit {
	if t.paused(at) {
		return replicas.Limit{}
	}
	if w := t.decider(at); w != nil && t.owns(w) {
		return w.limit
	}
	return replicas.Limit{}
}

// decider is the last open window, or nil. In a cluster, a window of the fleet counts only if it is a sleep that wins there.
func (t Timeline) decider(at time.Time) *window {
	var fleetDecided bool
	for _, w := range slices.Backward(t.windows) {
		if open, _ := w.at(at); !open {
			continue
		}
		if t.owns(w) || w.limit.Sleep && !fleetDecided {
			return w
		}
		fleetDecided = true
	}
	return nil
}

// raise returns the limit that allows no less than either, named after the second if that makes a difference.
func raise(a, b replicas.Limit) replicas.Limit {
	if b.Sleep {
		return a
	} else if a.Sleep {
		return b
	}
	raised := a
	raised.Min, raised.Max = max(a.Min, b.Min), max(a.Max, b.Max)
	if a.Max == 0 || b.Max == 0 {
		raised.Max = 0
	}
	if raised != a && b.Window != "" {
		raised.Plan, raised.ClusterPlan = b.Plan, b.ClusterPlan
		raised.Window, raised.RaisesOnly = b.Window, b.RaisesOnly
	}
	return raised
}

// Combine takes the limits of several plans, best first. The first that has a window wins, and is raised by those before
// it that only raise.
func Combine(limits []replicas.Limit) (combined replicas.Limit) {
	for _, limit := range slices.Backward(limits) {
		switch {
		case limit.Window == "":
		case limit.RaisesOnly && combined.Window != "":
			combined = raise(combined, limit)
		default:
			combined = limit
		}
	}
	return combined
}

// At returns the bounds at a time. early is true if a lead time has raised them.
func (t Timeline) At(at time.Time) (limit replicas.Limit, early bool) {
	at = at.Truncate(time.Second)
	if t.paused(at) {
		return limit, false
	}
	plain := t.winner(at)
	limit = plain
	// vacant is true if the plan leaves the say to lesser plans, but for the windows that are early.
	vacant := plain.Window == ""
	for _, w := range t.windows {
		// A few edges are enough: a window that has more within its lead time is about to open in any case.
		for edge, edges := at, 0; t.leads(w) && edges < 8; edges++ {
			open, next := w.at(edge)
			edge = next
			if edge.IsZero() || edge.Sub(at) > w.lead {
				break
			}
			then := t.winner(edge)
			opens := !open && then == w.limit
			wakes := open && w.limit.Sleep && t.winner(edge.Add(-time.Second)) == w.limit
			if opens || wakes {
				limit = raise(limit, then)
			}
			if wakes && plain.Sleep && then.Window == "" {
				vacant = true
			}
		}
	}
	limit.RaisesOnly = vacant && limit.Window != ""
	return limit, limit != plain
}

// Edge returns the first time after another at which the bounds may change, or zero.
func (t Timeline) Edge(after time.Time) (first time.Time) {
	after = after.Truncate(time.Second)
	consider := func(edge time.Time) {
		if edge.After(after) && (first.IsZero() || edge.Before(first)) {
			first = edge
		}
	}
	if t.plan.Spec.Suspend {
		return first
	}
	consider(wholeSecond(ptr.Deref(t.plan.PauseEnd(), metav1.Time{}).Time))
	for _, w := range t.windows {
		_, edge := w.at(after)
		consider(edge)
		if t.leads(w) {
			_, edge = w.at(after.Add(w.lead))
			consider(edge.Add(-w.lead))
		}
	}
	return first
}

// Next returns the next change of bounds, or a zero time if none comes within mostEdges and the budget.
func (t Timeline) Next(after time.Time) (at time.Time, limit replicas.Limit) {
	now, _ := t.At(after)
	at = after
	for edges, distantEdges := 0, 0; edges < mostEdges && distantEdges < mostDistantEdges; edges++ {
		at = t.Edge(at)
		if at.IsZero() {
			break
		}
		limit, _ = t.At(at)
		if t.budget.Exhausted() {
			break
		}
		if limit != now {
			return at, limit
		}
		if at.Sub(after) > distant {
			distantEdges++
		}
	}
	return time.Time{}, replicas.Limit{}
}
