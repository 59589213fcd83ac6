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

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// rediscovery is how often kinds are looked up again. No event announces a change to one without a CRD.
const rediscovery = 30 * time.Second

// ensure is answer for a kind that is in use.
func (s *Store) ensure(ctx context.Context, groupKind schema.GroupKind) (*watched, error) {
	return s.answer(ctx, groupKind, false)
}

// answer returns what is known of a kind, and asks for it if this is the first time. ahead is true if it is only for later.
func (s *Store) answer(ctx context.Context, groupKind schema.GroupKind, ahead bool) (*watched, error) {
	s.mu.RLock()
	w := s.kinds[groupKind]
	s.mu.RUnlock()
	if w == nil {
		found, err := s.lookUp(ctx, groupKind)
		if err != nil {
			return nil, fmt.Errorf("looking up %s: %w", groupKind, err)
		}
		s.mu.Lock()
		if w = s.kinds[groupKind]; w == nil {
			if w = found; ahead {
				w.warmed = newWarmed()
			}
			s.install(groupKind, w)
		}
		s.mu.Unlock()
		if w.err != nil {
			s.recheckKinds() // the CRD may have arrived during the look-up
		}
	}
	if w.warmed != nil && !ahead {
		w.warmed.use()
	}
	if w.err != nil {
		return nil, fmt.Errorf("%s: %w", groupKind, w.err)
	}
	return w, nil
}

// lookUp fails only if there is no answer. A kind that cannot be used is an answer.
func (s *Store) lookUp(ctx context.Context, groupKind schema.GroupKind) (*watched, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.crds.WaitForSync(ctx, patience); err != nil {
		return nil, errors.New("listing CRDs: " + err.Error())
	}
	for _, kind := range s.crds.Snapshot() {
		if kind.Versions != nil && kind.GVK.GroupKind() == groupKind {
			return &watched{kind: *kind}, nil
		}
	}
	kind, err := discoverKind(ctx, s.discovery, groupKind)
	if err != nil && !errors.Is(err, model.ErrNotServed) && !errors.Is(err, model.ErrNotWatchable) {
		return nil, err
	}
	return &watched{kind: kind, err: err}, nil
}

// install records an answer and starts its watch. The caller holds the lock.
func (s *Store) install(groupKind schema.GroupKind, w *watched) {
	s.kinds[groupKind] = w
	if w.err != nil {
		return
	}
	w.objects = watch.New(watch.Options[packed]{
		Name:    groupKind.String(),
		Client:  s.dynamic.Resource(w.kind.Resource),
		Convert: pack,
		OnChange: func(c watch.Change[packed]) {
			if w.warmed != nil {
				w.warmed.announcing.RLock()
				defer w.warmed.announcing.RUnlock()
			}
			if !w.warmed.quiet() {
				s.publish(Change{Ref: model.Ref{GroupKind: groupKind, Namespace: c.Name.Namespace, Name: c.Name.Name}, Old: c.Old.object(), New: c.New.object(), Initial: c.Initial})
			}
		},
		OnState: func() {},
	})
	var ctx context.Context
	ctx, w.stop = context.WithCancel(s.lifetime)
	w.objects.Start(ctx, s.runtime)
	if w.warmed != nil {
		go s.catchUp(ctx, groupKind, w)
	}
}

// Trim takes from an object, which may be nil, what a Store does not keep.
func Trim(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object != nil {
		if object.GetKind() == "Service" && object.GetAPIVersion() == "v1" {
			dropAllocatedPorts(object)
		}
		object.SetManagedFields(nil)
	}
	return object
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

func (s *Store) replace(groupKind schema.GroupKind, old, found *watched) {
	s.mu.Lock()
	if old.warmed.unused() {
		found.warmed = old.warmed
	}
	s.install(groupKind, found)
	subscribers := s.kindSubscribers
	s.mu.Unlock()
	if old.objects != nil {
		old.stop()
	}
	if old.objects != nil && found.warmed == nil {
		// The old watch may have missed deletions that the new one will never mention.
		for name, object := range old.objects.Snapshot() {
			s.publish(Change{Ref: model.Ref{GroupKind: groupKind, Namespace: name.Namespace, Name: name.Name}, Old: object.object(), Unwatched: true})
		}
	}
	for _, fn := range subscribers {
		fn()
	}
}
