// Package rebalancer has the workloads that a WorkloadRebalancer lists placed afresh, and reports when they are.
package rebalancer

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1alpha1 "github.com/tideway-io/tideway/apis/apps/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// recheckEvery is how often a request is looked at again. Bindings are not watched for it, since they are many and it is rare.
const recheckEvery = time.Second

type reconciler struct {
	client client.Client
	clock  clock.PassiveClock
	queue  *queue.Queue[string]
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager) error {
	r := &reconciler{client: mgr.Client(), clock: mgr, queue: queue.New[string](ctx, mgr, "rebalancer")}
	return errors.Join(
		queue.Watch(ctx, mgr, &appsv1alpha1.WorkloadRebalancer{}, func(change queue.Change[*appsv1alpha1.WorkloadRebalancer]) {
			r.queue.Push(change.Priority, change.Object.Name)
		}),
		r.queue.Serve(mgr, 2, r.reconcile),
	)
}

func (r *reconciler) reconcile(ctx context.Context, name string) error {
	var object appsv1alpha1.WorkloadRebalancer
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &object); err != nil {
		return client.IgnoreNotFound(err)
	}
	before, status := object.Status.DeepCopy(), &object.Status
	status.ObservedGeneration, status.ObservedWorkloads = object.Generation, workloadsToReport(&object)
	finished := true
	var errs []error
	for i := range status.ObservedWorkloads {
		if workload := &status.ObservedWorkloads[i]; workload.Result == "" {
			errs = append(errs, r.rebalance(ctx, workload, object.CreationTimestamp))
			finished = finished && workload.Result != ""
			status.FinishTime = nil
		}
	}
	if !finished {
		r.queue.Wake(queue.News, recheckEvery, name)
	} else if status.FinishTime == nil {
		status.FinishTime = &metav1.Time{Time: r.clock.Now()}
	}
	if !equality.Semantic.DeepEqual(before, status) {
		return errors.Join(append(errs, client.IgnoreNotFound(r.client.Status().Update(ctx, &object)))...)
	}
	if ttl := object.Spec.TTLSecondsAfterFinished; finished && ttl != nil {
		if left := time.Duration(*ttl)*time.Second - r.clock.Since(status.FinishTime.Time); left > 0 {
			r.queue.Wake(queue.News, left, name)
		} else {
			errs = append(errs, client.IgnoreNotFound(r.client.Delete(ctx, &object, client.Preconditions{ResourceVersion: &object.ResourceVersion})))
		}
	}
	return errors.Join(errs...)
}

// workloadsToReport has the workloads of the spec, and those that succeeded before they were taken out of it.
func workloadsToReport(object *appsv1alpha1.WorkloadRebalancer) []appsv1alpha1.ObservedWorkload {
	list := slices.DeleteFunc(slices.Clone(object.Status.ObservedWorkloads), func(o appsv1alpha1.ObservedWorkload) bool {
		return o.Result != appsv1alpha1.ResultSuccessful && !slices.Contains(object.Spec.Workloads, o.Workload)
	})
	for _, workload := range object.Spec.Workloads {
		if !slices.ContainsFunc(list, func(o appsv1alpha1.ObservedWorkload) bool { return o.Workload == workload }) {
			list = append(list, appsv1alpha1.ObservedWorkload{Workload: workload})
		}
	}
	slices.SortFunc(list, func(x, y appsv1alpha1.ObservedWorkload) int {
		a, b := x.Workload, y.Workload
		return slices.Compare([]string{a.APIVersion, a.Kind, a.Namespace, a.Name}, []string{b.APIVersion, b.Kind, b.Namespace, b.Name})
	})
	return list
}

// rebalance asks for one workload to be placed afresh, or notes how that has gone.
func (r *reconciler) rebalance(ctx context.Context, o *appsv1alpha1.ObservedWorkload, created metav1.Time) error {
	w := o.Workload
	b, _, err := bindingclient.Find(ctx, r.client, model.NewRef(w.APIVersion, w.Kind, w.Namespace, w.Name))
	if err != nil {
		return err
	}
	if b == nil {
		o.Result, o.Reason = appsv1alpha1.ResultFailed, appsv1alpha1.ReasonBindingNotFound
		return nil
	}
	handled, _ := time.Parse(time.RFC3339, b.Annotations[bindings.RescheduledAnnotation]) // none is long ago
	switch scheduled := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled); {
	case b.Spec.Placement == nil || !handled.Before(created.Time): // a mere dependency has nothing to place
		o.Result, o.Reason = appsv1alpha1.ResultSuccessful, ""
	case b.Annotations[bindings.RescheduledAnnotation] != bindings.RescheduleWanted || b.Spec.RescheduleTriggeredAt == nil || b.Spec.RescheduleTriggeredAt.Before(&created):
		if b.Spec.RescheduleTriggeredAt == nil || b.Spec.RescheduleTriggeredAt.Before(&created) {
			b.Spec.RescheduleTriggeredAt = &created
		}
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, bindings.RescheduledAnnotation, bindings.RescheduleWanted)
		return r.client.Update(ctx, bindings.Object(b))
	case scheduled != nil && scheduled.Status == metav1.ConditionFalse:
		o.Reason = scheduled.Reason
	}
	return nil
}
