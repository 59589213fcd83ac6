// Package freeze gives ScalingFreezes and ClusterScalingFreezes their Ready condition. Nothing depends on that: each
// controller that keeps to a freeze goes by its spec and the clock.
package freeze

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// longestSleep bounds how late an expiry is shown after the host's clock is set or the host was suspended.
const longestSleep = time.Minute

type reconciler struct {
	mgr   process.Manager
	queue *queue.Queue[client.ObjectKey]
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager) error {
	r := &reconciler{mgr: mgr, queue: queue.New[client.ObjectKey](ctx, mgr, "freeze")}
	onChange := func(change queue.Change[client.Object]) {
		r.queue.Push(change.Priority, client.ObjectKeyFromObject(change.Object))
	}
	return errors.Join(
		queue.Watch[client.Object](ctx, mgr, &scalingv1alpha1.ScalingFreeze{}, onChange),
		queue.Watch[client.Object](ctx, mgr, &scalingv1alpha1.ClusterScalingFreeze{}, onChange),
		r.queue.Serve(mgr, 1, r.reconcile),
	)
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	object, spec, status := emptyFreeze(key)
	if err := r.mgr.Client().Get(ctx, key, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	now := r.mgr.Now()
	if left := spec.Until.Sub(now); left > 0 {
		r.queue.Wake(queue.Recheck, min(left, longestSleep), key)
	}
	if !conditions.Set(&status.Conditions, object.GetGeneration(), now, readyCondition(*spec, now)) {
		return nil
	}
	return client.IgnoreNotFound(r.mgr.Client().Status().Update(ctx, object))
}

// emptyFreeze returns an object of the key's kind, and its parts.
func emptyFreeze(key client.ObjectKey) (client.Object, *scalingv1alpha1.FreezeSpec, *scalingv1alpha1.FreezeStatus) {
	if key.Namespace == "" {
		freeze := &scalingv1alpha1.ClusterScalingFreeze{}
		return freeze, &freeze.Spec, &freeze.Status
	}
	freeze := &scalingv1alpha1.ScalingFreeze{}
	return freeze, &freeze.Spec, &freeze.Status
}

func readyCondition(spec scalingv1alpha1.FreezeSpec, now time.Time) metav1.Condition {
	until := replicas.Stamp(spec.Until.Time)
	switch {
	case !now.Before(spec.Until.Time):
		return conditions.Of(scalingv1alpha1.ConditionReady, false, scalingv1alpha1.ReasonExpired, "it expired at "+until)
	case spec.Stops == scalingv1alpha1.AllChanges:
		return conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonInEffect, "nothing automatic changes a count until "+until)
	}
	return conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonInEffect, "nothing automatic lowers a count until "+until)
}
