package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var statusSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
	Name: "tideway_status_delay_seconds", Help: "Time from the first change that a status did not show until that status was written.",
	Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
})

func (r *reconciler) commit(ctx context.Context, snapshot status.Snapshot, outcome status.Outcome, now time.Time) error {
	ref := snapshot.Plan.Ref
	switch again := outcome.Again; {
	case again == nil:
	case again.Background && again.After == 0:
		r.queue.PushAfterBurst(queue.Bookkeeping, queue.Recheck, ref)
	case again.Background:
		r.queue.Wake(queue.Recheck, again.After, ref)
	default:
		r.queue.Wake(interim, again.After, ref)
	}
	if outcome.Again != nil {
		r.counter.await(ref, *outcome.Again, now)
	}
	if outcome.Shortages != nil {
		r.causes.follow(snapshot.Plan, *outcome.Shortages, now)
	}

	conclusion := r.write(ctx, snapshot, outcome)
	r.Events.Record(conclusion.Events...)
	r.tracker.remember(ref, conclusion.Memory)
	if conclusion.UpToDate {
		r.observeDelay(ref, outcome)
	}
	// Whatever comes next leads to a reading of all reports, beside which counting them anew costs little.
	if conclusion.UpToDate && snapshot.Plan.Origin.Binding != "" {
		r.counter.forget(ref)
	}
	return conclusion.Err
}

// write puts the binding before the template, so that it is not behind a template that says it is done.
func (r *reconciler) write(ctx context.Context, snapshot status.Snapshot, outcome status.Outcome) status.Conclusion {
	if outcome.Binding != nil {
		if err := bindingclient.UpdateStatus(ctx, r.mgr.Client(), outcome.Binding); err != nil {
			return status.BindingFailed(outcome, fmt.Errorf("writing the binding's status: %w", err))
		}
	}
	r.Events.Record(outcome.Events...)
	return status.Conclude(snapshot, outcome, r.writeTemplate(ctx, snapshot.Plan.Ref, outcome.Template))
}

// writeTemplate patches the status even if the stand-in fails, since only Helm needs that.
func (r *reconciler) writeTemplate(ctx context.Context, ref model.Ref, update *status.TemplateUpdate) error {
	if update == nil {
		return nil
	}
	var standInErr, patchErr error
	if update.StandIn != nil {
		standInErr = writeStandIn(ctx, r.mgr.Uncached(), update.StandIn)
	}
	if update.Patch != nil {
		_, patchErr = r.Store.Patch(ctx, ref, update.Patch, "status")
	}
	return errors.Join(standInErr, patchErr)
}

func (r *reconciler) observeDelay(ref model.Ref, outcome status.Outcome) {
	noticed := r.tracker.takeNotice(ref)
	wrote := outcome.Binding != nil || outcome.Template != nil && outcome.Template.Patch != nil
	if wrote && !noticed.IsZero() {
		statusSeconds.Observe(r.mgr.Since(noticed).Seconds())
	}
}
