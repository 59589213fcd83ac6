package why

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// readPinsAndFreezes hands the outcome of each list to served.
func (f *Facts) readPinsAndFreezes(ctx context.Context, config *rest.Config, c client.Reader, served func(what string, err error) bool) {
	ref := model.RefOf(f.Object.Unstructured)
	var pins scalingv1alpha1.ScalingPinList
	served("ScalingPins", c.List(ctx, &pins, client.InNamespace(ref.Namespace)))
	f.Pins = slices.DeleteFunc(pins.Items, func(pin scalingv1alpha1.ScalingPin) bool { return targets.Of(&pin) != ref })

	add := func(object metav1.Object, spec scalingv1alpha1.FreezeSpec) {
		if object.GetDeletionTimestamp() == nil {
			f.Freezes = append(f.Freezes, replicas.FreezeOf(object, spec))
		}
	}
	fleets, err := fleetview.Freezes(ctx, lookup.Interactive(config), c, ref.Namespace)
	served("ClusterScalingFreezes", err)
	for i := range fleets {
		add(&fleets[i], fleets[i].Spec)
	}
	var own scalingv1alpha1.ScalingFreezeList
	served("ScalingFreezes", c.List(ctx, &own, client.InNamespace(ref.Namespace)))
	for i := range own.Items {
		add(&own.Items[i], own.Items[i].Spec)
	}
}

// explainFreezes comes after the rules and the plans, whose next change a freeze may keep back.
func (e *explainer) explainFreezes() {
	counts := replicas.FreezeAt(e.Freezes, e.now)
	if counts == nil {
		return
	}
	record, _ := replicas.ReadRecord(e.Object.GetAnnotations()) // the base tells of one that cannot be read
	for _, freeze := range e.Freezes {
		if !e.now.Before(freeze.Until) {
			continue
		}
		verb := "lowers"
		if freeze.All {
			verb = "changes"
		}
		step := Step{Step: "freeze", Source: freeze.Source, Until: freeze.Until, Reason: freeze.Reason}
		step.Message = fmt.Sprintf("nothing automatic %s the count until %s, by %s%s", verb, e.stamp(freeze.Until), freeze.Source, reasonOf(step))
		if kept := record.Frozen; kept != nil && freeze == *counts && record.Stands(*e.Replicas) {
			step.Sets, step.Message = replicas.Values{replicas.Count: kept.Base}, fmt.Sprintf("%d, since %s", kept.Base, step.Message)
		}
		e.Steps = append(e.Steps, step)
	}
	if e.Next == nil || counts.Until.Before(e.Next.At) {
		e.Next = &Change{At: counts.Until, Source: counts.Source, Sets: replicas.Values{}, Expires: true}
	}
	e.noteFreezeOnNext()
}

func (e *explainer) noteFreezeOnNext() {
	if freeze := replicas.FreezeAt(e.Freezes, e.Next.At); freeze != nil {
		e.Next.Freeze = freeze.Source
	}
}

func reasonOf(step Step) string {
	if step.Reason == "" {
		return ""
	}
	return ": " + step.Reason
}

// explainPins goes by the workload's record for the pin that has the count, and by their conditions for the others.
func (e *explainer) explainPins() {
	for i := range e.Pins {
		pin, source := &e.Pins[i], "ScalingPin "+e.Pins[i].Name
		switch ready := meta.FindStatusCondition(pin.Status.Conditions, scalingv1alpha1.ConditionReady); {
		case pin.DeletionTimestamp != nil:
			e.waitFor(source, "it is deleted, and the count is yet to be restored")
		case !e.now.Before(pin.Spec.Until.Time):
		case ready == nil || ready.ObservedGeneration != pin.Generation:
			e.waitFor(source, "its latest edit has not been read; check that tideway is running")
		case ready.Status != metav1.ConditionTrue:
			e.waitFor(source, ready.Message)
		}
	}

	pin := windows.PinOn(e.Object.Unstructured)
	if pin == nil {
		return
	}
	step := Step{Step: "pin", Source: pin.Limit().Source(), Sets: replicas.Values{replicas.Count: pin.Replicas}, Until: pin.Until}
	if i := slices.IndexFunc(e.Pins, func(object scalingv1alpha1.ScalingPin) bool { return object.Name == pin.Name }); i >= 0 {
		step.Reason = e.Pins[i].Spec.Reason
	}
	// No rule or window changes the count while it is pinned.
	switch freeze := replicas.FreezeAt(e.Freezes, e.now); {
	case e.now.Before(pin.Until):
		step.Message = fmt.Sprintf("%d until %s, by %s%s", pin.Replicas, e.stamp(pin.Until), step.Source, reasonOf(step))
		e.Next = &Change{At: pin.Until, Source: step.Source, Sets: replicas.Values{}, Expires: true}
		e.noteFreezeOnNext()
	case freeze != nil:
		step.Message = fmt.Sprintf("%d until the freeze ends, by %s, which expired %s%s", pin.Replicas, step.Source, e.stamp(pin.Until), reasonOf(step))
		e.Next = &Change{At: freeze.Until, Source: freeze.Source, Sets: replicas.Values{}, Expires: true}
		e.noteFreezeOnNext()
	default:
		step.Message = fmt.Sprintf("%d, by %s, which expired %s%s", pin.Replicas, step.Source, e.stamp(pin.Until), reasonOf(step))
		e.waitFor(step.Source, "it has expired, and the count is yet to be restored; check that tideway is running")
	}
	e.Steps = append(e.Steps, step)
}
