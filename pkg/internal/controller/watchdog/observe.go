package watchdog

import (
	"context"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (r *reconciler) observe(ctx context.Context, object *scalingv1alpha1.Watchdog) (watchdog.Snapshot, error) {
	snapshot := watchdog.Snapshot{Watchdog: object, Standalone: r.Standalone, Dependents: map[model.Ref]watchdog.Workload{}}
	var watchdogs scalingv1alpha1.WatchdogList
	if err := r.mgr.Cache().List(ctx, &watchdogs, client.InNamespace(object.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return snapshot, fmt.Errorf("listing Watchdogs: %w", err)
	}
	snapshot.Watchdogs = watchdogs.Items
	freezes, err := sources.Freezes(ctx, r.mgr.Cache(), object.Namespace)
	if err != nil {
		return snapshot, err
	}
	snapshot.Freezes = freezes
	if !r.Standalone {
		var clusters clusterv1alpha1.ClusterList
		if err := r.mgr.Cache().List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
			return snapshot, fmt.Errorf("listing clusters: %w", err)
		}
		snapshot.Clusters = clusters.Items
	}
	if watchdog.LacksServer(object) {
		_, snapshot.Destination, _ = r.readKubeconfig(ctx, object) // the probe reports the error
	}
	for _, ref := range targets.Dependents(object) {
		snapshot.Dependents[ref] = r.readDependent(ctx, object, ref)
	}
	snapshot.Memory, snapshot.Results = r.tracker.recall(client.ObjectKeyFromObject(object))
	return snapshot, nil
}

// readDependent waits for the cache before a deleted Watchdog lets go of marks that only it can find.
func (r *reconciler) readDependent(ctx context.Context, object *scalingv1alpha1.Watchdog, ref model.Ref) watchdog.Workload {
	workload := r.readWorkload(ctx, ref)
	if !r.Standalone || object.DeletionTimestamp == nil || workload.Object == nil {
		return workload
	}
	if err := r.Store.CatchUp(ctx, ref); err != nil {
		return watchdog.Workload{Ref: ref, Err: err}
	}
	return r.readWorkload(ctx, ref)
}

// readWorkload never fails: one workload that cannot be read must not keep the others from being held or released.
func (r *reconciler) readWorkload(ctx context.Context, ref model.Ref) watchdog.Workload {
	workload := watchdog.Workload{Ref: ref}
	workload.Kind, workload.Err = r.Store.Kind(ctx, ref.GroupKind)
	if workload.Err == nil && watchdog.CanBeHeld(workload.Kind) {
		workload.Object, workload.Err = r.Store.Get(ctx, ref)
	}
	if workload.Err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("Cannot read a workload", "workload", ref, "err", workload.Err)
	}
	if workload.Object != nil {
		workload.Delivery, workload.Reports = r.Fleet.Reports(ref)
	}
	if workload.Object != nil && workload.Delivery == nil && !r.Standalone {
		workload.HasBinding = bindingclient.MayExist(ctx, r.mgr.Cache(), ref)
	}
	return workload
}
