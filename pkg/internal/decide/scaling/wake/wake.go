// Package wake decides whether a plan can be paused only to wake its targets, which must lower no count. It is pure.
package wake

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// Pause is one that somebody has asked for.
type Pause struct {
	From, Until time.Time
	Calendars   []scalingv1alpha1.Calendar
}

// Objection says why a plan is better left alone, or nothing. The neighbours are the plans of its namespace, with their pauses.
func (p Pause) Objection(plan *windows.Plan, neighbours []*windows.Plan) string {
	if !slices.ContainsFunc(plan.Spec.Windows, func(w scalingv1alpha1.Window) bool { return limitOf(w.Name, w.Bounds).Sleep }) {
		return "it never sleeps"
	}
	if floor, found := p.first(plan, hasFloor); found {
		return fmt.Sprintf("window %s would lose its floor of %d", floor.Window, floor.Min)
	}
	awake, found := p.first(plan, keepsAwake)
	if !found {
		return ""
	}
	for _, other := range neighbours {
		if windows.Rank(plan, other) >= 0 {
			continue
		}
		if ceiling, found := p.first(other, hasCeiling); found {
			return fmt.Sprintf("window %s would give way to window %s of %s (%s)", awake.Window, ceiling.Window, windows.Title(other), ceiling.Bounds())
		}
	}
	return ""
}

func hasFloor(limit replicas.Limit) bool   { return limit.Min > 0 }
func hasCeiling(limit replicas.Limit) bool { return limit.Sleep || limit.Max > 0 }
func keepsAwake(limit replicas.Limit) bool { return limit.InForce() && !limit.Sleep }

// first returns a limit that matches, of those that a plan may have during the pause if it is left alone.
func (p Pause) first(plan *windows.Plan, matches func(replicas.Limit) bool) (replicas.Limit, bool) {
	if end := plan.PauseEnd(); plan.Spec.Suspend || end != nil && !end.Time.Before(p.Until) {
		return replicas.Limit{}, false
	}
	// A freeze, a lower level or a mistake in the plan can keep bounds in force after their window has closed.
	var limits []replicas.Limit
	for _, level := range plan.Status.Levels {
		limits = append(limits, limitOf(level.Window, level.Bounds))
	}
	coming, known := p.scheduled(plan)
	limits = append(limits, coming...)
	// A perCluster window runs in each cluster's zone, which a team may not read. So it counts as open.
	for _, w := range plan.Spec.Windows {
		if w.PerCluster != nil || !known {
			limits = append(limits, limitOf(w.Name, w.Bounds))
		}
	}
	if i := slices.IndexFunc(limits, matches); i >= 0 {
		return limits[i], true
	}
	return replicas.Limit{}, false
}

// scheduled returns the fleet's limits during the pause. They are not known for a plan that is invalid, or too much work.
func (p Pause) scheduled(plan *windows.Plan) (limits []replicas.Limit, known bool) {
	budget := windows.Input{Plan: plan}.Budget()
	evaluator := windows.NewEvaluator(plan, p.Calendars, budget)
	if len(evaluator.Check()) > 0 {
		return nil, false
	}
	timeline := evaluator.ForFleet(false)
	for at := p.From; !at.IsZero() && at.Before(p.Until) && !budget.Exhausted(); at = timeline.Edge(at) {
		if limit, _ := timeline.At(at); !slices.Contains(limits, limit) {
			limits = append(limits, limit)
		}
	}
	return limits, !budget.Exhausted()
}

func limitOf(window string, bounds scalingv1alpha1.Bounds) replicas.Limit {
	if bounds.Sleep || ptr.Equal(bounds.MaxReplicas, new(int32(0))) {
		return replicas.Limit{Window: window, Sleep: true}
	}
	return replicas.Limit{Window: window, Min: ptr.Deref(bounds.MinReplicas, 0), Max: ptr.Deref(bounds.MaxReplicas, 0)}
}
