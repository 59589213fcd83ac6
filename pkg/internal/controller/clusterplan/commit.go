package clusterplan

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

var errMutated = errors.New("an admission webhook or policy has changed what was written")

func (r *reconciler) commit(ctx context.Context, snapshot clusterplan.Snapshot, outcome clusterplan.Outcome) error {
	r.remember(snapshot, outcome)
	key := client.ObjectKey{Name: snapshot.Name}
	if !outcome.Again.IsZero() {
		r.queue.Wake(queue.News, outcome.Again.Sub(r.mgr.Now()), key)
	}
	if err := r.write(ctx, snapshot.Parent, outcome); err != nil {
		return client.IgnoreNotFound(err)
	}
	if len(outcome.Writes) > 0 {
		r.queue.Push(queue.News, key)
	}
	return nil
}

// write goes on after a failure in one namespace, which the next pass finds in the memory.
func (r *reconciler) write(ctx context.Context, parent *clusterplan.ClusterPlan, outcome clusterplan.Outcome) error {
	if outcome.AddFinalizer {
		if err := r.patchFinalizer(ctx, parent, controllerutil.AddFinalizer); err != nil {
			return fmt.Errorf("adding the finalizer: %w", err)
		}
	}
	for _, w := range outcome.Writes {
		err := r.writePlan(ctx, w)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return err
		case isRace(err):
			outcome.Memory.Failed(w, "", r.mgr.Now())
		default:
			klog.FromContext(ctx).Error(err, "Cannot write a namespace's ScalingPlan; retrying", "namespace", w.Namespace)
			outcome.Memory.Failed(w, err.Error(), r.mgr.Now())
		}
	}
	if outcome.Status != nil {
		parent.Status = *outcome.Status
		if err := r.mgr.Client().Status().Update(ctx, parent); err != nil {
			return fmt.Errorf("writing the status: %w", err)
		}
	}
	r.events.Record(outcome.Events...)
	if outcome.RemoveFinalizer {
		if err := r.patchFinalizer(ctx, parent, controllerutil.RemoveFinalizer); err != nil {
			return fmt.Errorf("removing the finalizer: %w", err)
		}
	}
	return nil
}

// writePlan never touches another plan than the one that was observed, even if that has taken its name.
func (r *reconciler) writePlan(ctx context.Context, w clusterplan.Write) error {
	c := r.mgr.Client()
	if w.Wanted == nil {
		if err := c.Delete(ctx, w.Stored.DeepCopy(), client.Preconditions{UID: &w.Stored.UID}); err != nil {
			return fmt.Errorf("deleting ScalingPlan %s: %w", w.Stored.Name, err)
		}
		return nil
	}
	var err error
	written := w.Wanted.DeepCopy()
	if w.Stored == nil {
		err = c.Create(ctx, written)
	} else {
		err = c.Patch(ctx, written, client.MergeFromWithOptions(w.Stored, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil && !clusterplan.Follows(written, w.Wanted) {
		err = errMutated
	}
	if err != nil {
		return fmt.Errorf("writing ScalingPlan %s: %w", w.Wanted.Name, err)
	}
	return nil
}

// isRace is true for an error that only means that a watch has more to tell.
func isRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// patchFinalizer leaves the spec as it was written, which an update would respell.
func (r *reconciler) patchFinalizer(ctx context.Context, parent *clusterplan.ClusterPlan, change func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(parent.DeepCopy(), client.MergeFromWithOptimisticLock{})
	change(parent, plan.Finalizer)
	return r.mgr.Client().Patch(ctx, parent, patch)
}
