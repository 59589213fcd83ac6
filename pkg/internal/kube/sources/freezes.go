package sources

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

// Freezes returns those of a namespace and those of the fleet, also if they have expired.
func Freezes(ctx context.Context, cache client.Reader, namespace string) ([]replicas.Freeze, error) {
	if namespace == "" {
		return nil, nil
	}
	var own scalingv1alpha1.ScalingFreezeList
	var fleets scalingv1alpha1.ClusterScalingFreezeList
	err := errors.Join(
		cache.List(ctx, &own, client.InNamespace(namespace), client.UnsafeDisableDeepCopy),
		cache.List(ctx, &fleets, client.UnsafeDisableDeepCopy),
	)
	if err != nil {
		return nil, fmt.Errorf("listing freezes: %w", err)
	}
	var freezes []replicas.Freeze
	for i := range own.Items {
		if freeze := &own.Items[i]; freeze.DeletionTimestamp == nil {
			freezes = append(freezes, replicas.FreezeOf(freeze, freeze.Spec))
		}
	}
	for i := range fleets.Items {
		if freeze := &fleets.Items[i]; freeze.DeletionTimestamp == nil {
			freezes = append(freezes, replicas.FreezeOf(freeze, freeze.Spec))
		}
	}
	return freezes, nil
}

// WatchFreezes calls edited, which must not block, when a freeze is made, edited or deleted. The namespace is empty for a
// freeze of the fleet. An expiry is no edit: whoever keeps to a freeze looks again at its end.
func WatchFreezes(ctx context.Context, mgr process.Manager, edited func(priority queue.Priority, namespace string)) error {
	onChange := func(change queue.Change[client.Object]) {
		if change.Edited() {
			edited(change.Priority, change.Object.GetNamespace())
		}
	}
	return errors.Join(
		queue.Watch[client.Object](ctx, mgr, &scalingv1alpha1.ScalingFreeze{}, onChange),
		queue.Watch[client.Object](ctx, mgr, &scalingv1alpha1.ClusterScalingFreeze{}, onChange),
	)
}
