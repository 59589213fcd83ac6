package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func (r *reconciler) observe(ctx context.Context, object *scalingv1alpha1.ScalingPlan, memory plan.Memory) (plan.Snapshot, error) {
	snapshot := plan.Snapshot{Plan: object, Standalone: r.Standalone, Memory: memory}
	if object.DeletionTimestamp != nil {
		if err := r.catchUpWithTargets(ctx, object); err != nil {
			return snapshot, err
		}
	}
	var calendars scalingv1alpha1.CalendarList
	err := r.mgr.Cache().List(ctx, &calendars, client.UnsafeDisableDeepCopy)
	if err != nil {
		return snapshot, fmt.Errorf("listing Calendars: %w", err)
	}
	snapshot.Calendars = calendars.Items
	snapshot.Plans, err = sources.Plans(ctx, r.mgr.Client(), object.Namespace)
	if err != nil {
		return snapshot, err
	}
	snapshot.Freezes, err = sources.Freezes(ctx, r.mgr.Cache(), object.Namespace)
	if err != nil {
		return snapshot, err
	}
	snapshot.Clusters, err = r.clusters(ctx)
	if err != nil {
		return snapshot, err
	}
	kinds := plan.KindsToList(snapshot)
	snapshot.Kinds, err = r.lookUp(ctx, kinds)
	if err != nil {
		return snapshot, err
	}
	kinds = slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool { return !snapshot.Kinds[kind].CanBeTarget() })
	snapshot.Workloads, err = r.workloads(ctx, object, kinds)
	return snapshot, err
}

// catchUpWithTargets comes before a deleted plan lets go of any target, which cannot be undone.
func (r *reconciler) catchUpWithTargets(ctx context.Context, object *scalingv1alpha1.ScalingPlan) error {
	done := sets.New[schema.GroupKind]()
	for _, target := range object.Status.Targets {
		kind := windows.RefOf(object, target).GroupKind
		if done.Has(kind) {
			continue
		}
		done.Insert(kind)
		err := r.Store.CatchUp(ctx, model.Ref{GroupKind: kind, Namespace: object.Namespace})
		if err != nil && !errors.Is(err, model.ErrNotServed) {
			return err
		}
	}
	return nil
}

func (r *reconciler) clusters(ctx context.Context) ([]clusterv1alpha1.Cluster, error) {
	if r.Standalone {
		return nil, nil
	}
	var list clusterv1alpha1.ClusterList
	if err := r.mgr.Cache().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing clusters: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b clusterv1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items, nil
}

func (r *reconciler) lookUp(ctx context.Context, kinds []schema.GroupKind) (map[schema.GroupKind]plan.KindAnswer, error) {
	answers := make(map[schema.GroupKind]plan.KindAnswer, len(kinds))
	for _, groupKind := range kinds {
		kind, err := r.Store.Kind(ctx, groupKind)
		if err != nil && !errors.Is(err, model.ErrNotServed) && !errors.Is(err, model.ErrNotWatchable) {
			return nil, err
		}
		answers[groupKind] = plan.KindAnswer{Kind: kind, Err: err}
	}
	return answers, nil
}

// workloads reads those of some kinds that the spec selects, and those in the status.
func (r *reconciler) workloads(ctx context.Context, object *scalingv1alpha1.ScalingPlan, kinds []schema.GroupKind) (map[model.Ref]plan.Workload, error) {
	objects := map[model.Ref]*unstructured.Unstructured{}
	for _, kind := range kinds {
		listed, err := r.Store.List(ctx, kind, object.Namespace)
		if err != nil {
			return nil, err
		}
		for _, candidate := range listed {
			ref := model.RefOf(candidate)
			if windows.Selects(object, ref, candidate.GetLabels()) != nil {
				objects[ref] = candidate
			}
		}
	}
	for _, target := range object.Status.Targets {
		ref := windows.RefOf(object, target)
		known, err := r.Store.Get(ctx, ref)
		if err != nil && !errors.Is(err, model.ErrNotServed) {
			return nil, err
		}
		if known != nil {
			objects[ref] = known
		}
	}

	workloads := make(map[model.Ref]plan.Workload, len(objects))
	for _, ref := range slices.SortedFunc(maps.Keys(objects), model.Ref.Compare) {
		workload, err := r.workload(ctx, ref, objects[ref])
		if err != nil {
			return nil, err
		}
		workloads[ref] = workload
	}
	return workloads, nil
}

func (r *reconciler) workload(ctx context.Context, ref model.Ref, object *unstructured.Unstructured) (plan.Workload, error) {
	kind, err := r.Store.Kind(ctx, ref.GroupKind)
	if err != nil {
		return plan.Workload{}, err
	}
	var autoscalers autoscalingv2.HorizontalPodAutoscalerList
	if err := sources.Find(ctx, r.mgr.Cache(), ref, &autoscalers); err != nil {
		return plan.Workload{}, err
	}
	slices.SortFunc(autoscalers.Items, func(a, b autoscalingv2.HorizontalPodAutoscaler) int { return cmp.Compare(a.Name, b.Name) })
	scaledObjects, err := r.scaledObjects.Of(ctx, ref, !r.Standalone && render.Retains(object))
	if err != nil {
		return plan.Workload{}, err
	}
	delivery, reports := r.Fleet.Reports(ref)
	return plan.Workload{Object: object, Kind: kind, Autoscalers: autoscalers.Items, HasScaledObject: len(scaledObjects) > 0, Delivery: delivery, Reports: reports}, nil
}
