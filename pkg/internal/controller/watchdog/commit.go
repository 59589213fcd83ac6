package watchdog

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
)

// commitServer stores where the kubeconfig leads, and returns the snapshot that follows. A refusal is no error, since the
// pass must still be able to release what is held.
func (r *reconciler) commitServer(ctx context.Context, snapshot watchdog.Snapshot, server *scalingv1alpha1.ProbedServer) (watchdog.Snapshot, error) {
	recorded := snapshot.Watchdog.DeepCopy()
	recorded.Status.Server = server
	err := r.mgr.Client().Status().Update(ctx, recorded)
	switch {
	case apierrors.IsForbidden(err):
		snapshot.ServerForbidden = true
	case err != nil:
		return snapshot, fmt.Errorf("storing status.server: %w", err)
	default:
		snapshot.Watchdog, snapshot.Destination = recorded, ""
	}
	return snapshot, nil
}

// commit fails with a conflict if the Watchdog has changed since it was observed.
func (r *reconciler) commit(ctx context.Context, snapshot watchdog.Snapshot, outcome watchdog.Outcome) error {
	object := snapshot.Watchdog.DeepCopy()
	if outcome.AddFinalizer {
		if err := r.patchFinalizer(ctx, object, controllerutil.AddFinalizer); err != nil {
			return fmt.Errorf("adding the finalizer: %w", err)
		}
	}

	r.tracker.remember(client.ObjectKeyFromObject(object), outcome.Memory, len(snapshot.Results))
	for _, probe := range outcome.Probes {
		r.mgr.Go("probe", func() { r.runProbe(snapshot.Watchdog, probe) })
	}

	if outcome.Status != nil {
		object.Status = *outcome.Status
		if err := r.mgr.Client().Status().Update(ctx, object); err != nil {
			return fmt.Errorf("writing the status: %w", err)
		}
	}
	r.Events.Record(outcome.Events...)
	exportStates(snapshot.Watchdog.Status, object)

	if outcome.RemoveFinalizer {
		if err := r.patchFinalizer(ctx, object, controllerutil.RemoveFinalizer); err != nil {
			return fmt.Errorf("removing the finalizer: %w", err)
		}
	}
	return nil
}

// patchFinalizer leaves the spec as it was written, which an update would respell.
func (r *reconciler) patchFinalizer(ctx context.Context, object *scalingv1alpha1.Watchdog, change func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	change(object, watchdog.Finalizer)
	return r.mgr.Client().Patch(ctx, object, patch)
}
