package scaling

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
)

// updatePin fails with a conflict if the pin has changed since it was observed.
func (r *reconciler) updatePin(ctx context.Context, observed *scalingv1alpha1.ScalingPin, update scale.PinUpdate) error {
	pin := observed.DeepCopy()
	if update.Status != nil {
		pin.Status = *update.Status.DeepCopy()
		if err := r.mgr.Client().Status().Update(ctx, pin); err != nil {
			return client.IgnoreNotFound(fmt.Errorf("writing the status of ScalingPin %s: %w", pin.Name, err))
		}
	}
	patch := client.MergeFromWithOptions(pin.DeepCopy(), client.MergeFromWithOptimisticLock{})
	switch {
	case update.AddFinalizer:
		controllerutil.AddFinalizer(pin, scale.PinFinalizer)
	case update.RemoveFinalizer:
		controllerutil.RemoveFinalizer(pin, scale.PinFinalizer)
	default:
		return nil
	}
	if err := r.mgr.Client().Patch(ctx, pin, patch); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("writing the finalizer of ScalingPin %s: %w", pin.Name, err))
	}
	return nil
}
