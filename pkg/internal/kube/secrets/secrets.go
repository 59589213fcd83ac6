// Package secrets follows the few Secrets that other objects refer to. It watches only the metadata of their namespaces, and
// keeps only versions of that, so no other Secret's data is in memory. A Secret is read when its version changes.
package secrets

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
)

// pollEvery is how often users are told to read again while their namespace cannot be watched.
const pollEvery = 10 * time.Second

// Store is safe for concurrent use.
type Store struct {
	lifetime context.Context
	runtime  process.Runtime
	metadata metadata.Interface
	live     client.Reader

	mu         sync.Mutex
	namespaces map[string]*namespace
	uses       map[user]client.ObjectKey
}

// namespace is one in which some Secret has a user.
type namespace struct {
	versions *watch.Cache[string]
	stop     context.CancelFunc
	secrets  map[string]*followed
	synced   bool
	// failed is the watch's latest error since the last poll, and failing is that of the period before.
	failed, failing error
}

type followed struct {
	users map[user]bool
	// last is nil until it has been read.
	last *corev1.Secret
}

type user struct {
	reader *Reader
	name   string
}

// NewStore watches until ctx ends. It sends nothing before the first Get.
func NewStore(ctx context.Context, runtime process.Runtime, metadata metadata.Interface, live client.Reader) *Store {
	return &Store{lifetime: ctx, runtime: runtime, metadata: metadata, live: live, namespaces: map[string]*namespace{}, uses: map[user]client.ObjectKey{}}
}

// Reader is one controller's side of a Store. Its users are the names of objects, each of which refers to one Secret.
type Reader struct {
	store   *Store
	changed func(user string)
}

// Reader calls changed, which must not block, when a user's Secret may have been changed, deleted or created.
func (s *Store) Reader(changed func(user string)) *Reader { return &Reader{store: s, changed: changed} }

// Get returns a Secret, which must not be modified, and follows it for this user in place of any other.
func (r *Reader) Get(ctx context.Context, name string, key client.ObjectKey) (*corev1.Secret, error) {
	s := r.store
	entry, current := s.follow(user{r, name}, key)
	if current != nil {
		return current, nil
	}
	secret := &corev1.Secret{}
	if err := s.live.Get(ctx, key, secret); err != nil {
		return nil, err
	}
	secret.ManagedFields = nil
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.last = secret
	return secret, nil
}

// Forget is for a user that is gone, or refers to no Secret.
func (r *Reader) Forget(name string) {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	r.store.forget(user{r, name})
}

// WatchError says why a user's Secret is being polled, or is nil.
func (r *Reader) WatchError(name string) error {
	s := r.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if key, follows := s.uses[user{r, name}]; follows {
		return s.namespaces[key.Namespace].failing
	}
	return nil
}

// follow also returns the Secret, if the watch vouches for what was last read.
func (s *Store) follow(u user, key client.ObjectKey) (*followed, *corev1.Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uses[u] != key {
		s.forget(u)
	}
	if key.Namespace == "" {
		return &followed{}, nil // that would be a watch of all namespaces, for a Secret that cannot exist
	}
	n := s.namespaces[key.Namespace]
	if n == nil {
		n = s.watch(key.Namespace)
		s.namespaces[key.Namespace] = n
	}
	entry := n.secrets[key.Name]
	if entry == nil {
		entry = &followed{users: map[user]bool{}}
		n.secrets[key.Name] = entry
	}
	entry.users[u], s.uses[u] = true, key

	version := n.versions.Get(cache.ObjectName(key))
	if _, err := n.versions.State(); err != nil || version == nil || entry.last == nil || entry.last.ResourceVersion != *version {
		return entry, nil
	}
	return entry, entry.last
}

// forget needs the lock held.
func (s *Store) forget(u user) {
	key, follows := s.uses[u]
	if !follows {
		return
	}
	delete(s.uses, u)
	n := s.namespaces[key.Namespace]
	delete(n.secrets[key.Name].users, u)
	if len(n.secrets[key.Name].users) == 0 {
		delete(n.secrets, key.Name)
	}
	if len(n.secrets) == 0 {
		n.stop()
		delete(s.namespaces, key.Namespace)
	}
}

func (s *Store) watch(name string) *namespace {
	ctx, stop := context.WithCancel(s.lifetime)
	n := &namespace{stop: stop, secrets: map[string]*followed{}}
	source := s.metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(name)
	n.versions = watch.New(watch.Options[string]{
		Name: "Secrets in " + name,
		Typed: &watch.Typed[string]{
			Example: &metav1.PartialObjectMetadata{}, Watch: source.Watch,
			List:    func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return source.List(ctx, o) },
			Convert: func(secret metav1.Object) *string { return new(secret.GetResourceVersion()) },
		},
		OnChange: func(change watch.Change[string]) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if entry := n.secrets[change.Name.Name]; entry != nil {
				entry.notify()
			}
		},
		OnState: func() { s.onState(n) },
	})
	n.versions.Start(ctx, s.runtime)
	s.runtime.AfterFunc(pollEvery, func() { s.poll(ctx, n) })
	return n
}

func (s *Store) onState(n *namespace) {
	synced, err := n.versions.State()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		n.failed = err
	}
	if synced && !n.synced {
		n.synced = true
		n.notify() // a Secret may have been deleted between its read and the list
	}
}

// poll stands in for a watch that does not work. At rest it tells nobody.
func (s *Store) poll(ctx context.Context, n *namespace) {
	if ctx.Err() != nil {
		return
	}
	synced, err := n.versions.State()
	s.mu.Lock()
	defer s.mu.Unlock()
	wasFailing := n.failing != nil
	n.failing, n.failed = n.failed, err
	if !synced || wasFailing || n.failing != nil {
		n.notify()
	}
	s.runtime.AfterFunc(pollEvery, func() { s.poll(ctx, n) })
}

func (n *namespace) notify() {
	for _, entry := range n.secrets {
		entry.notify()
	}
}

func (f *followed) notify() {
	for u := range f.users {
		u.reader.changed(u.name)
	}
}
