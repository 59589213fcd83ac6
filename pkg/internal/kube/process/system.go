package process

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// The delay before a key whose pass has failed comes again doubles from FirstBackoff up to LongestBackoff.
const (
	FirstBackoff   = 20 * time.Millisecond
	LongestBackoff = 30 * time.Second
)

// awaitInterval is how often Await looks at its condition.
const awaitInterval = 5 * time.Millisecond

// System is the Runtime of a real process: the wall clock and goroutines.
type System struct{ clock.RealClock }

// Go implements Runtime.
func (System) Go(_ string, task func()) { go task() }

// AfterFunc implements Runtime.
func (System) AfterFunc(delay time.Duration, task func()) (stop func()) {
	timer := time.AfterFunc(delay, task)
	return func() { timer.Stop() }
}

// Await implements Runtime.
func (System) Await(ctx context.Context, timeout time.Duration, holds func() bool) error {
	if holds() {
		return nil
	}
	return wait.PollUntilContextTimeout(ctx, awaitInterval, timeout, false, func(context.Context) (bool, error) { return holds(), nil })
}

// Watch implements Runtime.
func (System) Watch(ctx context.Context, w Watch) { go (&listWatch{Watch: w}).run(ctx) }

// NewQueue implements Runtime. The queue's metrics carry its name.
func (System) NewQueue(ctx context.Context, name string) Queue {
	q := &systemQueue{name: name, lifetime: ctx, keys: newFairQueue(name), busyQueues: &atomic.Int32{}}
	context.AfterFunc(ctx, q.keys.ShutDown)
	return q
}

// NewLightQueue implements Runtime.
func (System) NewLightQueue(ctx context.Context, name string) Queue {
	q := &systemQueue{name: name, lifetime: ctx, keys: newFairQueue(""), busyQueues: &lightQueues().busy}
	lightQueues().add(q.keys, name)
	context.AfterFunc(ctx, func() {
		q.keys.ShutDown()
		lightQueues().remove(q.keys)
	})
	return q
}

type systemQueue struct {
	name     string
	lifetime context.Context
	keys     *fairQueue
	// busyQueues is for its workers.
	busyQueues *atomic.Int32
}

func (q *systemQueue) Add(priority int, delay time.Duration, keys ...any) {
	q.keys.AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: delay}, keys...)
}

func (q *systemQueue) Len() int { return q.keys.Len() }

func (q *systemQueue) Work(most int, pass Pass) {
	passWithBackoff := func(key any, priority int) {
		if err := pass(q.lifetime, key, priority); err != nil {
			q.keys.AddWithOpts(priorityqueue.AddOpts{RateLimited: true, Priority: &priority}, key)
		} else {
			q.keys.Forget(key)
		}
	}
	q.keys.workOnDemand(&workers{pass: passWithBackoff, most: most, busyQueues: q.busyQueues})
}
