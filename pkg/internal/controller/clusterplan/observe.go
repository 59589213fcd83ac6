package clusterplan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
)

func (r *reconciler) observe(ctx context.Context, name string) (clusterplan.Snapshot, error) {
	snapshot := clusterplan.Snapshot{Name: name, Memory: r.memoryOf(name)}
	parent := &scalingv1alpha1.ClusterScalingPlan{}
	err := r.mgr.Client().Get(ctx, client.ObjectKey{Name: name}, parent)
	if client.IgnoreNotFound(err) != nil {
		return snapshot, fmt.Errorf("reading the ClusterScalingPlan: %w", err)
	}
	if err == nil {
		snapshot.Parent = parent
	}
	var plans scalingv1alpha1.ScalingPlanList
	if err := r.mgr.Client().List(ctx, &plans, client.UnsafeDisableDeepCopy); err != nil {
		return snapshot, fmt.Errorf("listing ScalingPlans: %w", err)
	}
	var namespaces corev1.NamespaceList
	if err := r.mgr.Cache().List(ctx, &namespaces, client.UnsafeDisableDeepCopy); err != nil {
		return snapshot, fmt.Errorf("listing Namespaces: %w", err)
	}
	var calendars scalingv1alpha1.CalendarList
	if err := r.mgr.Cache().List(ctx, &calendars, client.UnsafeDisableDeepCopy); err != nil {
		return snapshot, fmt.Errorf("listing Calendars: %w", err)
	}
	snapshot.Plans, snapshot.Namespaces, snapshot.Calendars = plans.Items, namespaces.Items, calendars.Items
	return snapshot, nil
}

// catchUp comes before a plan is deleted, which wakes its targets and loses its pause, and before a parent goes.
func (r *reconciler) catchUp(ctx context.Context, name string) error {
	parent := &scalingv1alpha1.ClusterScalingPlan{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, object := range []client.Object{parent, &corev1.Namespace{}, &scalingv1alpha1.ScalingPlan{}} {
		if err := r.mgr.CatchUp(ctx, object); err != nil {
			return err
		}
	}
	return nil
}
