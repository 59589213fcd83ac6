package plan

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

func (r *reconciler) commit(ctx context.Context, object *scalingv1alpha1.ScalingPlan, outcome plan.Outcome) error {
	key := client.ObjectKeyFromObject(object)
	r.tracker.remember(key, outcome.Memory)
	err := r.write(ctx, object, outcome)
	r.queue.Wake(queue.News, outcome.Again.Sub(r.mgr.Now()), key)
	return client.IgnoreNotFound(err)
}

// write fails with a conflict if the plan has changed since it was observed.
func (r *reconciler) write(ctx context.Context, object *scalingv1alpha1.ScalingPlan, outcome plan.Outcome) error {
	if outcome.AddFinalizer {
		if err := r.patchFinalizer(ctx, object, controllerutil.AddFinalizer); err != nil {
			return fmt.Errorf("adding the finalizer: %w", err)
		}
	}
	if outcome.Status != nil {
		object.Status = *outcome.Status.DeepCopy() // the answer is decoded into it, and it shares values with the memory
		if err := r.mgr.Client().Status().Update(ctx, object); err != nil {
			return fmt.Errorf("writing the status: %w", err)
		}
	}
	r.Events.Record(outcome.Events...)
	if outcome.RemoveFinalizer {
		if err := r.patchFinalizer(ctx, object, controllerutil.RemoveFinalizer); err != nil {
			return fmt.Errorf("removing the finalizer: %w", err)
		}
	}
	return nil
}

// patchFinalizer leaves the spec as it was written, which an update would respell.
func (r *reconciler) patchFinalizer(ctx context.Context, object *scalingv1alpha1.ScalingPlan, change func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	change(object, plan.Finalizer)
	return r.mgr.Client().Patch(ctx, object, patch)
}
