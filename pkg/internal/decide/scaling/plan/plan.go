// Package plan decides a ScalingPlan's status: the bounds that are in force, level by level. It is pure. A plan scales
// nothing itself: the writer of replicas and the bindings follow its status.
package plan

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Finalizer keeps a plan until its changes are undone, so that even a new process knows where to look for them.
const Finalizer = "scaling.tideway.io/restore"

const (
	// coalesce is the least time between two writes of a status that moves no bounds.
	coalesce = 2 * time.Second
	// longestSleep bounds how late a window can be after the host's clock is set or the host was suspended.
	longestSleep = time.Minute
)

// Outcome is what to write, in this order, so that no bound is ever in force without the finalizer.
type Outcome struct {
	AddFinalizer bool
	// Status is nil if it is not to be written.
	Status *scalingv1alpha1.ScalingPlanStatus
	// Events are true once the status is written.
	Events          []model.Event
	RemoveFinalizer bool

	// Again is when to look again, even if nothing changes.
	Again time.Time
	// Memory may be kept whether or not the writes succeed.
	Memory Memory
}

// KindsToList are the kinds among which a plan selects its targets. One that is invalid or being deleted keeps to those in
// its status. It needs the snapshot's Plan, Calendars and Standalone.
func KindsToList(s Snapshot) []schema.GroupKind {
	if s.Plan.DeletionTimestamp != nil || !mistakeIn(s).IsZero() {
		return nil
	}
	var kinds []schema.GroupKind
	for _, target := range s.Plan.Spec.Targets {
		if kind := windows.KindOf(target); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Decide takes a plan's levels as far towards its windows as its targets allow.
func Decide(s Snapshot, now time.Time) Outcome {
	deleting := s.Plan.DeletionTimestamp != nil
	mistake := mistakeIn(s)
	var moment windows.Moment
	if mistake.IsZero() && !deleting {
		moment, mistake = evaluate(s, now)
	}
	targets, problems := findTargets(s, mistake.IsZero())

	var next step
	switch {
	case !mistake.IsZero():
		next = advanceInvalid(s, now)
	case deleting:
		// Others already disregard its levels. All that is left is to see the targets put back.
		next = step{status: *s.Plan.Status.DeepCopy()}
	default:
		next = advance(s, moment, targets, now)
	}
	status := next.status
	status.Targets = targetStatuses(s, targets, next)
	pauseEnds := setConditions(&status, s.Plan, verdict{
		mistake: mistake, problems: slices.Concat(problems, next.problems), inForce: next.inForce, rivals: rivalsOf(s.Plan, targets), overrides: next.overrides,
	}, now)

	hasFinalizer := slices.Contains(s.Plan.Finalizers, Finalizer)
	outcome := Outcome{
		AddFinalizer:    !deleting && !hasFinalizer,
		RemoveFinalizer: deleting && hasFinalizer && len(status.Targets) == 0,
		Again:           earliest(now.Add(longestSleep), next.again, pauseEnds, s.freeze(now).End()),
		Memory:          Memory{Written: s.Memory.Written, Growth: next.growth},
	}
	if next.growth == nil {
		outcome.Memory.Growth = s.Memory.Growth
	}
	if equality.Semantic.DeepEqual(s.Plan.Status, status) {
		return outcome
	}
	if due := s.Memory.Written.Add(coalesce); now.Before(due) && !isUrgent(s.Plan, status) {
		outcome.Again = earliest(outcome.Again, due)
		return outcome
	}
	outcome.Status = &status
	outcome.Events = eventsOf(s.Plan, status)
	outcome.Memory.Written = now
	return outcome
}

// step is what becomes of a plan's bounds in one pass.
type step struct {
	// status still has the stored targets and conditions.
	status scalingv1alpha1.ScalingPlanStatus
	// inForce describes the window that wins, if one does.
	inForce string
	// waits are those of the levels that are held back.
	waits map[int32]model.Wait
	// problems are with some of the clusters.
	problems model.Waits
	// overrides are those of its one-off windows.
	overrides []windows.Override
	// growth is nil unless the targets were timed.
	growth map[model.Ref]Growth
	// again is when the bounds may next change, or zero.
	again time.Time
}

// mistakeIn returns what makes a plan invalid, or the zero Wait.
func mistakeIn(s Snapshot) model.Wait {
	if problems := windows.Check(s.Plan, s.Calendars); len(problems) > 0 {
		return model.Wait{Reason: scalingv1alpha1.ReasonInvalidSpec, Message: problems.ToAggregate().Error()}
	}
	for i, w := range s.Plan.Spec.Windows {
		if s.Standalone && w.PerCluster != nil && !reflect.ValueOf(*w.PerCluster).IsZero() {
			return model.Waitf(scalingv1alpha1.ReasonInvalidSpec, "spec.windows[%d].perCluster: a standalone cluster has no members to select; use {} or leave it out", i)
		}
	}
	return model.Wait{}
}

// evaluate has a mistake if the plan takes more work than it may use.
func evaluate(s Snapshot, now time.Time) (windows.Moment, model.Wait) {
	moment, problem := windows.Evaluate(s.input(), now)
	if problem != nil {
		return moment, model.Wait{Reason: scalingv1alpha1.ReasonInvalidSpec, Message: problem.Error()}
	}
	return moment, model.Wait{}
}

// problemf is something wrong with one target or cluster. The rest of the plan goes on.
func problemf(format string, args ...any) model.Wait {
	return model.Wait{Reason: scalingv1alpha1.ReasonInvalidTarget, Message: fmt.Sprintf(format, args...)}
}

// isUrgent is true for a change that others act on.
func isUrgent(plan *windows.Plan, next scalingv1alpha1.ScalingPlanStatus) bool {
	moved := windows.Moved(plan, &windows.Plan{ObjectMeta: plan.ObjectMeta, Status: next})
	return len(moved) > 0 || !equality.Semantic.DeepEqual(plan.Status.Conditions, next.Conditions)
}

// earliest leaves zero times out.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
