package templates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/client-go/tools/cache"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// rediscovery is how often kinds are looked up again. No event announces a change to one without a CRD.
const rediscovery = 30 * time.Second

// ensure returns what is known of a kind, and starts to watch it if this is the first time that it is asked for.
func (s *Store) ensure(ctx context.Context, groupKind schema.GroupKind) (*watched, error) {
	s.mu.RLock()
	w := s.kinds[groupKind]
	s.mu.RUnlock()
	if w == nil {
		w = s.use(groupKind, nil)
	}
	if w == nil {
		found, err := s.lookUp(ctx, groupKind)
		if err != nil {
			return nil, fmt.Errorf("looking up %s: %w", groupKind, err)
		}
		w = s.use(groupKind, found)
		if w.err != nil {
			s.recheckKinds() // the CRD may have arrived during the look-up
		}
	}
	if w.err != nil {
		return nil, fmt.Errorf("%s: %w", groupKind, w.err)
	}
	return w, nil
}

// use returns the kind that is in use already, or else puts the warm one to use, or else found, which may be nil.
func (s *Store) use(groupKind schema.GroupKind, found *watched) *watched {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.kinds[groupKind]; w != nil {
		return w
	}
	if w := s.warm[groupKind]; w != nil {
		delete(s.warm, groupKind)
		s.kinds[groupKind] = w
		s.beginTakeover(groupKind, w)
		return w
	}
	if found != nil {
		s.kinds[groupKind] = found
		s.startWatch(groupKind, found)
	}
	return found
}

// lookUp fails only if there is no answer. A kind that cannot be used is an answer.
func (s *Store) lookUp(ctx context.Context, groupKind schema.GroupKind) (*watched, error) {
	ctx, cancel := context.WithTimeout(ctx, kindTimeout)
	defer cancel()
	if err := s.crds.WaitForSync(ctx, kindTimeout); err != nil {
		return nil, errors.New("listing CRDs: " + err.Error())
	}
	for _, kind := range s.crds.Snapshot() {
		if kind.Versions != nil && kind.GVK.GroupKind() == groupKind {
			return &watched{kind: *kind}, nil
		}
	}
	kind, err := DiscoverKind(ctx, s.discovery, groupKind)
	if err != nil && !errors.Is(err, model.ErrNotServed) && !errors.Is(err, model.ErrNotWatchable) {
		return nil, err
	}
	return &watched{kind: kind, err: err}, nil
}

// startWatch does nothing for a kind that cannot be used. The caller holds the lock.
func (s *Store) startWatch(groupKind schema.GroupKind, w *watched) {
	if w.err != nil {
		return
	}
	packer := packerFor(w.kind)
	w.objects = watch.New(watch.Options[packed]{
		Name:   groupKind.String(),
		Client: s.dynamic.Resource(w.kind.Resource),
		Convert: func(object *unstructured.Unstructured) *packed {
			return pack(packer, w.kind, object, w.objects.Get(cache.MetaObjectToName(object)))
		},
		OnChange: func(c watch.Change[packed]) {
			w.takeover.unlessPending(func() {
				s.publish(Change{Ref: refTo(groupKind, c.Name), Old: c.Old.object(), New: c.New.object(), Initial: c.Initial})
			})
		},
		OnState: func() {},
	})
	w.lifetime, w.stop = context.WithCancel(s.lifetime)
	w.objects.Start(w.lifetime, s.runtime)
}

func refTo(groupKind schema.GroupKind, name cache.ObjectName) model.Ref {
	return model.Ref{GroupKind: groupKind, Namespace: name.Namespace, Name: name.Name}
}

// eachObject visits the cached objects of a namespace, or of all, in the order of their names.
func (w *watched) eachObject(namespace string, visit func(cache.ObjectName, *unstructured.Unstructured)) {
	objects := w.objects.Snapshot()
	if namespace != metav1.NamespaceAll {
		maps.DeleteFunc(objects, func(name cache.ObjectName, _ *packed) bool { return name.Namespace != namespace })
	}
	byName := func(a, b cache.ObjectName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}
	for _, name := range slices.SortedFunc(maps.Keys(objects), byName) {
		visit(name, objects[name].object())
	}
}

func (s *Store) publish(change Change) {
	s.mu.RLock()
	subscribers := s.subscribers
	s.mu.RUnlock()
	for _, fn := range subscribers {
		fn(change)
	}
}

func (s *Store) onCRDChange(change watch.Change[model.Kind]) {
	if !change.Initial && !reflect.DeepEqual(change.Old, change.New) {
		s.recheckKinds()
	}
}

func (s *Store) recheckKinds() { s.lookUps.Push(queue.News, struct{}{}) }

// lookUpAgain keeps the answers current as APIs are installed, changed and removed.
func (s *Store) lookUpAgain(ctx context.Context, key struct{}, _ queue.Priority) error {
	s.mu.RLock()
	kinds := maps.Clone(s.kinds)
	maps.Copy(kinds, s.warm)
	s.mu.RUnlock()
	byName := func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) }
	for _, groupKind := range slices.SortedFunc(maps.Keys(kinds), byName) {
		old := kinds[groupKind]
		found, err := s.lookUp(ctx, groupKind)
		if err != nil {
			klog.FromContext(ctx).V(2).Info("Keeping what was known of a kind", "kind", groupKind, "err", err)
		} else if !errors.Is(found.err, old.err) || !reflect.DeepEqual(found.kind, old.kind) {
			s.replace(groupKind, old, found)
		}
	}
	s.lookUps.Wake(queue.Recheck, rediscovery, key)
	return nil
}

// replace follows a change in what the server says of a kind.
func (s *Store) replace(groupKind schema.GroupKind, old, found *watched) {
	s.mu.Lock()
	if s.warm[groupKind] == old {
		// Nobody has heard of it. The next Warm starts afresh.
		delete(s.warm, groupKind)
		s.mu.Unlock()
		old.stop()
		return
	}
	s.kinds[groupKind] = found
	s.startWatch(groupKind, found)
	subscribers := s.kindSubscribers
	s.mu.Unlock()

	if old.objects != nil {
		old.stop()
		// The old watch may have missed deletions that the new one will never mention.
		old.eachObject(metav1.NamespaceAll, func(name cache.ObjectName, object *unstructured.Unstructured) {
			s.publish(Change{Ref: refTo(groupKind, name), Old: object, Unwatched: true})
		})
	}
	for _, fn := range subscribers {
		fn()
	}
}
