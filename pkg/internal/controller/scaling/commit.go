package scaling

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/wakeups"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// longestSleep bounds how late a firing can be after the host's clock is set or the host was suspended.
	longestSleep = time.Minute
	// nearFiring is how close a firing must be for its job not to be relied on. That may have been added a moment too
	// late, or have run a moment early by the wall clock.
	nearFiring = time.Second
	// jobGrace is how long after a firing its target is queued if its job has not run. A job sleeps once for the whole
	// wait, which comes out wrong if the host's clock is set or the host is suspended meanwhile.
	jobGrace = 250 * time.Millisecond
)

// schedule starts what runs in the background, and sees to the next pass. None of that depends on the patch.
func (r *reconciler) schedule(s scale.Snapshot, o scale.Outcome, now time.Time) error {
	ref := s.Target.Ref
	if len(s.Autoscalers) > 0 {
		r.sampler.Apply(ref, o.Sampling, now)
		r.targets.Wake(queue.Recheck, longestSleep, ref) // also while no sample comes
	}
	if o.Gates != nil {
		r.commitGates(gates.Workload{Ref: ref}, *o.Gates, now)
	}

	schedules := make([]wakeups.Schedule, len(o.Schedules))
	for i, schedule := range o.Schedules {
		schedules[i] = schedule
	}
	err := r.wakeups.Set(ref, schedules...)
	r.setTimers(ref, o)
	return err
}

// setTimers sees to the passes that no job brings. The queue holds a target once, so a job that is on time replaces them.
func (r *reconciler) setTimers(ref model.Ref, o scale.Outcome) {
	now, deadline := r.mgr.Now(), o.LookAgain
	r.firings.forget(ref)
	switch untilFiring := o.NextFiring.Sub(now); {
	case o.NextFiring.IsZero() || untilFiring >= longestSleep:
		if o.Timed {
			r.firings.set(ref, o.NextFiring)
		}
	case untilFiring < nearFiring:
		deadline = gates.Earlier(deadline, o.NextFiring)
	default:
		r.targets.Wake(queue.Recheck, untilFiring+jobGrace, ref)
	}
	if !deadline.IsZero() {
		r.targets.Wake(queue.News, min(max(deadline.Sub(now), 0), longestSleep), ref)
	}
}

// patch writes the sizes and their record. It comes before every status, which can be made again from the record.
func (r *reconciler) patch(ctx context.Context, s scale.Snapshot, o scale.Outcome) error {
	ref := s.Target.Ref
	if o.Gates != nil {
		endTurn := r.holdTurn(gates.Workload{Ref: ref}, *o.Gates)
		defer endTurn()
	}
	written, err := r.send(ctx, ref, o.Patch)
	if err != nil {
		return err
	}
	if changed := o.Patch.Check(written); changed != nil {
		if undo := o.Patch.Undo(written); undo != nil {
			_, err = r.send(ctx, ref, undo)
		}
		return errors.Join(changed, err)
	}
	if len(o.Patch.Sizes) > 0 {
		ctrl.LoggerFrom(ctx).Info("Scaled", "values", o.Patch.Sizes, "by", o.Patch.By)
	}
	return nil
}

func (r *reconciler) send(ctx context.Context, ref model.Ref, patch *scale.Patch) (*unstructured.Unstructured, error) {
	body, err := patch.Body()
	if err != nil {
		return nil, err
	}
	return r.Store.Patch(ctx, ref, body, patch.Subresource()...)
}

// report tells the user and the sources what has become of the target. A write that fails stops no other.
func (r *reconciler) report(ctx context.Context, s scale.Snapshot, o scale.Outcome, now time.Time) error {
	workload := gates.Workload{Ref: s.Target.Ref}
	r.Events.Record(o.Events...)
	r.waits.refuse(workload, o.Refusal, now)
	r.index.setLastSyncedCount(workload.Ref, o.SyncedCount)
	switch o.Tracking {
	case scale.Show:
		r.waits.set(workload, o.Waits)
		r.waits.setLimit(workload, o.Limit)
	case scale.Forget:
		r.forget(workload)
	}
	for _, attempt := range o.Attempts {
		observeFiring(attempt, now, r.mgr.Now())
	}

	errs := []error{r.writeBack(ctx, s, o.WriteBack), r.reportToAutoscalers(ctx, s, o)}
	for _, update := range o.Pins {
		errs = append(errs, r.updatePin(ctx, &s.Pins[update.Index], update))
	}
	for _, status := range o.Crons {
		errs = append(errs, r.writeCronStatus(ctx, s.Crons[status.Index], status))
	}
	if o.CronsLater {
		r.targets.PushAfterBurst(queue.Bookkeeping, queue.Recheck, workload.Ref)
	}
	return errors.Join(errs...)
}

func (r *reconciler) writeBack(ctx context.Context, s scale.Snapshot, w *scale.WriteBack) error {
	if w == nil {
		return nil
	}
	_, err := r.Store.Patch(ctx, w.Ref, w.Patch, "status")
	err = client.IgnoreNotFound(err)
	if err != nil && !apierrors.IsConflict(err) {
		r.Events.Warning("WriteBackFailed", err.Error(), s.Target.About())
	}
	return err
}

func (r *reconciler) reportToAutoscalers(ctx context.Context, s scale.Snapshot, o scale.Outcome) error {
	if o.Evaluation == nil {
		return nil
	}
	gathering := r.sampler.Consume(s.Target.Ref)
	var errs []error
	for _, status := range o.Autoscalers {
		before := &s.Autoscalers[status.Index]
		object := before.DeepCopy()
		object.Status = status.Status
		// No resource version: the status has one writer, and an evaluation is not made twice.
		if err := r.mgr.Client().Status().Patch(ctx, object, client.MergeFrom(before)); err != nil {
			errs = append(errs, r.sourceWriteFailed("FailedUpdateStatus", scale.AboutAutoscaler(before), err))
			continue
		}
		r.Events.Record(status.Events...)
	}
	err := errors.Join(errs...)
	observeEvaluation(o.Evaluation, err, gathering+r.mgr.Since(o.Evaluation.Now))
	return err
}

func (r *reconciler) writeCronStatus(ctx context.Context, source scale.Cron, status scale.CronStatus) error {
	about := source.About()
	if source.CronHPA != nil {
		source.CronHPA.Status = rules.CronHPAStatus(source.CronHPA.Status, status.Status)
	} else {
		source.Rules.Status = status.Status
	}
	if err := r.mgr.Client().Status().Update(ctx, objectOf(source)); err != nil {
		return r.sourceWriteFailed("UpdateStatusFailed", about, err)
	}
	r.Events.Record(status.Events...)
	return nil
}

// sourceWriteFailed returns the error to retry for. A source that is gone needs no write, and a conflict no warning.
func (r *reconciler) sourceWriteFailed(reason string, about corev1.ObjectReference, err error) error {
	err = client.IgnoreNotFound(err)
	if err == nil || apierrors.IsConflict(err) {
		return err
	}
	r.Events.Warning(reason, err.Error(), about)
	return fmt.Errorf("updating %s %s: %w", about.Kind, about.Name, err)
}
