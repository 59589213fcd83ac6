package plan

import (
	"slices"
	"time"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// advanceInvalid is the step of an invalid plan, whose bounds can only rise.
func advanceInvalid(s Snapshot, now time.Time) step {
	status := *s.Plan.Status.DeepCopy()
	if s.freeze(now).StopsIncreases() {
		return step{status: status}
	}
	// A pause is how somebody gets their workloads back, which a mistake in the plan must not prevent.
	if s.Plan.Spec.Suspend || isPaused(s.Plan, now) {
		status.Levels, status.OpenWindows = nil, nil
	}
	status = windows.Expire(status, now)

	var next step
	if status.NextChange != nil {
		next.again = status.NextChange.Time.Time
	}
	budget := s.input().Budget()
	readable := windows.NewEvaluator(windows.Readable(s.Plan, s.Calendars), s.Calendars, budget)
	stored := status.Levels
	status.Levels = nil
	for i, level := range slices.Concat(stored, missingLevels(stored, status.Targets)) {
		if timeline := timelineOf(s, readable, level.Cluster); timeline != nil {
			limit, _ := timeline.At(now)
			edge := timeline.Edge(now)
			if !budget.Exhausted() {
				level = windows.RaiseFloor(level, limit)
				next.again = earliest(next.again, edge)
			}
		}
		// A missing level is added only once it has a floor.
		if i < len(stored) || level.Window != "" {
			status.Levels = append(status.Levels, level)
		}
	}
	next.status = status
	return next
}

func isPaused(plan *windows.Plan, now time.Time) bool {
	return plan.PauseEnd() != nil && now.Before(plan.PauseEnd().Time)
}

// missingLevels are the fleet's levels that have a target and no entry, as after a pause.
func missingLevels(stored []scalingv1alpha1.LevelStatus, targets []scalingv1alpha1.TargetStatus) []scalingv1alpha1.LevelStatus {
	var missing []scalingv1alpha1.LevelStatus
	for _, target := range targets {
		if target.Level == nil {
			continue
		}
		isItsLevel := func(level scalingv1alpha1.LevelStatus) bool {
			return level.Cluster == "" && level.Level == *target.Level
		}
		if !slices.ContainsFunc(stored, isItsLevel) && !slices.ContainsFunc(missing, isItsLevel) {
			missing = append(missing, scalingv1alpha1.LevelStatus{Level: *target.Level})
		}
	}
	return missing
}

// timelineOf returns nil for a cluster that is gone, that no window selects, or whose zone is unknown.
func timelineOf(s Snapshot, plan *windows.Evaluator, cluster string) *windows.Timeline {
	if cluster == "" || s.Standalone {
		return new(plan.ForFleet(s.Standalone))
	}
	known := s.cluster(cluster)
	if known == nil {
		return nil
	}
	timeline, _ := plan.ForCluster(known) // the zone is reported once the plan is valid
	return timeline
}
