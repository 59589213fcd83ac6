package scaling

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// copyTimeout bounds the requests that a pass itself makes to a member.
	copyTimeout = 15 * time.Second
	// busyPause is how soon a copy comes again whose member has all the passes that it may.
	busyPause = 50 * time.Millisecond
)

// reconcileCopy is one pass over a member's copy. It does not wait for the member's worker, which makes the write.
func (r *reconciler) reconcileCopy(ctx context.Context, key gates.Workload) error {
	switch r.copyWrites.beginPass(key) {
	case awaitingWrite:
		return nil // it is queued again when that ends
	case memberBusy:
		r.copies.Wake(queue.News, busyPause, key)
		return nil
	}
	defer r.copyWrites.endPass(key)
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()

	now := r.mgr.Now()
	connection := r.Fleet.Member(key.Cluster).Connection()
	snapshot, err := r.observeCopy(ctx, key, connection != nil)
	if err != nil {
		return err
	}

	where := place{Workload: key, kind: snapshot.Kind, connection: connection}
	where.kind.Resource = sources.AsServedBy(ctx, r.mgr.Cache(), key.Cluster, snapshot.Kind.Resource)
	outcome := gates.DecideCopy(snapshot, now)
	for outcome.Gates.Request != nil {
		r.answerGates(ctx, where, &snapshot.Answers, outcome.Gates.Request, now)
		outcome = gates.DecideCopy(snapshot, now)
	}

	switch outcome.Action {
	case gates.Forget:
		r.forget(key)
		r.copyWrites.succeeded(key)
	case gates.Allow:
		r.commitCopy(ctx, where, snapshot, outcome, now)
	}
	return nil
}

func (r *reconciler) observeCopy(ctx context.Context, key gates.Workload, connected bool) (gates.CopySnapshot, error) {
	plan, report := r.Fleet.Report(key.Ref, key.Cluster)
	s := gates.CopySnapshot{Workload: key, Plan: plan, Report: report, Connected: connected, Shown: r.waits.get(key)}
	var err error
	s.Kind, err = r.Store.Kind(ctx, key.Ref.GroupKind)
	if err == nil {
		s.Template, err = r.Store.Get(ctx, key.Ref)
	}
	if err != nil && !errors.Is(err, model.ErrNotServed) {
		return s, err
	}
	s.Observed, err = r.observeGates(ctx, key)
	return s, err
}

// commitCopy records a departure before the count that completes it, and reports once the member's worker has answered.
func (r *reconciler) commitCopy(ctx context.Context, where place, s gates.CopySnapshot, o gates.CopyOutcome, now time.Time) {
	key := where.Workload
	r.commitGates(key, o.Gates, now)
	if again := o.Gates.LookAgain; !again.IsZero() {
		r.copies.Wake(queue.News, max(again.Sub(r.mgr.Now()), 0), key)
	}
	if o.Departure != "" {
		s.WriteFailure = r.recordDownscaleOnPeers(ctx, where, o.Gates.Group, o.Departure)
	}
	if s.WriteFailure != nil {
		o = gates.DecideCopy(s, now)
	}

	endTurn := func() {}
	if o.Writes() {
		endTurn = r.holdTurn(key, o.Gates)
	}
	r.copyWrites.beginWrite(key)
	r.Fleet.Member(key.Cluster).Allow(key.Ref, o.Allowance, func(err error) {
		endTurn()
		r.reportCopy(ctx, s, o, err, now)
		if r.copyWrites.endWrite(key) {
			r.copies.Push(queue.News, key)
		}
	})
}

// reportCopy takes the member's answer to an Allowance. It must not block.
func (r *reconciler) reportCopy(ctx context.Context, s gates.CopySnapshot, o gates.CopyOutcome, err error, now time.Time) {
	key, log := s.Workload, ctrl.LoggerFrom(ctx)
	switch {
	case errors.Is(err, member.ErrSuperseded) || errors.Is(err, member.ErrUnreachable):
		return
	case apierrors.IsConflict(err):
		r.copies.Wake(queue.News, r.copyWrites.failed(key), key)
		return
	case err != nil:
		s.WriteFailure = err
		o = gates.DecideCopy(s, now)
		r.Fleet.Member(key.Cluster).Allow(key.Ref, o.Allowance, func(error) {}) // it only has waits to show
	case o.Writes():
		log.Info("Scaled a copy", "from", *s.Report.Copy.Count, "to", o.Allowance.Count, "held", o.Gates.Held)
	}

	r.waits.set(key, o.Allowance.Waits)
	r.waits.refuse(key, o.Refusal, now)
	r.Events.Record(o.Events...)
	switch {
	case o.Failure != nil:
		log.Error(o.Failure, "Cannot scale a copy")
		r.copies.Wake(queue.News, r.copyWrites.failed(key), key)
	case !o.Gates.Undecided: // otherwise the next attempt is only being prepared
		r.copyWrites.succeeded(key)
	}
}

// recordDownscaleOnPeers tells this hub's other zones in a member of a copy's last decrease.
func (r *reconciler) recordDownscaleOnPeers(ctx context.Context, where place, group, departure string) error {
	zones, err := where.zones(ctx, group)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, mirror.DepartedAnnotation, departure)
	for i := range zones {
		peer := &zones[i]
		if peer.GetName() == where.Ref.Name || peer.GetAnnotations()[render.HubAnnotation] != r.Fleet.Hub() {
			continue
		}
		_, err := where.peers().Patch(ctx, peer.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
