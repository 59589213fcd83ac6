package scaling

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// reconcile is one pass over a target.
func (r *reconciler) reconcile(ctx context.Context, ref model.Ref) error {
	now := r.mgr.Now()
	change := r.index.pendingChange(ref)
	snapshot, err := r.observeSources(ctx, ref)
	if err != nil {
		return err
	}
	if len(snapshot.Autoscalers) == 0 {
		r.sampler.Forget(ref)
	}

	if r.hasWork(snapshot) || r.hpaHasWork(ctx, snapshot, now) {
		err = r.scale(ctx, snapshot, now)
	} else {
		r.forget(gates.Workload{Ref: ref})
		r.firings.forget(ref)
		err = r.wakeups.Set(ref)
	}
	if len(snapshot.Crons) > 0 {
		passSeconds.WithLabelValues(result(err)).Observe(r.mgr.Since(now).Seconds())
	}
	if err == nil {
		r.index.actedOn(ref, change)
	}
	return err
}

// hasWork is false for a target that nothing sizes. It is not read, so that its kind need not be watched.
func (r *reconciler) hasWork(s scale.Snapshot) bool {
	hasSources := len(s.Crons) > 0 || len(s.Autoscalers) > 0 || len(s.Pins) > 0 || len(s.Gates.Watchdogs) > 0
	return hasSources || r.index.isRetained(s.Target.Ref) || r.mayNeedLimits(s)
}

// hpaHasWork is true for a standalone cluster's HorizontalPodAutoscaler whose bounds a pin or a freeze may change, or has changed.
func (r *reconciler) hpaHasWork(ctx context.Context, s scale.Snapshot, now time.Time) bool {
	hpa, found := r.hpas.get(s.Target.Ref)
	return found && (hpa.mayBeNarrowed || replicas.FreezeAt(s.Freezes, now) != nil || r.isPinned(ctx, hpa.workload))
}

func (r *reconciler) mayNeedLimits(s scale.Snapshot) bool {
	return r.index.needsLimits(s.Target.Ref) || scale.MayBePlanned(s.Plans, s.Target.Ref, s.Standalone)
}

// scale observes the rest, decides, and commits.
func (r *reconciler) scale(ctx context.Context, snapshot scale.Snapshot, now time.Time) error {
	if snapshot.Target.Ref.GroupKind == windows.CronJobKind && r.mayNeedLimits(snapshot) {
		if err := r.reconcileCronJob(ctx, snapshot); err != nil {
			return err
		}
	}
	if err := r.observeTarget(ctx, &snapshot); err != nil {
		return err
	}

	// A request that fails stops only the source that it is for.
	var errs []error
	outcome := scale.Decide(snapshot, now)
	for outcome.Request != nil {
		errs = append(errs, r.answer(ctx, &snapshot, outcome.Request, now))
		outcome = scale.Decide(snapshot, now)
	}

	errs = append(errs, r.schedule(snapshot, outcome, now))
	if outcome.Patch != nil {
		snapshot.PatchFailure = r.patch(ctx, snapshot, outcome)
	}
	if apierrors.IsConflict(snapshot.PatchFailure) {
		return snapshot.PatchFailure // there is nothing to report, since the next pass has a newer target
	}
	if snapshot.PatchFailure != nil {
		outcome = scale.Decide(snapshot, now)
	}
	errs = append(errs, r.report(ctx, snapshot, outcome, now), outcome.Failure)
	return errors.Join(errs...)
}

func (r *reconciler) reconcileCronJob(ctx context.Context, snapshot scale.Snapshot) error {
	ref := snapshot.Target.Ref
	job, err := r.Store.Get(ctx, ref)
	if err != nil {
		return err
	}
	suspension := scale.DecideCronJob(job, snapshot.Plans, snapshot.Standalone)
	if suspension == nil {
		return nil
	}
	body, err := suspension.Body()
	if err != nil {
		return err
	}
	if _, err := r.Store.Patch(ctx, ref, body); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.Events.Record(suspension.Event)
	return nil
}
