package push

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/downscale"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var namespaceKind = model.Kind{GVK: corev1.SchemeGroupVersion.WithKind("Namespace"), Resource: corev1.SchemeGroupVersion.WithResource("namespaces")}

// kind is one kind in one member, with the objects of it that carry our label.
type kind struct {
	model.Kind
	copies *watch.Cache[delivery.Copy]
	gone   goneCopies
	patch  patchFunc
	stop   context.CancelFunc
	// whole is true if the copies are kept whole.
	whole bool
	// schema is nil until a write has needed it.
	schema atomic.Pointer[publishedSchema]
}

// isLabelled is true for an object that its kind's watch sees.
func isLabelled(object metav1.Object) bool {
	return object.GetLabels()[workv1alpha2.ManagedLabel] == "true"
}

// serves is false if the cache has the counts from another field than a plan needs, or too little of each copy.
func (k *kind) serves(plan *delivery.Plan) bool {
	samePath := plan.ReplicasPath == nil || slices.Equal(k.ReplicasPath, plan.ReplicasPath)
	return samePath && (k.whole || !plan.NeedsWhole())
}

// watched returns the kind through which an order's copy is seen, or nil. Only an apply needs the order's own version.
func (t *Transport) watched(order copystate.Order) *kind {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.kinds[order.GVK]
	if found != nil || order.Target().Action == delivery.Apply {
		return found
	}
	for gvk, k := range t.kinds {
		if gvk.GroupKind() == order.GVK.GroupKind() && (found == nil || gvk.Version < found.GVK.Version) {
			found = k
		}
	}
	return found
}

// kind starts watching a kind when it is first needed.
func (t *Transport) kind(ctx context.Context, order copystate.Order) (*kind, error) {
	plan := order.Plan
	if k := t.watched(order); k != nil {
		if k == t.namespaces || k.serves(plan) {
			return k, nil
		}
		t.forget(k)
	}
	discovery := t.worker.Connection.Typed.Discovery().RESTClient()
	found, err := templates.Discover(ctx, discovery, plan.GVK)
	if errors.Is(err, model.ErrNotServed) && order.Target().Action != delivery.Apply {
		// The copy may well be there, under another version.
		found, err = templates.DiscoverKind(ctx, discovery, plan.GVK.GroupKind())
	}
	if err != nil {
		return nil, err
	}
	found.ReplicasPath = plan.ReplicasPath
	return t.watch(found, plan.NeedsWhole()), nil
}

// forgetIfUnused ends the watch of a version from which all orders have moved on.
func (t *Transport) forgetIfUnused(k *kind) {
	uses := func(state *copystate.State) bool {
		return state.Order().Ref.GroupKind == k.GVK.GroupKind() && t.watched(state.Order()) == k
	}
	if len(t.worker.Orders(uses)) == 0 {
		t.forget(k)
		t.recheck(k, true) // an order for it may have come meanwhile
	}
}

// forget ends a watch. The next pass looks the kind up again.
func (t *Transport) forget(k *kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	k.stop()
	if t.kinds[k.GVK] == k {
		delete(t.kinds, k.GVK)
	}
}

func (t *Transport) watch(found model.Kind, whole bool) *kind {
	t.mu.Lock()
	defer t.mu.Unlock()
	if k := t.kinds[found.GVK]; k != nil {
		return k
	}
	w := t.worker
	ctx, stop := context.WithCancel(t.lifetime)
	source, patch := clientsFor(w.Connection, found, whole)
	k := &kind{Kind: found, patch: patch, stop: stop, whole: whole}
	k.copies = watch.New(watch.Options[delivery.Copy]{
		Name: w.Cluster + " " + found.Resource.GroupResource().String(), Client: w.Connection.Dynamic.Resource(found.Resource),
		LabelSelector: workv1alpha2.ManagedLabel + "=true", Typed: source, Convert: k.convert,
		OnChange: func(change watch.Change[delivery.Copy]) { t.onChange(k, change) },
		OnState:  func() { t.onState(k) },
	})
	t.kinds[found.GVK] = k
	k.copies.Start(ctx, w.Runtime)
	if found.GVK.GroupKind() == mirror.StatefulSet {
		// The member is to refuse a decrease that would skip a copy's last-moment call.
		downscale.Cluster{Name: w.Cluster, Runtime: w.Runtime, Typed: w.Connection.Typed, Dynamic: w.Connection.Dynamic}.GuardCopies(ctx)
	}
	return k
}

func (k *kind) convert(object *unstructured.Unstructured) *delivery.Copy {
	c := delivery.CopyOf(object, k.ReplicasPath)
	if k.whole {
		unstructured.RemoveNestedField(object.Object, "metadata", "managedFields")
		c.Whole, _ = json.Marshal(object.Object) // it was decoded from JSON
	}
	return c
}

func (t *Transport) onChange(k *kind, change watch.Change[delivery.Copy]) {
	k.gone.observe(change)
	w := t.worker
	ref := model.Ref{GroupKind: k.GVK.GroupKind(), Namespace: change.Name.Namespace, Name: change.Name.Name}
	isNamespace := k.GVK == namespaceKind.GVK
	if order := w.Order(ref); !order.IsZero() && t.watched(order) != k {
		if !change.Initial {
			t.forgetIfUnused(k)
		}
		return
	}
	order, needsPass := w.Observed(ref, change.Old, change.New)
	if order.IsZero() {
		if isNamespace && change.New != nil && change.New.Hub == w.Hub {
			w.Notify(member.Notice{Ref: ref, Priority: queue.Recheck, Cluster: w.Cluster, Stray: true})
		}
		return
	}
	if change.Initial {
		return // onState follows
	}
	if needsPass {
		w.Revisit(queue.News, ref)
	}
	if isNamespace && change.Old == nil {
		t.retryIn(ref.Name)
	}
	w.Notify(member.Notice{Ref: ref, Cluster: w.Cluster})
}

// retryIn spares the objects that were waiting for a namespace the rest of their backoff.
func (t *Transport) retryIn(namespace string) {
	waiting := func(state *copystate.State) bool { return state.Failing() && state.Order().Ref.Namespace == namespace }
	for _, order := range t.worker.Orders(waiting) {
		t.worker.Revisit(queue.News, order.Ref)
	}
}

// onState looks at every copy of a kind whose watch has synced, failed or recovered.
func (t *Transport) onState(k *kind) {
	w := t.worker
	_, err := k.copies.State()
	unserved := k.GVK != namespaceKind.GVK && apierrors.IsNotFound(err)
	if unserved {
		t.forget(k)
	}
	// One kind may be missing or forbidden in a healthy member, but Namespaces may not.
	if k.GVK != namespaceKind.GVK && !apierrors.IsUnauthorized(err) {
		err = nil
	}
	if t.lifetime.Err() == nil {
		w.Connection.ReportWatch(k.Resource.GroupResource().String(), err)
	}
	t.recheck(k, unserved)
}

// recheck looks at every copy of a kind, in whichever version.
func (t *Transport) recheck(k *kind, unserved bool) {
	w := t.worker
	orders := w.Orders(func(state *copystate.State) bool { return state.Order().GVK.GroupKind() == k.GVK.GroupKind() })
	for _, order := range orders {
		if unserved {
			w.Queue.Wake(queue.Recheck, time.Second, order.Ref) // not at once: discovery may list the kind for longer
			continue
		}
		held := k.copies.Get(order.Ref.ObjectName())
		w.Revisit(queue.PriorityOf(held.Has(order.Target().Manifest)), order.Ref)
	}
	for _, order := range orders {
		w.Notify(member.Notice{Ref: order.Ref, Priority: queue.Recheck, Cluster: w.Cluster})
	}
}
