package status

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// observe returns a snapshot without a plan if the template has none.
func (r *reconciler) observe(ctx context.Context, ref model.Ref, now time.Time) (status.Snapshot, error) {
	isReady := func(cluster string) bool { return sources.ClusterReady(ctx, r.mgr.Cache(), cluster) }
	memory := r.tracker.recall(ref)
	snapshot := r.counter.update(ref, now, isReady)
	snapshot.Memory = memory
	if snapshot.Plan != nil && snapshot.Reports == nil && status.NeedsDetails(snapshot, now) {
		// What is written rests on one reading of all the reports, and never on the running totals.
		snapshot = r.counter.recount(ref, isReady)
		snapshot.Memory = memory
	}
	plan := snapshot.Plan
	if plan == nil || plan.Origin.Binding == "" || !status.NeedsDetails(snapshot, now) {
		return snapshot, nil
	}

	if snapshot.Memory.Unconfirmed {
		if err := r.catchUp(ctx, plan); err != nil {
			return snapshot, err
		}
	}
	var err error
	if plan.Origin.Template != "" {
		snapshot.Template, err = r.Store.Get(ctx, ref)
		if err != nil {
			return snapshot, err
		}
	}
	snapshot.Inquiries = r.causes.inquiries(ref)
	snapshot.Backlog = r.queue.Len()
	snapshot.Binding, err = bindingclient.Get(ctx, r.mgr.Client(), ref.Namespace, plan.Origin.Binding, client.UnsafeDisableDeepCopy)
	return snapshot, err
}

// catchUp keeps a status from being compared with one that a write, whose answer was lost, has since replaced.
func (r *reconciler) catchUp(ctx context.Context, plan *delivery.Plan) error {
	if plan.Origin.Template != "" {
		if err := r.Store.CatchUp(ctx, plan.Ref); err != nil {
			return err
		}
	}
	binding := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: plan.Ref.Namespace, Name: plan.Origin.Binding}}
	return r.mgr.CatchUp(ctx, bindings.Object(binding))
}
