package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// reasonOtherPlan means that another plan's window, or a pin, decides a target's bounds.
const reasonOtherPlan model.Reason = "OtherPlanWins"

const noWindow = "no window is open"

func storedTargets(plan *windows.Plan) map[model.Ref]scalingv1alpha1.TargetStatus {
	stored := make(map[model.Ref]scalingv1alpha1.TargetStatus, len(plan.Status.Targets))
	for _, status := range plan.Status.Targets {
		stored[windows.RefOf(plan, status)] = status
	}
	return stored
}

func targetStatuses(s Snapshot, targets []target, next step) []scalingv1alpha1.TargetStatus {
	stored := storedTargets(s.Plan)
	var statuses []scalingv1alpha1.TargetStatus
	for _, t := range targets {
		status := scalingv1alpha1.TargetStatus{
			APIVersion: t.Object.GetAPIVersion(), Kind: t.Object.GetKind(), Name: t.ref.Name, UID: t.Object.GetUID(),
			Level: t.level, Base: t.base, Replicas: t.count, Waiting: waitOf(s.Plan, t, next.waits).String(),
			TimeToReady: stored[t.ref].TimeToReady,
		}
		if t.count != nil && !s.Standalone {
			status.Replicas = new(t.window.Clamp(*t.count)) // the members keep to the window, whatever the template says
		}
		// The last base that was known still holds while the count does. A record that is removed is rebuilt from it.
		was := stored[t.ref]
		sameObject := was.UID == "" || was.UID == status.UID
		if t.base == nil && sameObject && ptr.Equal(was.Replicas, t.count) {
			status.Base = was.Base
		}
		if growth, timed := next.growth[t.ref]; timed {
			status.TimeToReady = growth.Took
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// waitOf returns what keeps a target from the bounds of the plan's windows, or the zero Wait.
func waitOf(plan *windows.Plan, t target, levelWaits map[int32]model.Wait) model.Wait {
	if !t.unreadable.IsZero() {
		return t.unreadable
	}
	if t.level != nil && !levelWaits[*t.level].IsZero() {
		return levelWaits[*t.level]
	}
	if window := t.limits.Fleet(); window.InForce() && window.Plan != plan.Name {
		return model.Waitf(reasonOtherPlan, "%s wins", window.Source())
	}
	if len(t.record.Waits) > 0 && t.record.Waits[0].Reason != replicas.WaitHold {
		return t.record.Waits[0]
	}
	return model.Wait{}
}

// rivalsOf says who keeps undoing a count that the plan has set.
func rivalsOf(plan *windows.Plan, targets []target) model.Waits {
	var rivals model.Waits
	for _, t := range targets {
		i := slices.IndexFunc(t.record.Waits, func(w model.Wait) bool { return w.Reason == replicas.WaitRival })
		if i >= 0 && t.limits.Fleet().Plan == plan.Name {
			rivals = append(rivals, model.Waitf(replicas.WaitRival, "%s: %s", t.title(), t.record.Waits[i]))
		}
	}
	return rivals
}

// verdict is what the conditions are to say.
type verdict struct {
	mistake          model.Wait
	problems, rivals model.Waits
	inForce          string
	overrides        []windows.Override
}

// setConditions returns the end of a pause that they mention, or zero.
func setConditions(status *scalingv1alpha1.ScalingPlanStatus, plan *windows.Plan, v verdict, now time.Time) (pauseEnds time.Time) {
	var ready metav1.Condition
	switch {
	case !v.mistake.IsZero():
		ready = conditions.Of(scalingv1alpha1.ConditionReady, false, scalingv1alpha1.ReasonInvalidSpec, v.mistake.String())
	case len(v.problems) > 0:
		ready = conditions.Of(scalingv1alpha1.ConditionReady, false, scalingv1alpha1.ReasonInvalidTarget, v.problems.String())
	case plan.Spec.Suspend:
		ready = conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonSuspended, "spec.suspend is set")
	case isPaused(plan, now):
		pauseEnds = plan.PauseEnd().Time
		ready = conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonSuspended, "paused until "+replicas.Stamp(pauseEnds))
	default:
		ready = conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonInEffect, cmp.Or(v.inForce, noWindow))
	}
	conflict := conditions.Of(scalingv1alpha1.ConditionConflict, false, scalingv1alpha1.ReasonNoConflict, "nobody keeps undoing a count")
	if len(v.rivals) > 0 {
		conflict = conditions.Of(scalingv1alpha1.ConditionConflict, true, scalingv1alpha1.ReasonReverted, v.rivals.String())
	}
	conditions.Set(&status.Conditions, plan.Generation, now, ready, conflict)
	setOverridden(status, plan, v.overrides, now)
	return pauseEnds
}

// setOverridden leaves the condition out unless it is True.
func setOverridden(status *scalingv1alpha1.ScalingPlanStatus, plan *windows.Plan, overrides []windows.Override, now time.Time) {
	if len(overrides) == 0 {
		meta.RemoveStatusCondition(&status.Conditions, scalingv1alpha1.ConditionOverridden)
		return
	}
	var sentences []string
	for _, override := range overrides {
		sentences = append(sentences, override.String())
	}
	overridden := conditions.Of(scalingv1alpha1.ConditionOverridden, true, scalingv1alpha1.ReasonWindowOverridden, strings.Join(sentences, "; "))
	conditions.Set(&status.Conditions, plan.Generation, now, overridden)
}

// eventsOf has one for each window that opens or closes, and a warning when a failure or an override begins or changes.
func eventsOf(plan *windows.Plan, next scalingv1alpha1.ScalingPlanStatus) []model.Event {
	about := model.About(scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ScalingPlanKind), plan)
	var events []model.Event
	for _, name := range next.OpenWindows {
		if !slices.Contains(plan.Status.OpenWindows, name) {
			events = append(events, model.Normal("WindowOpened", name, about))
		}
	}
	for _, name := range plan.Status.OpenWindows {
		if !slices.Contains(next.OpenWindows, name) {
			events = append(events, model.Normal("WindowClosed", name, about))
		}
	}
	was := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady)
	is := meta.FindStatusCondition(next.Conditions, scalingv1alpha1.ConditionReady)
	if is.Status == metav1.ConditionFalse && (was == nil || !conditions.Same(*was, *is)) {
		events = append(events, model.Warning(is.Reason, is.Message, about))
	}
	was = meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionOverridden)
	is = meta.FindStatusCondition(next.Conditions, scalingv1alpha1.ConditionOverridden)
	if is != nil && (was == nil || !conditions.Same(*was, *is)) {
		events = append(events, model.Warning(is.Reason, is.Message, about))
	}
	return events
}
