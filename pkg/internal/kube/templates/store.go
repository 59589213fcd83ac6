// Package templates caches the users' objects on the hub, of any kind. A kind is watched from the first
// time that something asks for it, so memory follows what policies, bindings and rules name.
package templates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// kindTimeout bounds a wait for discovery or for a cache, so that a broken kind holds up no worker.
const kindTimeout = 5 * time.Second

// Store is safe for concurrent use. The objects that it returns are shared and must not be modified.
// They have a defaulted.Note in place of their managedFields.
type Store struct {
	lifetime  context.Context
	runtime   process.Runtime
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery rest.Interface
	crds      *watch.Cache[model.Kind]
	// lookUps has one key, which asks for all kinds to be looked up again.
	lookUps *queue.Queue[struct{}]

	mu sync.RWMutex
	// kinds have been asked for. warm have only been filled for later, and move to kinds when they are asked for.
	kinds, warm     map[schema.GroupKind]*watched
	subscribers     []func(Change)
	kindSubscribers []func()
}

// watched is the answer for one kind: an error, or the kind and its running cache.
type watched struct {
	err     error
	kind    model.Kind
	objects *watch.Cache[packed]
	// lifetime is that of the watch, and stop ends it.
	lifetime context.Context
	stop     context.CancelFunc
	// takeover is nil unless Warm started the watch.
	takeover *takeover
}

// Server is the part of a process.Manager that a Store needs.
type Server interface {
	process.Runtime
	Typed() kubernetes.Interface
	Dynamic() dynamic.Interface
	Metadata() metadata.Interface
}

// NewStore returns a Store whose watches run until ctx ends.
func NewStore(ctx context.Context, server Server) *Store {
	s := &Store{
		lifetime:  ctx,
		runtime:   server,
		dynamic:   server.Dynamic(),
		metadata:  server.Metadata(),
		discovery: server.Typed().Discovery().RESTClient(),
		lookUps:   queue.New[struct{}](ctx, server, "kinds"),
		kinds:     map[schema.GroupKind]*watched{},
		warm:      map[schema.GroupKind]*watched{},
	}
	s.crds = watch.New(watch.Options[model.Kind]{
		Name:     "customresourcedefinitions",
		Client:   s.dynamic.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")),
		Convert:  kindFromCRD,
		OnChange: s.onCRDChange,
		OnState:  func() {},
	})
	s.crds.Start(ctx, server)
	s.lookUps.Wake(queue.Recheck, rediscovery, struct{}{})
	s.lookUps.Work(1, s.lookUpAgain)
	return s
}

// Subscribe calls fn for every later change to an object of a watched kind, our own writes included.
// fn must not block.
func (s *Store) Subscribe(fn func(Change)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, fn)
}

// SubscribeKinds calls fn whenever Kind's answer changes for a kind that was asked for before. fn must
// not block.
func (s *Store) SubscribeKinds(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kindSubscribers = append(s.kindSubscribers, fn)
}

// Kind describes a kind and starts watching it. ErrNotServed and ErrNotWatchable stand until the
// SubscribeKinds callbacks are called; any other error is worth a retry.
func (s *Store) Kind(ctx context.Context, groupKind schema.GroupKind) (model.Kind, error) {
	w, err := s.ensure(ctx, groupKind)
	if err != nil {
		return model.Kind{}, err
	}
	return w.kind, nil
}

// Peek is Kind, but starts no watch.
func (s *Store) Peek(ctx context.Context, groupKind schema.GroupKind) (model.Kind, error) {
	w, err := s.lookUp(ctx, groupKind)
	if err != nil {
		return model.Kind{}, err
	}
	return w.kind, w.err
}

// KindsWithACount returns those that have a ReplicasPath, in order.
func (s *Store) KindsWithACount(ctx context.Context) ([]schema.GroupKind, error) {
	if err := s.crds.WaitForSync(ctx, kindTimeout); err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	kinds := slices.Clone(builtinScalable)
	for _, kind := range s.crds.Snapshot() {
		if kind.Namespaced && kind.ReplicasPath != nil {
			kinds = append(kinds, kind.GVK.GroupKind())
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return kinds, nil
}

// Defines says whether a CRD defines a kind, served or not. It may be asked once Kind has answered.
func (s *Store) Defines(groupKind schema.GroupKind) bool {
	for _, kind := range s.crds.Snapshot() {
		if kind.GVK.GroupKind() == groupKind {
			return true
		}
	}
	return false
}

// Get returns the cached object, or nil if there is none. It reflects the writes made through Patch.
// Its errors are those of Kind, or say why the kind's cache could not be filled.
func (s *Store) Get(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	w, err := s.synced(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	return w.objects.Get(ref.ObjectName()).object(), nil
}

// CatchUp waits until Get is as current as the API server about an object, whether or not that exists.
func (s *Store) CatchUp(ctx context.Context, ref model.Ref) error {
	w, err := s.synced(ctx, ref.GroupKind)
	if err != nil {
		return err
	}
	if w.kind.Namespaced != (ref.Namespace != "") {
		return nil // there can be no such object
	}
	return barrier.Wait(ctx, s.runtime, barrier.Target{Name: ref.String(), Server: s.metadata.Resource(w.kind.Resource), Cache: w.objects, Scope: ref.ObjectName()})
}

// List returns the cached objects of a kind in one namespace, or in all if namespace is empty. They are sorted by name.
func (s *Store) List(ctx context.Context, groupKind schema.GroupKind, namespace string) ([]*unstructured.Unstructured, error) {
	w, err := s.synced(ctx, groupKind)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	w.eachObject(namespace, func(_ cache.ObjectName, object *unstructured.Unstructured) { objects = append(objects, object) })
	return objects, nil
}

// Client returns a client that bypasses the cache, for the objects of ref's kind in ref's namespace.
func (s *Store) Client(ctx context.Context, ref model.Ref) (dynamic.ResourceInterface, error) {
	w, err := s.ensure(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	return s.dynamic.Resource(w.kind.Resource).Namespace(ref.Namespace), nil
}

// Patch sends a JSON merge patch and returns the server's answer. A resourceVersion or uid in the
// patch's metadata is a precondition.
func (s *Store) Patch(ctx context.Context, ref model.Ref, mergePatch []byte, subresource ...string) (*unstructured.Unstructured, error) {
	w, err := s.ensure(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	objects := s.dynamic.Resource(w.kind.Resource).Namespace(ref.Namespace)
	options := metav1.PatchOptions{FieldManager: model.FieldManager, FieldValidation: metav1.FieldValidationIgnore}
	written, err := objects.Patch(ctx, ref.Name, patchTypeFor(ref.GroupKind, mergePatch), mergePatch, options, subresource...)
	if err != nil {
		return nil, fmt.Errorf("patching %s: %w", ref, err)
	}
	if written.GroupVersionKind() != w.kind.GVK {
		return written, nil // the answer of /scale is not the object
	}
	return w.objects.Observe(written).object(), nil
}

func (s *Store) synced(ctx context.Context, groupKind schema.GroupKind) (*watched, error) {
	w, err := s.ensure(ctx, groupKind)
	if err != nil {
		return nil, err
	}
	if synced, _ := w.objects.State(); synced && !w.takeover.pending() {
		return w, nil
	}
	err = w.objects.WaitForSync(ctx, kindTimeout)
	if err == nil && w.takeover.pending() {
		err = w.takeover.await(ctx, s.runtime)
	}
	if err != nil {
		// Not wrapped: a 404 here is no statement about any object.
		return nil, errors.New("listing " + groupKind.String() + " on the hub: " + err.Error())
	}
	return w, nil
}
