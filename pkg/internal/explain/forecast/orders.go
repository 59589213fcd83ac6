package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// Freeze is a ScalingFreeze, or without a Namespace a ClusterScalingFreeze.
type Freeze struct {
	Namespace string
	replicas.Freeze
}

// addPin does not rely on admission, which a file has not been through.
func (o *Objects) addPin(object *unstructured.Unstructured, pin scalingv1alpha1.ScalingPin) error {
	count, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "replicas")
	switch target := pin.Spec.ScaleTargetRef; {
	case target.Kind == "" || target.Name == "":
		return errors.New("spec.scaleTargetRef: give the workload's apiVersion, kind and name")
	case count == nil || pin.Spec.Replicas < 0:
		return errors.New("spec.replicas: give a count of 0 or more")
	case pin.Spec.Until.IsZero():
		return errors.New("spec.until: a pin needs an end, such as 2026-12-24T18:00:00+01:00")
	}
	o.Pins = append(o.Pins, pin)
	return nil
}

func (o *Objects) addFreeze(object *unstructured.Unstructured, spec scalingv1alpha1.FreezeSpec) error {
	switch {
	case spec.Until.IsZero():
		return errors.New("spec.until: a freeze needs an end, such as 2026-12-24T18:00:00+01:00")
	case spec.Stops != "" && spec.Stops != scalingv1alpha1.Decreases && spec.Stops != scalingv1alpha1.AllChanges:
		return fmt.Errorf("spec.stops: %q is neither Decreases nor All", spec.Stops)
	case object.GetDeletionTimestamp() == nil:
		o.Freezes = append(o.Freezes, Freeze{object.GetNamespace(), replicas.FreezeOf(object, spec)})
	}
	return nil
}

// ordersOf returns the pins and freezes that bear on a workload.
func (o Objects) ordersOf(w Workload) (orders replicas.Orders) {
	for _, freeze := range o.Freezes {
		if cmp.Or(freeze.Namespace, w.Ref.Namespace) == w.Ref.Namespace {
			orders.Freezes = append(orders.Freezes, freeze.Freeze)
		}
	}
	for i := range o.Pins {
		if pin := &o.Pins[i]; targets.Of(pin) == w.Ref && pin.DeletionTimestamp == nil && o.whyUnpinnable(pin) == "" {
			orders.Pins = append(orders.Pins, replicas.PinOf(pin, ""))
		}
	}
	// Where the pins are not all known, the workload's record still tells of the one that it keeps to.
	allKnown := o.complete && !o.unread.Has(pinKind.GroupKind())
	if w.pin != nil && !allKnown && len(orders.Pins) == 0 {
		orders.Pins = append(orders.Pins, *w.pin)
	}
	return orders
}

func isExpired(pin *scalingv1alpha1.ScalingPin) bool {
	ready := meta.FindStatusCondition(pin.Status.Conditions, scalingv1alpha1.ConditionReady)
	return ready != nil && ready.Reason == scalingv1alpha1.ReasonExpired && ready.ObservedGeneration == pin.Generation
}

// whyUnpinnable is a clause about a pin's target, or empty.
func (o Objects) whyUnpinnable(pin *scalingv1alpha1.ScalingPin) string {
	ref := targets.Of(pin)
	isUnbounded := func(w Workload) bool { return w.Ref == ref && o.isUnbounded(w) }
	switch {
	case targets.HasBounds(ref.GroupKind):
		return "is an autoscaler; pin its workload"
	case ref.GroupKind == windows.CronJobKind:
		return "has no count"
	case pin.Spec.Replicas > 0 && slices.ContainsFunc(o.Workloads, isUnbounded):
		return "can only be pinned at 0, because its members keep their own counts"
	}
	return ""
}

// orderNotes tell of the freezes, and of the pins that do nothing. A cluster keeps what has expired, so only files get a note of that.
func (o Objects) orderNotes(workloads []Workload, from time.Time) (notes []string) {
	for _, freeze := range o.Freezes {
		isFrozen := func(w Workload) bool { return cmp.Or(freeze.Namespace, w.Ref.Namespace) == w.Ref.Namespace }
		stops := "decreases"
		if freeze.All {
			stops = "changes"
		}
		switch {
		case o.only != nil && !slices.ContainsFunc(workloads, isFrozen):
		case from.Before(freeze.Until):
			notes = append(notes, fmt.Sprintf("%s stops automatic %s until %s", freeze.Source, stops, replicas.Stamp(freeze.Until)))
		case !o.complete:
			notes = append(notes, fmt.Sprintf("%s ends at %s, before this forecast begins", freeze.Source, replicas.Stamp(freeze.Until)))
		}
	}
	for i := range o.Pins {
		pin := &o.Pins[i]
		lasts, why := from.Before(pin.Spec.Until.Time), o.whyUnpinnable(pin)
		switch {
		case !o.isAskedAbout(pinKind.Kind, pin.Name, func(w Workload) bool { return slices.Contains(o.refsOf(w), targets.Of(pin)) }):
		case lasts && why != "":
			notes = append(notes, fmt.Sprintf("ScalingPin %s is left out, since %s %s", pin.Name, targets.Of(pin), why))
		case !lasts && !o.complete:
			notes = append(notes, fmt.Sprintf("ScalingPin %s ends at %s, before this forecast begins", pin.Name, replicas.Stamp(pin.Spec.Until.Time)))
		}
	}
	return notes
}

// nextEnd is the first time after another at which a pin or a freeze expires, or zero.
func nextEnd(orders replicas.Orders, after time.Time) (first time.Time) {
	consider := func(end time.Time) {
		if end.After(after) && (first.IsZero() || end.Before(first)) {
			first = end
		}
	}
	for _, pin := range orders.Pins {
		consider(pin.Until)
	}
	for _, freeze := range orders.Freezes {
		consider(freeze.Until)
	}
	return first
}
