// Package push reaches a member's copies through its API server. The hub uses it for a push member, and an agent for its
// own cluster. What to do next is decided in package copystate.
package push

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member/worker"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// discoveryPause is how long a re-check leaves the look-up of its kind to another. It comes sooner once the kind is watched.
const discoveryPause = time.Second

// Transport implements worker.Transport.
type Transport struct {
	lifetime   context.Context
	worker     *worker.Worker
	namespaces *kind
	compared   *Comparisons

	// mu may be taken under the worker's lock, so the worker is not called while it is held.
	mu    sync.Mutex
	kinds map[schema.GroupVersionKind]*kind
	// firstLookUps has the kinds that a re-check has looked up, with true while the first look-up is under way.
	firstLookUps sync.Map
}

// Start watches the member's Namespaces, and each other kind from when it is first needed, until ctx ends.
func Start(ctx context.Context, w *worker.Worker, compared *Comparisons) *Transport {
	t := &Transport{lifetime: ctx, worker: w, compared: compared, kinds: map[schema.GroupVersionKind]*kind{}}
	t.namespaces = t.watch(namespaceKind, false)
	return t
}

// Reachable implements worker.Transport. A push member that is not Ready has no worker.
func (t *Transport) Reachable() bool { return true }

// Namespace implements worker.Transport.
func (t *Transport) Namespace(name string) *delivery.Copy {
	return t.namespaces.copies.Get(cache.NewObjectName("", name))
}

// Withdraw implements worker.Transport. Nothing is stored about a push member's orders.
func (t *Transport) Withdraw(context.Context, model.Ref, bool) error { return nil }

// Observe implements worker.Transport.
func (t *Transport) Observe(order copystate.Order) copystate.Observation {
	k := t.watched(order)
	if k == nil {
		return copystate.Observation{}
	}
	synced, err := k.copies.State()
	seen := copystate.Observation{Resource: k.Resource.Resource, Forbidden: err != nil && apierrors.IsForbidden(err)}
	if !synced {
		return seen
	}
	// A watch that merely lost its connection is believed until the member stops being Ready.
	if seen.Forbidden || err != nil && apierrors.IsNotFound(err) {
		seen.WatchError = err.Error()
		return seen
	}
	seen.Known, seen.Fresh = true, err == nil
	if held := k.gone.get(k.copies, order.Ref.ObjectName()); held != nil && held.Hub == t.worker.Hub && !held.Terminating {
		seen.Copy = held
	}
	return seen
}

// Patch implements worker.Transport.
func (t *Transport) Patch(ctx context.Context, order copystate.Order, mergePatch []byte) (*delivery.Copy, error) {
	k, err := t.kind(ctx, order)
	if err != nil {
		return nil, err
	}
	return nil, t.object(k, order.Ref).mergePatch(ctx, mergePatch)
}

// CarryOut implements worker.Transport.
func (t *Transport) CarryOut(ctx context.Context, attempt *copystate.Attempt, priority queue.Priority) error {
	if priority != queue.News && t.watched(attempt.Order) == nil {
		// After a start, each copy of a kind would ask the member the same question at once.
		if underWay, asked := t.firstLookUps.LoadOrStore(attempt.GVK, true); asked && underWay.(bool) {
			t.worker.Queue.Wake(priority, discoveryPause, attempt.Ref)
			return copystate.ErrPostponed
		}
		defer t.firstLookUps.Store(attempt.GVK, false)
	}
	target := attempt.Target()
	k, err := t.kind(ctx, attempt.Order)
	// Only a binding made by hand can get the scope wrong, and it must not reach outside its namespace.
	if err == nil && k.Namespaced != (attempt.Ref.Namespace != "") {
		err = model.ErrNotServed
	}
	switch {
	case errors.Is(err, model.ErrNotServed) && target.Leaving():
		attempt.SetRemoved(true)
		return nil
	case errors.Is(err, model.ErrNotServed):
		return fmt.Errorf("the member does not serve %s %s; install its CRD there", attempt.GVK.GroupVersion(), attempt.GVK.Kind)
	case err != nil:
		return err
	}

	err = t.object(k, attempt.Ref).carryOut(ctx, attempt, priority)
	if errors.Is(err, copystate.ErrVersionGone) && k != t.namespaces {
		t.forget(k)
		t.recheck(k, true)
	}
	return err
}

func (o object) carryOut(ctx context.Context, attempt *copystate.Attempt, priority queue.Priority) error {
	target := attempt.Target()
	if target.Leaving() {
		return o.depart(ctx, attempt)
	}
	synced, err := o.kind.copies.State()
	if synced {
		return o.maintain(ctx, attempt)
	}
	if err == nil && priority == queue.News && target.Action == delivery.Apply && !attempt.HasMatched() {
		o.applyBeforeList(ctx, attempt)
	}
	return err // the watch queues every copy when it has synced
}

// object is one template's place in the member.
type object struct {
	*worker.Worker
	kind     *kind
	ref      model.Ref
	client   dynamic.ResourceInterface
	compared *Comparisons
}

func (t *Transport) object(k *kind, ref model.Ref) object {
	return object{Worker: t.worker, kind: k, ref: ref, compared: t.compared, client: t.worker.Connection.Dynamic.Resource(k.Resource).Namespace(ref.Namespace)}
}

// maintain carries out an order for a copy that stays.
func (o object) maintain(ctx context.Context, attempt *copystate.Attempt) error {
	if attempt.OrderUnconfirmed || attempt.CountUnconfirmed {
		if err := o.reread(ctx); err != nil {
			return err
		}
	}
	target := attempt.Target()
	if target.Action == delivery.Apply {
		if err := o.apply(ctx, attempt); err != nil {
			return err
		}
	}
	if target.UndoWindows {
		if err := o.undoWindows(ctx); err != nil {
			return err
		}
	}
	attempt.Confirm()
	return nil
}

// cached may return nil.
func (o object) cached() *delivery.Copy { return o.kind.copies.Get(o.ref.ObjectName()) }

// live returns nil if there is no such object.
func (o object) live(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := o.client.Get(ctx, o.ref.Name, metav1.GetOptions{})
	var refusal apierrors.APIStatus
	if !apierrors.IsNotFound(err) || !errors.As(err, &refusal) {
		return live, err
	}
	if details := refusal.Status().Details; details != nil && details.Name != "" {
		return nil, nil
	}
	return nil, copystate.ErrVersionGone // a 404 that names no object is for the whole resource
}

// reread brings the cache up to the member.
func (o object) reread(ctx context.Context) error {
	live, err := o.live(ctx)
	switch {
	case err != nil:
		return err
	case live != nil && isLabelled(live):
		o.kind.copies.Observe(live)
	case o.cached() != nil:
		return copystate.ErrWatchBehind
	}
	return nil
}

// mergePatch leaves the answer in the cache. The patch must be conditional on a version that had our label.
func (o object) mergePatch(ctx context.Context, patch []byte) error {
	written, err := o.kind.patch(ctx, o.ref, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
	if err == nil {
		o.kind.copies.Observe(written)
	}
	return err
}
