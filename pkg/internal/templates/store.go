// Package templates caches the users' objects on the hub, of any kind. A kind is watched from the first
// time that something asks for it, so memory follows what policies, bindings and rules name.
package templates

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/watch"
)

const (
	// FieldManager owns the fields that Tideway writes, on the hub and in members.
	FieldManager = "tideway"

	// patience bounds a wait for discovery or a first list, so that a broken kind holds up no worker.
	patience = 5 * time.Second
)

// Store is safe for concurrent use. The objects that it returns are shared and must not be modified.
// They lack managedFields.
type Store struct {
	lifetime  context.Context
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery rest.Interface
	crds      *watch.Cache[Kind]
	// crdChanged holds a token while a change to the CRDs has not been acted on.
	crdChanged chan struct{}

	mu              sync.RWMutex
	kinds           map[schema.GroupKind]*watched
	subscribers     []func(Change)
	kindSubscribers []func()
}

// watched is the answer for one kind: an error, or the kind and its running cache.
type watched struct {
	err     error
	kind    Kind
	objects *watch.Cache[packed]
	stop    context.CancelFunc
	// warmed is nil for a kind that was asked for from the first.
	warmed *warmed
}

// NewStore returns a Store whose watches run until ctx ends.
func NewStore(ctx context.Context, config *rest.Config, httpClient *http.Client) (*Store, error) {
	dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	s := &Store{
		lifetime:   ctx,
		dynamic:    dynamicClient,
		metadata:   metadataClient,
		discovery:  discoveryClient.RESTClient(),
		crdChanged: make(chan struct{}, 1),
		kinds:      map[schema.GroupKind]*watched{},
	}
	s.crds = watch.New(watch.Options[Kind]{
		Name:     "customresourcedefinitions",
		Client:   dynamicClient.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")),
		Convert:  kindFromCRD,
		OnChange: s.onCRDChange,
		OnState:  func() {},
	})
	go s.crds.Run(ctx)
	go s.followKinds(ctx)
	return s, nil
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
func (s *Store) Kind(ctx context.Context, groupKind schema.GroupKind) (Kind, error) {
	w, err := s.ensure(ctx, groupKind)
	if err != nil {
		return Kind{}, err
	}
	return w.kind, nil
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
func (s *Store) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	w, err := s.synced(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	return w.objects.Get(ref.ObjectName()).object(), nil
}

// List returns the cached objects of a kind in one namespace, or in all if namespace is empty.
func (s *Store) List(ctx context.Context, groupKind schema.GroupKind, namespace string) ([]*unstructured.Unstructured, error) {
	w, err := s.synced(ctx, groupKind)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for name, object := range w.objects.Snapshot() {
		if namespace == "" || name.Namespace == namespace {
			objects = append(objects, object.object())
		}
	}
	return objects, nil
}

// Client returns a client that bypasses the cache, for the objects of ref's kind in ref's namespace.
func (s *Store) Client(ctx context.Context, ref Ref) (dynamic.ResourceInterface, error) {
	w, err := s.ensure(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	return s.dynamic.Resource(w.kind.Resource).Namespace(ref.Namespace), nil
}

// Patch sends a JSON merge patch and returns the server's answer. A resourceVersion or uid in the
// patch's metadata is a precondition.
func (s *Store) Patch(ctx context.Context, ref Ref, mergePatch []byte, subresource ...string) (*unstructured.Unstructured, error) {
	w, err := s.ensure(ctx, ref.GroupKind)
	if err != nil {
		return nil, err
	}
	written, err := s.dynamic.Resource(w.kind.Resource).Namespace(ref.Namespace).
		Patch(ctx, ref.Name, types.MergePatchType, mergePatch, metav1.PatchOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationIgnore}, subresource...)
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
	if synced, _ := w.objects.State(); synced && !w.warmed.quiet() {
		return w, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = w.objects.WaitForSync(ctx); err == nil {
		err = w.warmed.await(ctx)
	}
	if err != nil {
		// Not wrapped: a 404 here is no statement about any object.
		return nil, errors.New("listing " + groupKind.String() + " on the hub: " + err.Error())
	}
	return w, nil
}
