package windows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// Override says that a window which opens once will not have its bounds for all of its time, because of recurring ones. Few who
// write that mean it.
type Override struct {
	Once replicas.Limit
	// By are all of one plan.
	By []replicas.Limit
}

func (o Override) String() string {
	var names []string
	for _, by := range o.By {
		names = append(names, fmt.Sprintf("%s (%s)", by.Window, by.Bounds()))
	}
	noun := "window"
	if len(names) > 1 {
		noun = "windows"
	}
	text := fmt.Sprintf("the one-off %s (%s) is overridden by the recurring %s %s", o.Once.Source(), o.Once.Bounds(), noun, strings.Join(names, ", "))
	last := o.By[len(o.By)-1]
	if last.Plan == o.Once.Plan {
		return fmt.Sprintf("%s, since the last listed wins; list %s after %s", text, o.Once.Window, last.Window)
	}
	return fmt.Sprintf("%s of %s, which wins; give %s a higher spec.priority", text, last.PlanTitle(), cmp.Or(o.Once.ClusterPlan, o.Once.Plan))
}

// Overrides finds those that are not over: within a plan that has passed Check, and either way between it and the others, which
// share a workload with it. Between plans, only the bounds of the fleet count. The search ends when a plan's budget does.
func Overrides(in Input, others []*Plan, now time.Time) []Override {
	now = now.Truncate(time.Second)
	budget := in.Budget()
	e := NewEvaluator(in.Plan, in.Calendars, budget)
	var found overrides
	if HasOneOff(in.Plan, now) {
		found.within(e.ForFleet(in.Standalone), now)
		for _, cluster := range in.Clusters {
			if timeline, _ := e.ForCluster(cluster); timeline != nil { // an unknown zone is a problem of its own
				found.within(*timeline, now)
			}
		}
	}
	for _, other := range slices.SortedFunc(slices.Values(others), Rank) {
		better, lesser := NewEvaluator(other, in.Calendars, budget), e
		checked := better
		if Rank(in.Plan, other) < 0 {
			better, lesser = lesser, better
		}
		if HasOneOff(lesser.plan, now) && !better.plan.Spec.Suspend && other.DeletionTimestamp == nil && len(checked.Check()) == 0 {
			found.between(lesser.ForFleet(in.Standalone), better.ForFleet(in.Standalone), now)
		}
	}
	return found
}

// HasOneOff is true for a plan with a window that opens once, and is not over.
func HasOneOff(plan *Plan, now time.Time) bool {
	for _, w := range plan.Spec.Windows {
		if w.Until != nil && w.Until.After(now) {
			return true
		}
	}
	return false
}

type overrides []Override

func (o *overrides) add(once, by replicas.Limit) {
	i := slices.IndexFunc(*o, func(known Override) bool { return known.Once == once && known.By[0].Plan == by.Plan })
	if i < 0 {
		*o = append(*o, Override{Once: once, By: []replicas.Limit{by}})
	} else if !slices.Contains((*o)[i].By, by) {
		(*o)[i].By = append((*o)[i].By, by)
	}
}

func (o *overrides) within(t Timeline, now time.Time) {
	for i, once := range t.windows {
		for _, later := range t.windows[i+1:] {
			if (!t.local || competeInCluster(once, later)) && t.overrides(later, once, now) {
				o.add(once.limit, later.limit)
			}
		}
	}
}

func (o *overrides) between(lesser, better Timeline, now time.Time) {
	if better.paused(now) {
		now = wholeSecond(better.plan.PauseEnd().Time)
	}
	for _, once := range lesser.windows {
		for _, rival := range better.windows {
			if better.overrides(rival, once, now) {
				o.add(once.limit, rival.limit)
			}
		}
	}
}

// competeInCluster is true for two perCluster windows, and for one of them and a sleep of the fleet.
func competeInCluster(a, b *window) bool {
	bounds := func(w *window) bool { return w.PerCluster != nil || w.limit.Sleep }
	return bounds(a) && bounds(b) && (a.PerCluster != nil || b.PerCluster != nil)
}

// overrides is true if a recurring window of the timeline decides at some time to come at which a one-off is open, and undoes that.
func (t Timeline) overrides(recurring, once *window, now time.Time) bool {
	if once.start != nil || recurring.start == nil || keeps(recurring.limit, once.limit) {
		return false
	}
	at := once.from
	if at.Before(now) {
		at = now
	}
	if open, _ := once.at(at); !open {
		return false
	}
	for edges := 0; !at.IsZero() && at.Before(once.until) && edges < mostEdges; edges++ {
		open, edge := recurring.at(at)
		if open {
			decider := t.decider(at)
			if decider == recurring {
				return !t.budget.Exhausted()
			}
			if decider != nil {
				_, closes := decider.at(at)
				edge = earlier(edge, closes)
			}
		}
		at = edge
	}
	return false
}

// keeps is true if the winner's bounds give all that a one-off's ask for.
func keeps(winner, once replicas.Limit) bool {
	switch {
	case once.Sleep:
		return winner.Sleep
	case winner.Sleep:
		return once.Min == 0 && once.Max > 0
	case once.Min == 0 && once.Max == 0:
		return winner.Min == 0 && winner.Max == 0 // the one-off is there to free the targets
	}
	// A one-off's ceiling may be meant to be higher than usual, or lower.
	return winner.Min >= once.Min && (once.Max == 0 || winner.Max == once.Max)
}

// earlier takes zero for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
