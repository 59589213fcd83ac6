package status

import (
	"context"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// observe returns a snapshot without a plan if the template has none.
func (r *reconciler) observe(ctx context.Context, ref model.Ref, now time.Time) (status.Snapshot, error) {
	plan, reports := r.Fleet.Reports(ref)
	if plan == nil {
		return status.Snapshot{}, nil
	}
	isReady := func(cluster string) bool { return sources.ClusterReady(ctx, r.mgr.Cache(), cluster) }
	snapshot := status.Snapshot{Plan: plan, Reports: reports, Totals: status.TotalsOf(plan, reports, isReady), Memory: r.tracker.recall(ref)}
	if !status.NeedsObjects(snapshot, now) {
		return snapshot, nil
	}

	var err error
	if plan.Origin.Template != "" {
		snapshot.Template, err = r.Store.Get(ctx, ref)
		if err != nil {
			return snapshot, err
		}
	}
	snapshot.Backlog = r.queue.Len()
	snapshot.Binding, err = bindingclient.Get(ctx, r.mgr.Client(), ref.Namespace, plan.Origin.Binding)
	return snapshot, err
}
