package rollouts

import (
	"context"
	"errors"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
)

// StatusOptions are the flags of tidectl rollout status.
type StatusOptions struct {
	// Watch follows the rollout to its end, or for Timeout if that is not zero.
	Watch   bool
	Timeout time.Duration
	// Revision, unless it is zero, is the number that the revision on the hub must have.
	Revision int64
}

// Status returns an error if the rollout has failed, or the time is up.
func (w *Workload) Status(ctx context.Context, screen Screen, o StatusOptions) error {
	f := &follower{Workload: w}
	start := w.clock.Now()
	for {
		v, err := f.look(ctx)
		if err != nil {
			return err
		}
		now := w.clock.Now()
		isUnsettled := v.Phase == rolloutv1alpha1.PhasePending || !f.wasCurrent
		timedOut := o.Timeout > 0 && now.Sub(start) >= o.Timeout
		isLast := isVerdict(v.Phase) || timedOut || !o.Watch && (!isUnsettled || now.Sub(start) >= patience)
		if latest := v.latest(); o.Revision != 0 && !isUnsettled && latest.Number != o.Revision {
			return refuse("the revision on the hub is number %d, and not %d; see '%s'", latest.Number, o.Revision, w.command("history"))
		}

		// The hub usually takes an edit up sooner than anyone could read that it has not.
		if isLast || o.Watch && (!isUnsettled || now.Sub(start) >= time.Second) {
			if err := screen.Show(v, now, isLast); err != nil {
				return err
			}
		}
		switch {
		case rollout.HasFailed(v.Phase):
			return refuse("the rollout of %s has failed: %s", w.ref, v.Message)
		case timedOut && o.Watch && !isVerdict(v.Phase):
			return refuse("timed out after %s; the rollout of %s is %s: %s", o.Timeout, w.ref, v.phase(), v.Message)
		case isLast:
			return nil
		}

		pause := time.Second
		if isUnsettled && now.Sub(start) < patience {
			pause = briefly
		}
		if err := w.clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (v View) latest() rolloutv1alpha1.RevisionStatus {
	switch {
	case v.Candidate != nil:
		return *v.Candidate
	case v.Stable != nil:
		return *v.Stable
	}
	return rolloutv1alpha1.RevisionStatus{}
}

// follower looks at a rollout again and again.
type follower struct {
	*Workload
	// wasCurrent is true once the status has been. After that only a verdict is checked, which spares the reads of all the objects.
	wasCurrent bool
	last       *View
}

// look outlasts an API server that restarts: it returns the last view again, with a note.
func (f *follower) look(ctx context.Context) (View, error) {
	var pending string
	s, err := f.read(ctx)
	if err == nil && (!f.wasCurrent || s.object == nil || isVerdict(s.object.Status.Phase)) {
		pending, err = f.pending(ctx, s)
	}
	switch {
	case err == nil:
		f.wasCurrent = f.wasCurrent || pending == ""
		f.last = new(viewOf(f.ref, s, pending))
		return *f.last, nil
	case f.last == nil || ctx.Err() != nil || !mayPass(err):
		return View{}, err
	}
	v := *f.last
	v.Notes = []string{"the hub does not answer, so this may be out of date"}
	return v, nil
}

// mayPass is true for an error that the same request may not get later.
func mayPass(err error) bool {
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}
