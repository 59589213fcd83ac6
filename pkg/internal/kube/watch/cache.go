// Package watch caches one resource of one API server, for kinds that are only known at run time.
//
// It differs from an informer in two ways. It stores what the caller makes of each object, so that
// memory follows what is needed and not what was sent. And it takes in the answers to the caller's
// own writes, so that a pass never repeats a write because the watch is still on its way.
package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

// Options configures a Cache. The callbacks run without locks held, possibly at the same time, and
// must not block.
type Options[T any] struct {
	// Name identifies the watch in logs.
	Name          string
	Client        dynamic.ResourceInterface
	LabelSelector string
	FieldSelector string
	// Convert makes the stored value. It may keep or modify its argument.
	Convert func(*unstructured.Unstructured) *T
	// Typed, if it is set, is watched in place of Client.
	Typed *Typed[T]
	// OnChange hears of every change to the cache.
	OnChange func(Change[T])
	// OnState is called when the cache first fills, and when Err changes.
	OnState func()
}

// Typed is a source of objects that have a Go type. Those travel as protobuf, which costs both ends far less.
type Typed[T any] struct {
	Example runtime.Object
	List    cache.ListWithContextFunc
	Watch   cache.WatchFuncWithContext
	Convert func(metav1.Object) *T
}

// Change is one object's change. Old is nil for an addition, and New for a deletion.
type Change[T any] struct {
	Name     cache.ObjectName
	Old, New *T
	// Initial marks the objects that were there before the watch began.
	Initial bool
}

// Cache holds a value for each watched object. Values are shared and must not be modified. It is safe
// for concurrent use.
type Cache[T any] struct {
	options Options[T]
	source  Typed[T]
	runtime process.Runtime

	mu      sync.RWMutex
	entries map[cache.ObjectName]entry[T] // only our own writes, until it is filled
	filled  bool
	seen    string // how far the watch has come
	err     error
}

// New returns an empty cache, which Start fills.
func New[T any](options Options[T]) *Cache[T] {
	c := &Cache[T]{options: options, entries: map[cache.ObjectName]entry[T]{}}
	if options.Typed != nil {
		c.source = *options.Typed
	} else {
		c.source = Typed[T]{
			Example: &unstructured.Unstructured{}, Watch: options.Client.Watch,
			List: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
				return options.Client.List(ctx, o)
			},
		}
	}
	return c
}

// Start keeps the cache current in the background, until ctx ends.
func (c *Cache[T]) Start(ctx context.Context, runtime process.Runtime) {
	c.runtime = runtime
	runtime.Watch(ctx, process.Watch{
		Name: c.options.Name, Example: c.source.Example, Store: store[T]{c},
		Source: &cache.ListWatch{ListWithContextFunc: c.list, WatchFuncWithContext: c.watch},
	})
}

func (c *Cache[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	options.LabelSelector, options.FieldSelector = c.options.LabelSelector, c.options.FieldSelector
	list, err := c.source.List(ctx, options)
	if err != nil && !stopped(ctx) {
		c.setErr(err)
	}
	return list, err
}

func (c *Cache[T]) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.LabelSelector, options.FieldSelector = c.options.LabelSelector, c.options.FieldSelector
	stream, err := c.source.Watch(ctx, options)
	if !stopped(ctx) {
		c.setErr(err)
	}
	return stream, err
}

// stopped is false for a request that has only run out of time.
func stopped(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

func (c *Cache[T]) setErr(err error) {
	c.mu.Lock()
	changed := errorText(c.err) != errorText(err)
	c.err = err
	c.mu.Unlock()
	if changed {
		c.options.OnState()
	}
}

// State says whether the cache has ever been filled, and why it is not being kept current, if it is not.
func (c *Cache[T]) State() (synced bool, err error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.filled, c.err
}

// WaitForSync returns nil once the cache has been filled, or the reason why the last attempt failed.
func (c *Cache[T]) WaitForSync(ctx context.Context, timeout time.Duration) error {
	_ = c.runtime.Await(ctx, timeout, func() bool { // the state says how it ended
		synced, err := c.State()
		return synced || err != nil
	})
	switch synced, err := c.State(); {
	case synced:
		return nil
	case err != nil:
		return err
	default:
		return errStillListing
	}
}

// Seen implements barrier.Cache.
func (c *Cache[T]) Seen() string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.filled && c.seen == "" {
		return "unknown" // an aggregated API may have no versions
	}
	return c.seen
}

// Versions implements barrier.Cache.
func (c *Cache[T]) Versions(scope cache.ObjectName) barrier.Versions {
	c.mu.RLock()
	defer c.mu.RUnlock()
	versions := barrier.Versions{}
	if scope.Name != "" {
		if e, found := c.entries[scope]; found {
			versions[scope] = e.version
		}
		return versions
	}
	for name, e := range c.entries {
		if scope.Namespace == "" || name.Namespace == scope.Namespace {
			versions[name] = e.version
		}
	}
	return versions
}

// Get returns the value for name, or nil.
func (c *Cache[T]) Get(name cache.ObjectName) *T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[name].value
}

// Snapshot returns every value by its object's name.
func (c *Cache[T]) Snapshot() map[cache.ObjectName]*T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	values := make(map[cache.ObjectName]*T, len(c.entries))
	for name, e := range c.entries {
		values[name] = e.value
	}
	return values
}

// Observe takes in the server's answer to a write, unless the watch has already come further, and
// returns its value. The object must match the cache's selectors.
func (c *Cache[T]) Observe(object metav1.Object) *T {
	written := c.convert(object)
	c.mu.Lock()
	old, had := c.entries[written.name]
	ahead := (!c.filled || newer(written.version, c.seen)) && (!had || newer(written.version, old.version))
	if ahead {
		c.entries[written.name] = written.entry
	}
	c.mu.Unlock()
	if ahead {
		c.options.OnChange(Change[T]{Name: written.name, Old: old.value, New: written.value})
	}
	return written.value
}

// newer is false for versions that cannot be compared, so that the watch alone feeds the cache of an
// aggregated API that has versions of its own.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
