// Package process is all that a controller needs of the process that runs it: the time, goroutines, work queues, watches
// and the clients of its own API server. Controllers get these from nowhere else, so that the simulation can run them on
// one goroutine, in an order that a seed picks.
package process

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Runtime decides when work runs. Code that uses it starts no goroutine or timer of its own, waits on no channel, and
// holds no lock across a request or an Await.
type Runtime interface {
	clock.PassiveClock
	// Go runs a task in the background, such as a call to a pod whose answer a later pass reads.
	Go(name string, task func())
	// AfterFunc runs a task after a delay, unless stop is called first.
	AfterFunc(delay time.Duration, task func()) (stop func())
	// Await returns nil once a condition on caches holds, and an error if it does not within the timeout.
	Await(ctx context.Context, timeout time.Duration, holds func() bool) error
	// Watch keeps a store current in the background, until ctx ends.
	Watch(ctx context.Context, w Watch)
	// NewQueue returns an empty queue, which lasts until ctx ends.
	NewQueue(ctx context.Context, name string) Queue
	// NewLightQueue is NewQueue for a queue that each member has. It costs nothing while it is empty, and its depth is its
	// only metric. The more light queues have work, the fewer workers each gets.
	NewLightQueue(ctx context.Context, name string) Queue
}

// Watch is a list and watch of one resource. The list comes in pages, whose objects a cache.TransformingStore may make smaller.
type Watch struct {
	Name    string
	Source  *cache.ListWatch
	Example runtime.Object
	Store   cache.ReflectorStore
}

// Pass handles one key, which was queued at some priority. After an error the key comes again, with backoff.
type Pass func(ctx context.Context, key any, priority int) error

// Queue holds each key at most once, at its highest priority and earliest time. No key is in two passes at once. Package
// queue gives it typed keys.
type Queue interface {
	// Add makes keys ready after a delay, which may be zero.
	Add(priority int, delay time.Duration, keys ...any)
	// Len is the number of keys that are ready.
	Len() int
	// Work has up to so many workers take the keys, from now on. The pass reports its own errors.
	Work(workers int, pass Pass)
}

// Manager is a Runtime with the caches and clients of the hub, or of the one cluster in standalone mode.
type Manager interface {
	Runtime

	// Client reads from the cache, and waits there for its own writes.
	Client() client.Client
	// Cache does not wait for our own writes, which suits the kinds that a controller only reads.
	Cache() client.Reader
	// Uncached is for kinds that are not worth watching.
	Uncached() client.Client
	Typed() kubernetes.Interface
	Dynamic() dynamic.Interface
	Metadata() metadata.Interface
	client.FieldIndexer

	// OnChange adds a handler to the cache of example's kind.
	OnChange(ctx context.Context, example client.Object, handler cache.ResourceEventHandler) error
	// CatchUp waits until the cache is as current as the API server about the object of this kind, namespace and name,
	// whether or not that exists. Without a name it is about all such objects.
	CatchUp(ctx context.Context, object client.Object) error

	// Leads is true once this process may write.
	Leads() bool
	// OnLead runs a task once this process leads. The task must return; an error ends the process.
	OnLead(task func(context.Context) error) error
	// Serve starts the workers of one of this Manager's queues once the process leads, and logs the errors of their passes.
	Serve(q Queue, workers int, pass func(ctx context.Context, key any) error) error
}
