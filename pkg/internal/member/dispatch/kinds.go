package dispatch

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var namespaceKind = model.Kind{GVK: corev1.SchemeGroupVersion.WithKind("Namespace"), Resource: corev1.SchemeGroupVersion.WithResource("namespaces")}

// kind is one kind in one member, with the objects of it that carry our label.
type kind struct {
	model.Kind
	copies *watch.Cache[delivery.Copy]
	writer
	stop context.CancelFunc
	// whole is true if the copies are kept whole.
	whole bool
}

// kind starts watching a kind when it is first needed.
func (s *session) kind(ctx context.Context, plan *delivery.Plan) (*kind, error) {
	s.own.Lock()
	k := s.kinds[plan.GVK]
	s.own.Unlock()
	if k != nil {
		if k == s.namespaces || (plan.ReplicasPath == nil || slices.Equal(k.ReplicasPath, plan.ReplicasPath)) && (k.whole || !plan.NeedsWhole()) {
			return k, nil
		}
		s.forget(k) // its cache has the counts from another field, or too little
	}
	found, err := templates.Discover(ctx, s.connection.Typed.Discovery().RESTClient(), plan.GVK)
	if err != nil {
		return nil, err
	}
	found.ReplicasPath = plan.ReplicasPath
	return s.watch(found, plan.NeedsWhole()), nil
}

// forget ends a watch. The next visit looks the kind up again.
func (s *session) forget(k *kind) {
	s.own.Lock()
	defer s.own.Unlock()
	k.stop()
	if s.kinds[k.GVK] == k {
		delete(s.kinds, k.GVK)
	}
}

func (s *session) watch(found model.Kind, whole bool) *kind {
	s.own.Lock()
	defer s.own.Unlock()
	if k := s.kinds[found.GVK]; k != nil {
		return k
	}
	ctx, stop := context.WithCancel(s.ctx)
	source, writer := s.transport(found, whole)
	k := &kind{Kind: found, writer: writer, stop: stop, whole: whole}
	k.copies = watch.New(watch.Options[delivery.Copy]{
		Name: s.cluster + " " + found.Resource.GroupResource().String(), Client: s.connection.Dynamic.Resource(found.Resource),
		LabelSelector: workv1alpha2.ManagedLabel + "=true", Typed: source,
		Convert: func(object *unstructured.Unstructured) *delivery.Copy {
			c := delivery.CopyOf(object, found.ReplicasPath)
			if whole {
				unstructured.RemoveNestedField(object.Object, "metadata", "managedFields")
				c.Whole, _ = json.Marshal(object.Object) // it was decoded from JSON
			}
			return c
		},
		OnChange: func(change watch.Change[delivery.Copy]) { s.onChange(k, change) },
		OnState:  func() { s.onState(k) },
	})
	s.kinds[found.GVK] = k
	k.copies.Start(ctx, s.runtime)
	s.guardDecreases(ctx, found)
	return k
}

func (s *session) onChange(k *kind, change watch.Change[delivery.Copy]) {
	ref := model.Ref{GroupKind: k.GVK.GroupKind(), Namespace: change.Name.Namespace, Name: change.Name.Name}
	isNamespace := k.GVK == namespaceKind.GVK
	_, target, ordered := s.order(ref, s.cluster)
	if !ordered {
		if isNamespace && change.New != nil && change.New.Hub == s.hub {
			s.notify(member.Notice{Ref: ref, Priority: queue.Recheck, Stray: true})
		}
		return
	}
	if change.Initial {
		return // onState follows
	}
	if stampOf(change.Old) != stampOf(change.New) || target.Guarded && target.Leaving() || target.UndoWindows && change.New.IsLowered() {
		s.queue.Push(queue.News, ref)
	}
	if isNamespace && change.Old == nil {
		s.retryIn(ref.Name)
	}
	s.notify(member.Notice{Ref: ref, Cluster: s.cluster})
}

// retryIn spares the objects that were waiting for a namespace the rest of their backoff.
func (s *session) retryIn(namespace string) {
	s.own.Lock()
	defer s.own.Unlock()
	for ref, v := range s.visits {
		if ref.Namespace == namespace && v.failures > 0 {
			s.queue.Push(queue.News, ref)
		}
	}
}

func (s *session) onState(k *kind) {
	_, err := k.copies.State()
	removed := k.GVK != namespaceKind.GVK && apierrors.IsNotFound(err)
	if removed {
		s.forget(k)
	}
	// One kind may be missing or forbidden in a healthy member, but Namespaces may not.
	if k.GVK != namespaceKind.GVK && !apierrors.IsUnauthorized(err) {
		err = nil
	}
	if s.ctx.Err() == nil {
		s.connection.ReportWatch(k.Resource.GroupResource().String(), err)
	}

	s.mu.RLock()
	var refs []model.Ref
	for ref, plan := range s.plans {
		if target, ordered := plan.Targets[s.cluster]; ordered && plan.GVK == k.GVK {
			refs = append(refs, ref)
			if removed {
				s.queue.Wake(queue.Recheck, time.Second, ref) // not at once: discovery may list the kind for longer
				continue
			}
			held := k.copies.Get(ref.ObjectName())
			s.queue.Push(queue.PriorityOf(held.Has(target.Manifest)), ref)
		}
	}
	s.mu.RUnlock()
	for _, ref := range refs {
		s.notify(member.Notice{Ref: ref, Priority: queue.Recheck})
	}
}

func refused(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) }
