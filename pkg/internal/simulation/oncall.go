package simulation

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// someEnd is the end of a pin or a freeze. Many outlast a rest, after which the audit holds Tideway to them.
func (h *history) someEnd() string {
	lasts := 2*time.Second + h.upTo(oneOf(h, 20*time.Second, longestWindow, longestWindow))
	return h.fleet.Now().Add(lasts).Format(time.RFC3339)
}

func (h *history) pinOrUnpin() bool {
	w := h.someWorkload()
	pin := manifest(scalingAPI, "ScalingPin", w.name, fields{"scaleTargetRef": w.reference(), "replicas": int64(h.someCount()), "until": h.someEnd()})
	return h.applyOrDelete(pin, "a user pins", "a user unpins")
}

func (h *history) freezeOrThaw() bool {
	spec := fields{"stops": oneOf(h, "Decreases", "Decreases", "All"), "until": h.someEnd()}
	freeze := manifest(scalingAPI, oneOf(h, "ScalingFreeze", "ScalingFreeze", "ClusterScalingFreeze"), "incident", spec)
	if freeze.GetKind() == "ClusterScalingFreeze" {
		freeze.SetNamespace("")
	}
	return h.applyOrDelete(freeze, "a user freezes", "a user thaws")
}

func (h *history) applyOrDelete(object *unstructured.Unstructured, applies, deletes string) bool {
	switch existing := h.fleet.Hub.Server.Get(model.RefOf(object)); {
	case existing != nil && existing.Terminating:
		return false
	case existing != nil && h.chance(0.4):
		h.note(Cause, deletes, existing.Ref)
		utilruntime.Must(h.user().Delete(existing.Ref))
	default:
		h.note(Cause, applies, model.RefOf(object), object.Object["spec"])
		h.apply(object)
	}
	return true
}

// actDuringPin gives a rule, a window or an autoscaler a reason to scale, once every controller has heard of a pin.
func (h *history) actDuringPin() bool {
	w := h.someWorkload()
	until := h.fleet.Now().Add(longestWindow).Format(time.RFC3339)
	pin := manifest(scalingAPI, "ScalingPin", w.name, fields{"scaleTargetRef": w.reference(), "replicas": int64(h.someCount()), "until": until})
	if existing := h.fleet.Hub.Server.Get(model.RefOf(pin)); !h.canRunSteps() || existing != nil && existing.Terminating {
		return false
	}
	h.note(Cause, "a user pins for long", w, pin.Object["spec"])
	h.apply(pin)
	h.restThenScaleAutomatically()
	return true
}

// actDuringFreeze gives something automatic a reason to scale, once every controller has heard of a freeze.
func (h *history) actDuringFreeze() bool {
	if !h.canRunSteps() {
		return false
	}
	until := h.fleet.Now().Add(longestWindow).Format(time.RFC3339)
	h.note(Cause, "a user freezes for long")
	h.apply(manifest(scalingAPI, "ScalingFreeze", "incident", fields{"stops": oneOf(h, "Decreases", "Decreases", "All"), "until": until}))
	h.restThenScaleAutomatically()
	return true
}

func (h *history) restThenScaleAutomatically() {
	h.calm()
	h.faults.on = true
	for range 1 + h.random.IntN(3) {
		h.doOne([]action{{"", 2, (*history).addRule}, {Windows, 3, (*history).addWindow}, {FederatedHPAs, 3, (*history).changeLoad}})
	}
}

// checkPinsHaveEnded needs a fleet at rest, after the last pin has expired.
func (h *history) checkPinsHaveEnded() error {
	for _, pin := range apiserver.FindAll[scalingv1alpha1.ScalingPin](h.fleet.Hub.Server, namespace) {
		if len(pin.Finalizers) > 0 {
			return fmt.Errorf("the pin %s still has its finalizer", pin.Name)
		}
	}
	return nil
}
