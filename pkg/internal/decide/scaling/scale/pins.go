package scale

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// PinFinalizer keeps a ScalingPin until its target has its own count again, so that even a new process knows where to look.
const PinFinalizer = "scaling.tideway.io/restore"

// PinUpdate is what to write to Snapshot.Pins[Index], in the order of its fields.
type PinUpdate struct {
	Index int
	// Status is nil if it is right as it is.
	Status                        *scalingv1alpha1.ScalingPinStatus
	AddFinalizer, RemoveFinalizer bool
}

func lasts(pin *scalingv1alpha1.ScalingPin, now time.Time) bool {
	return pin.DeletionTimestamp == nil && now.Before(pin.Spec.Until.Time)
}

// orders leaves out the pins that are being deleted, and those that are yet to get their finalizer.
func (s Snapshot) orders(stored replicas.Record) replicas.Orders {
	orders := replicas.Orders{Freezes: s.Freezes}
	for i := range s.Pins {
		pin := &s.Pins[i]
		hasBegun := slices.Contains(pin.Finalizers, PinFinalizer) || isNamedIn(stored, pin)
		if hasBegun && pin.DeletionTimestamp == nil {
			orders.Pins = append(orders.Pins, replicas.PinOf(pin, s.Target.Object.GetUID()))
		}
	}
	return orders
}

func isNamedIn(stored replicas.Record, pin *scalingv1alpha1.ScalingPin) bool {
	return stored.Pin != nil && stored.Pin.Name == pin.Name
}

// recoverFromPin mends a record that a rollback has removed or replaced while the count was a pin's, by the base that the
// pin's status still shows.
func (s Snapshot) recoverFromPin(stored replicas.Record, count int32, now time.Time) (_ replicas.Record, mended bool) {
	if stored.Pin != nil && stored.Stands(count) {
		return stored, false
	}
	uid := s.Target.Object.GetUID()
	for i := range s.Pins {
		pin := &s.Pins[i]
		// The status of an earlier spec says nothing of how the workload came by the present one's count.
		ready := meta.FindStatusCondition(pin.Status.Conditions, scalingv1alpha1.ConditionReady)
		isCurrent := ready != nil && ready.ObservedGeneration == pin.Generation
		showsBase := isCurrent && pin.Spec.Replicas == count && pin.Status.Base != nil && pin.Status.TargetUID == uid
		switch {
		case !showsBase || pin.DeletionTimestamp != nil:
			continue
		case lasts(pin, now):
		case stored.Stands(count):
			continue // the record is that of the pin's end
		default:
			stored.Pin = new(replicas.PinOf(pin, uid)) // so that it expires again, and a freeze keeps its count
		}
		stored.Base, stored.Written = new(*pin.Status.Base), &count
		return stored, true
	}
	return stored, false
}

// isKeptByFreeze is true for a pin that has expired, and whose count a freeze has kept since.
func isKeptByFreeze(stored replicas.Record, pin *scalingv1alpha1.ScalingPin) bool {
	return pin.Status.Base != nil && stored.Pin == nil && stored.Frozen != nil && stored.Frozen.Base == pin.Spec.Replicas
}

// reportToPins sets the Outcome's Pins, and has the target looked at again when one expires.
func (s Snapshot) reportToPins(o *Outcome, r result) {
	now, stored := r.in.Now, r.stored()
	// Without the record it is not known whether anything is left to restore.
	recordIsKnown := r.target.failure == nil && !r.target.frozen()
	for i := range s.Pins {
		pin := &s.Pins[i]
		hasFinalizer := slices.Contains(pin.Finalizers, PinFinalizer)
		update := PinUpdate{Index: i}
		switch {
		case lasts(pin, now) && !hasFinalizer:
			update.AddFinalizer = true
		case pin.DeletionTimestamp == nil:
			if status := s.pinStatus(pin, r); !equality.Semantic.DeepEqual(pin.Status, status) {
				update.Status = &status
			}
		}
		if lasts(pin, now) {
			o.lookAgainAt(pin.Spec.Until.Time)
		} else {
			update.RemoveFinalizer = hasFinalizer && recordIsKnown && !isNamedIn(stored, pin)
		}
		if update != (PinUpdate{Index: i}) {
			o.Pins = append(o.Pins, update)
		}
	}
}

func (s Snapshot) pinStatus(pin *scalingv1alpha1.ScalingPin, r result) scalingv1alpha1.ScalingPinStatus {
	status := *pin.Status.DeepCopy()
	conditions.Set(&status.Conditions, pin.Generation, r.in.Now, s.pinCondition(pin, r))
	switch stored := r.stored(); {
	case r.target.failure != nil || r.target.frozen(): // the last base that was known stands
	case (isNamedIn(stored, pin) || isKeptByFreeze(stored, pin)) && !r.target.retained:
		status.Base, status.TargetUID = stored.Base, s.Target.Object.GetUID()
	default:
		status.Base, status.TargetUID = nil, ""
	}
	return status
}

func (s Snapshot) pinCondition(pin *scalingv1alpha1.ScalingPin, r result) metav1.Condition {
	ready := func(holds bool, reason, format string, args ...any) metav1.Condition {
		return conditions.Of(scalingv1alpha1.ConditionReady, holds, reason, fmt.Sprintf(format, args...))
	}
	stored, until := r.stored(), replicas.Stamp(pin.Spec.Until.Time)
	expired := !lasts(pin, r.in.Now)
	switch {
	case expired && !isNamedIn(stored, pin):
		return ready(false, scalingv1alpha1.ReasonExpired, "it expired at %s", until)
	case r.target.problem != nil:
		return ready(false, r.target.problem.Reason, "%s", r.target.problem.Message)
	case r.failure != nil:
		return ready(false, scaleFailed, "%v", r.failure)
	}
	if why := s.whyUnpinnable(r.target, pin.Spec.Replicas); why != "" {
		return ready(false, scalingv1alpha1.ReasonInvalidTarget, "%s %s", s.Target.Ref, why)
	}
	switch {
	case stored.Pin != nil && !isNamedIn(stored, pin):
		return ready(false, scalingv1alpha1.ReasonOtherPinWins, "ScalingPin %s has the workload at %d", stored.Pin.Name, stored.Pin.Replicas)
	case expired:
		freeze := replicas.FreezeAt(s.Freezes, r.in.Now)
		return ready(true, scalingv1alpha1.ReasonFrozen, "it expired at %s, and %s keeps its count until %s", until, freeze.Source, replicas.Stamp(freeze.Until))
	}
	if r.target.retained && pin.Spec.Replicas > 0 {
		shown := meta.FindStatusCondition(pin.Status.Conditions, scalingv1alpha1.ConditionReady)
		switch short := s.shortfallOfMembers(pin.Spec.Replicas); {
		case short.unheard && isNamedIn(r.in.Record, pin) && shown != nil && shown.ObservedGeneration == pin.Generation:
			return *shown
		case short.lasting:
			return ready(false, scalingv1alpha1.ReasonInvalidTarget, "%s", short.message)
		case short.message != "":
			return ready(true, scalingv1alpha1.ReasonInEffect, "the count is to be %d until %s: %s", pin.Spec.Replicas, until, short.message)
		}
	}
	if len(r.waits) == 0 || r.target.retained || ptr.Equal(stored.Written, &pin.Spec.Replicas) {
		return ready(true, scalingv1alpha1.ReasonInEffect, "the count is %d until %s", pin.Spec.Replicas, until)
	}
	if last := r.waits[len(r.waits)-1]; !replicas.EndsByItself(last) {
		return ready(false, string(last.Reason), "%s", r.waits)
	}
	return ready(true, scalingv1alpha1.ReasonInEffect, "the count is to be %d until %s: %s", pin.Spec.Replicas, until, r.waits)
}

// whyUnpinnable is a clause about a usable target that no pin can give a count, or empty.
func (s Snapshot) whyUnpinnable(t target, count int32) string {
	switch w := s.Target; {
	case targets.HasBounds(w.Ref.GroupKind):
		return "is an autoscaler; pin its workload"
	case !w.KeepsRecord():
		return "has its count only behind /scale, where none can be kept to restore; use kubectl scale"
	case IsCopy(w.Object, s.Standalone):
		return "is a hub's copy; pin its template on that hub"
	case s.RolloutOperator != "":
		return "is sized by rollout-operator; pin what it follows"
	case s.Standalone && targets.ScaledObjectAmong(s.HPAs) != "":
		return fmt.Sprintf("is sized by KEDA, which would undo a pin; give ScaledObject %s the annotation %s=%d instead",
			targets.ScaledObjectAmong(s.HPAs), render.PausedReplicasAnnotation, count)
	case t.retained && count > 0 && len(s.PropagatedAutoscalers()) == 0:
		return "can only be pinned at 0, because its members keep their own counts; " +
			"propagate its HorizontalPodAutoscaler or ScaledObject from the hub, or remove its label " + workv1alpha2.RetainReplicasLabel
	}
	return ""
}

// pinEvents tell of a pin that begins, changes or ends with the patch.
func (s Snapshot) pinEvents(r result) []model.Event {
	before, after := r.in.Record.Pin, r.decision.Record.Pin
	switch {
	case ptr.Equal(before, after):
		return nil
	case after == nil:
		message := fmt.Sprintf("ScalingPin %s has ended, and the count is %d", before.Name, ptr.Deref(r.decision.Record.Written, r.in.Live[replicas.Count]))
		return []model.Event{model.Normal("Unpinned", message, s.Target.About())}
	}
	message := fmt.Sprintf("the count is to be %d until %s, by ScalingPin %s", after.Replicas, replicas.Stamp(after.Until), after.Name)
	i := slices.IndexFunc(s.Pins, func(pin scalingv1alpha1.ScalingPin) bool { return pin.Name == after.Name })
	if reason := s.Pins[i].Spec.Reason; reason != "" {
		message += ": " + reason
	}
	return []model.Event{model.Normal("Pinned", message, s.Target.About())}
}
