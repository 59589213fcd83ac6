package scale

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const noScale = "%s has no scale subresource; name a workload, such as a Deployment"

// target is what follows from the target's own object.
type target struct {
	// A problem is for a user to mend, and a failure is worth a retry. With either, nothing below is set.
	problem *rules.Problem
	failure error

	// live is nil for a count behind /scale that nothing needs.
	live   replicas.Values
	record replicas.Record
	// recovered is true if the record was lost, and has been mended from a plan's or a pin's status.
	recovered bool
	settings  mirror.Settings
	// window is that of the plans, whether or not a pin overrides it.
	window replicas.Limit
	// restraint is set once the target's lead is known.
	restraint replicas.Restraint
	// limitable is true if a window, a pin, a freeze, a hold or a gate may bear on it, or has left something to finish.
	limitable bool
	// retained is true if the members keep their own counts.
	retained bool
}

func (t target) usable() bool { return t.problem == nil && t.failure == nil }

func (t target) frozen() bool { return t.problem != nil && t.problem.Reason == record.Reason }

func (s Snapshot) readTarget(rulesAreDue bool, now time.Time) (target, Request) {
	w := s.Target
	if problem := w.problem(); problem != nil {
		problem.Message = "spec.scaleTargetRef: " + problem.Message
		return target{problem: problem}, nil
	}
	if w.Failure != nil {
		return target{failure: w.Failure}, nil
	}
	stored, err := replicas.ReadRecord(w.Object.GetAnnotations())
	if err != nil {
		return target{problem: &rules.Problem{Reason: record.Reason, Message: fmt.Sprintf("%s is not scaled: %v", w.Ref, err)}}, nil
	}

	t := target{record: stored, live: w.sizes(), settings: SettingsOf(w.Object, s.Standalone), retained: Retains(w.Object, s.Standalone)}
	// A template that sleeps on a hub has no hold to check its record against: holds are where the pods are.
	if s.Standalone {
		t.record = t.record.Reconcile(w.instance())
	}
	limits := windows.OfPlans(s.Plans, w.Object)
	isRestrained := w.KeepsRecord() && (len(s.Pins) > 0 || replicas.FreezeAt(s.Freezes, now) != nil)
	t.limitable = len(limits) > 0 || isRestrained || len(s.Gates.Watchdogs) > 0 || MayBePlanned(s.Plans, w.Ref, s.Standalone) || NeedsLimits(w.Object, t.settings, s.Standalone)
	if t.live == nil && (rulesAreDue || len(s.Autoscalers) > 0 || t.retained || t.limitable) {
		return target{}, ReadScale{}
	}

	switch {
	case IsCopy(w.Object, s.Standalone):
	case w.Ref.GroupKind == targets.HPA:
		t.window = s.limitOfHPA(now)
	case len(s.Plans) > 0:
		t.window = limits.Fleet()
		t.record, t.recovered = limits.Recover(t.record, w.Object, w.instance().Count)
		if t.retained || s.Standalone && len(s.HPAs) > 0 {
			// An autoscaler of Kubernetes' own gets the window's bounds, here or in the members.
			t.window = t.window.Asleep()
		}
		if s.Standalone && targets.ScaledObjectAmong(s.HPAs) != "" {
			t.window = replicas.Limit{} // KEDA would undo a sleep
		}
	}
	if count, counted := t.live[replicas.Count]; counted && !t.recovered {
		t.record, t.recovered = s.recoverFromPin(t.record, count, now)
	}
	return t, nil
}

// HasSize says whether the kind has a count or bounds that can be set. The object of any other kind need not be read.
func (w Workload) HasSize() bool {
	return w.Kind.Namespaced && (w.Kind.Scalable || targets.HasBounds(w.Ref.GroupKind))
}

// Exists is true for an object that has been read.
func (w Workload) Exists() bool { return w.Object != nil && w.Failure == nil }

// TransientFailure is the Failure if that is worth a retry.
func (w Workload) TransientFailure() error {
	if w.problem() != nil {
		return nil
	}
	return w.Failure
}

// KeepsRecord is false if only the server knows where the count is, behind /scale. No record can go in the same write.
func (w Workload) KeepsRecord() bool { return w.paths() != nil }

// About refers to the object.
func (w Workload) About() corev1.ObjectReference { return model.About(w.Kind.GVK, w.Object) }

// problem returns what a user must change for there to be an object with a size.
func (w Workload) problem() *rules.Problem {
	invalid := func(format string) *rules.Problem {
		return &rules.Problem{Reason: autoscalingv1alpha1.ReasonInvalidTarget, Message: fmt.Sprintf(format, w.Ref.GroupKind)}
	}
	switch {
	case errors.Is(w.Failure, model.ErrNotServed):
		return invalid("the API server serves no kind %q; check apiVersion and kind, or install its CRD")
	case errors.Is(w.Failure, model.ErrNotWatchable):
		return invalid("%s cannot be watched; name a workload, such as a Deployment")
	case w.Failure != nil:
		return nil
	case !w.Kind.Namespaced:
		return invalid("%s is cluster-scoped; name an object in this namespace")
	case !w.HasSize():
		return invalid(noScale)
	case w.Object == nil:
		return &rules.Problem{Reason: autoscalingv1alpha1.ReasonTargetNotFound, Message: fmt.Sprintf("%s does not exist; create it, or correct the name", w.Ref)}
	}
	return nil
}

func (w Workload) instance() replicas.Instance {
	return replicas.InstanceOf(w.Object, w.Kind.ReplicasPath)
}

// countLimit is the pin or the window that the target's own count keeps to.
func (t target) countLimit() replicas.Limit {
	limit := t.restraint.Limit(t.window)
	if t.retained {
		return limit.Asleep() // the members' autoscalers get the bounds
	}
	return limit
}

// sizes is nil for a count behind /scale that has not been read.
func (w Workload) sizes() replicas.Values {
	switch {
	case w.KeepsRecord():
		return w.paths().read(w.Object)
	case w.Scale == nil:
		return nil
	}
	return replicas.Values{replicas.Count: *w.Scale}
}

// IsCopy is true for a hub's copy in a standalone cluster, which that hub sizes. On a hub a template's author could write
// the mark, so it counts for nothing.
func IsCopy(object *unstructured.Unstructured, standalone bool) bool {
	hub, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", render.HubAnnotation)
	return standalone && hub != ""
}

// belongsToADeployment is true for a ReplicaSet whose annotations, with any record or setting among them, are its
// Deployment's. Kubernetes copies them, and would undo any count that is written.
func belongsToADeployment(object *unstructured.Unstructured) bool {
	if object.GetKind() != "ReplicaSet" {
		return false
	}
	owner := metav1.GetControllerOf(object)
	return owner != nil && owner.Kind == "Deployment"
}

// SettingsOf is empty for no object, for a hub's copy, and for a Deployment's ReplicaSet.
func SettingsOf(object *unstructured.Unstructured, standalone bool) mirror.Settings {
	if object == nil || IsCopy(object, standalone) || belongsToADeployment(object) {
		return mirror.Settings{}
	}
	return mirror.Read(object)
}

// NeedsLimits is true for a workload that has settings, or on which an earlier decision has left something to finish. It
// needs a decision though no source names it.
func NeedsLimits(object *unstructured.Unstructured, settings mirror.Settings, standalone bool) bool {
	if object == nil || IsCopy(object, standalone) || belongsToADeployment(object) {
		return false
	}
	return settings.Gated() || len(settings.Remarks) > 0 || windows.LeftToDo(object)
}

// Retains is true for a template whose members keep their own counts.
func Retains(object *unstructured.Unstructured, standalone bool) bool {
	return !standalone && object != nil && render.Retains(object)
}

// MayBePlanned says whether a plan may bear on an object, without that being read.
func MayBePlanned(plans []windows.Plan, ref model.Ref, standalone bool) bool {
	if standalone && ref.GroupKind == targets.HPA {
		return len(plans) > 0
	}
	for i := range plans {
		names := func(listed scalingv1alpha1.TargetStatus) bool { return windows.RefOf(&plans[i], listed) == ref }
		if slices.ContainsFunc(plans[i].Status.Targets, names) {
			return true
		}
	}
	return false
}
