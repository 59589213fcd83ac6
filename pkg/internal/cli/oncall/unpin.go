package oncall

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Unpin deletes every pin of KIND/NAME, and waits until Tideway has restored the count and let them go.
func (s Session) Unpin(ctx context.Context, argument string) error {
	object, err := s.findWorkload(ctx, argument)
	if err != nil {
		return err
	}
	workload := model.RefOf(object)
	pins, err := s.pinsOf(ctx, workload)
	if err != nil {
		return err
	}
	// One that has expired keeps its finalizer for as long as it has the count, as under a freeze.
	wasPinned := slices.ContainsFunc(pins, func(pin scalingv1alpha1.ScalingPin) bool {
		return len(pin.Finalizers) > 0 || pin.Spec.Until.After(s.Clock.Now())
	})
	for i := range pins {
		if err := client.IgnoreNotFound(s.client.Delete(ctx, pins[i].DeepCopy())); err != nil {
			return failure("deleting ScalingPin "+pins[i].Name, err)
		}
	}
	if !wasPinned {
		s.say("%s is not pinned.", workload)
		return nil
	}

	restored, err := s.await(ctx, func() (bool, error) {
		pins, err = s.pinsOf(ctx, workload)
		return !slices.ContainsFunc(pins, func(pin scalingv1alpha1.ScalingPin) bool { return pin.DeletionTimestamp != nil }), err
	})
	switch {
	case err != nil:
		return fmt.Errorf("the pin is deleted, but whether the count is restored is not known: %w", err)
	case !restored:
		return fmt.Errorf("the pin is deleted, but Tideway has not restored the count within %s. It does as soon as it can; see tidectl doctor, and %s",
			s.Timeout, why.Command("tidectl why", workload))
	case len(pins) > 0:
		s.say("%s has been pinned anew, by %s.", workload, describePin(&pins[0]))
	default:
		s.describeUnpinned(ctx, workload)
	}
	return nil
}
