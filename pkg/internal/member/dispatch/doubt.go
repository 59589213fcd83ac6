package dispatch

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var errWatchBehind = errors.New("the watch has yet to show a deletion")

// doubt stands while a write may have changed a copy without the cache showing it: the write is under way, or has failed,
// perhaps only in its answer. That matters when the next order asks for what the cache still shows, as when an edit is undone.
type doubt struct {
	// serial is that of the order which the write was for, or zero for a patch by the writer of replicas.
	serial uint64
}

// concerns is false for the order that raised the doubt, whose content the cache shows only if the write took effect.
func (d *doubt) concerns(target delivery.Target) bool { return d != nil && d.serial != target.Serial }

// raiseDoubt precedes an attempt at an order. It returns the doubt that stands, which may be an earlier one.
func (s *session) raiseDoubt(ref model.Ref, target delivery.Target) *doubt {
	s.own.Lock()
	defer s.own.Unlock()
	if s.doubts[ref] == nil {
		s.doubts[ref] = &doubt{serial: target.Serial}
	}
	return s.doubts[ref]
}

// clearDoubt follows an attempt that has left the cache with what the member holds.
func (s *session) clearDoubt(ref model.Ref, d *doubt) {
	s.own.Lock()
	if s.doubts[ref] == d {
		delete(s.doubts, ref)
	}
	s.own.Unlock()
	// After a patch that did fail, a notice would have its writer try again without backing off.
	if plan, target, ordered := s.order(ref, s.cluster); ordered && d.concerns(target) && (d.serial != 0 || s.report(plan, target).State == delivery.Applied) {
		s.notify(member.Notice{Ref: ref, Cluster: s.cluster})
	}
}

// beginPatch precedes a patch by the writer of replicas. A guarded order is the same whatever its share, so the patch is
// known by the share that it is for. One that fails leaves a doubt.
func (s *session) beginPatch(ref model.Ref, share int32) (done func(error)) {
	s.own.Lock()
	defer s.own.Unlock()
	s.patching[ref] = share
	return func(err error) {
		unknown := err != nil && !apierrors.IsConflict(err)
		s.own.Lock()
		if delete(s.patching, ref); unknown {
			s.doubts[ref] = &doubt{}
		}
		s.own.Unlock()
		if unknown {
			s.push(queue.News, ref)
		} else if _, target, ordered := s.order(ref, s.cluster); ordered && target.Share != share {
			s.notify(member.Notice{Ref: ref, Cluster: s.cluster})
		}
	}
}

// reread brings the cache up to the member.
func (o object) reread(ctx context.Context) error {
	live, err := o.live(ctx)
	switch {
	case err != nil:
		return err
	case live != nil && delivery.CopyOf(live, nil).Labelled:
		o.kind.copies.Observe(live)
	case o.kind.copies.Get(o.ref.ObjectName()) != nil:
		return errWatchBehind
	}
	return nil
}

// rereadWork brings the cache up to the hub.
func (r *remote) rereadWork(ctx context.Context, ref model.Ref) error {
	live, err := r.client.Get(ctx, workName(ref), metav1.GetOptions{})
	if err == nil {
		r.works.Observe(live)
	} else if apierrors.IsNotFound(err) && r.stored(ref) != nil {
		return errWatchBehind
	}
	return client.IgnoreNotFound(err)
}

// rereadCopy asks the agent for what it may have yet to report.
func (r *remote) rereadCopy(ctx context.Context, ref model.Ref) error {
	w := r.stored(ref)
	if !w.hasCopy() {
		return nil
	}
	live, err := r.connection.Dynamic.Resource(w.resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err == nil {
		r.remember(w, live)
	}
	return client.IgnoreNotFound(err)
}
