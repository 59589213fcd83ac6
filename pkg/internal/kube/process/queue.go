package process

import (
	"container/heap"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// fairQueue is controller-runtime's priority queue with another order: namespaces share the workers. See fairOrder. It is safe
// for concurrent use.
type fairQueue struct {
	backoff workqueue.TypedRateLimiter[any]

	mu sync.Mutex
	// hasWork is signalled when a key can be taken, and when the queue shuts down.
	hasWork *sync.Cond
	// queued has every key that waits for its time or for a worker.
	queued  map[any]*entry
	delayed delayedEntries
	// added counts the delays, so that keys with the same time keep their order.
	added uint64
	timer *time.Timer
	// ready keeps the metrics, and holds back a key that is in a pass. It calls order. Both are used only under mu.
	ready workqueue.TypedInterface[any]
	order *fairOrder
	// release adds a key to ready whose time has come.
	release func(key any)
	// workers is nil unless workOnDemand was called.
	workers *workers
}

var _ priorityqueue.PriorityQueue[any] = (*fairQueue)(nil)

type entry struct {
	key      any
	priority int
	// due is zero once the key is ready. Until then, index is its place among the delayedEntries.
	due    time.Time
	number uint64
	index  int
}

// newFairQueue takes the name for its metrics. Without one it has none, and none of the two goroutines that they need.
func newFairQueue(name string) *fairQueue {
	q := &fairQueue{backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[any](FirstBackoff, LongestBackoff), queued: map[any]*entry{}}
	q.hasWork = sync.NewCond(&q.mu)
	q.order = newFairOrder(func(key any) int { return q.queued[key].priority })
	q.ready = workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[any]{Name: name, Queue: q.order})
	q.release = q.ready.Add
	if name != "" {
		delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[any]{Name: name, Queue: q.ready})
		q.ready = delaying
		q.release = func(key any) { delaying.AddAfter(key, 0) } // unlike Add, this counts in workqueue_retries_total
	}
	q.timer = time.AfterFunc(LongestBackoff, q.releaseDue)
	q.timer.Stop()
	return q
}

func (q *fairQueue) AddWithOpts(options priorityqueue.AddOpts, keys ...any) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ready.ShuttingDown() {
		return
	}
	for _, key := range keys {
		delay := options.After
		if options.RateLimited {
			if backoff := q.backoff.When(key); delay == 0 || backoff < delay {
				delay = backoff
			}
		}
		q.add(key, ptr.Deref(options.Priority, 0), delay)
	}
}

func (q *fairQueue) add(key any, priority int, delay time.Duration) {
	e, known := q.queued[key]
	if !known {
		e = &entry{key: key, priority: priority}
		q.queued[key] = e
	}
	e.priority = max(e.priority, priority)
	isDelayed := !e.due.IsZero()
	if delay <= 0 || known && !isDelayed {
		if isDelayed {
			heap.Remove(&q.delayed, e.index)
			e.due = time.Time{}
		}
		q.ready.Add(key)
		q.signal()
		return
	}

	due := time.Now().Add(delay)
	if isDelayed && !due.Before(e.due) {
		return
	}
	q.added++
	e.due, e.number = due, q.added
	if isDelayed {
		heap.Fix(&q.delayed, e.index)
	} else {
		heap.Push(&q.delayed, e)
	}
	if e.index == 0 {
		q.timer.Reset(delay)
	}
}

// releaseDue makes the keys ready whose time has come, and sets the timer for the next.
func (q *fairQueue) releaseDue() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.delayed) > 0 && !q.ready.ShuttingDown() {
		if left := time.Until(q.delayed[0].due); left > 0 {
			q.timer.Reset(left)
			return
		}
		e := heap.Pop(&q.delayed).(*entry)
		e.due = time.Time{}
		q.release(e.key)
		q.signal()
	}
}

func (q *fairQueue) GetWithPriority() (key any, priority int, shutDown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.ready.Len() == 0 && !q.ready.ShuttingDown() {
		q.hasWork.Wait()
	}
	if q.ready.ShuttingDown() {
		return nil, 0, true
	}
	key, priority = q.take()
	return key, priority, false
}

// take needs the lock held, and a key that is ready.
func (q *fairQueue) take() (key any, priority int) {
	key, _ = q.ready.Get()
	priority = q.queued[key].priority
	delete(q.queued, key)
	return key, priority
}

func (q *fairQueue) Done(key any) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.endPass(key)
	if q.queued[key] != nil {
		q.signal()
	}
}

// endPass needs the lock held.
func (q *fairQueue) endPass(key any) {
	q.order.endPass(key)
	q.ready.Done(key)
	if q.ready.ShuttingDown() {
		q.dropReady()
	}
}

// Len counts the keys that are ready, also those that wait for their own pass to end.
func (q *fairQueue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.queued) - len(q.delayed)
}

// ShutDown may be called both by the queue's context and by the controller that serves it.
func (q *fairQueue) ShutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.timer.Stop()
	q.ready.ShutDown()
	q.dropReady()
	q.hasWork.Broadcast()
}

// dropReady takes the keys that will get no pass out of workqueue_depth. That outlives the queue: it would show the backlog
// for ever, and add it to that of the next queue of the same name.
func (q *fairQueue) dropReady() {
	for q.ready.Len() > 0 {
		key, _ := q.ready.Get()
		delete(q.queued, key)
		q.order.endPass(key)
		q.ready.Done(key)
	}
}

func (q *fairQueue) Get() (key any, shutDown bool) {
	key, _, shutDown = q.GetWithPriority()
	return key, shutDown
}

func (q *fairQueue) Add(key any) { q.AddWithOpts(priorityqueue.AddOpts{}, key) }

func (q *fairQueue) AddAfter(key any, delay time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: delay}, key)
}

func (q *fairQueue) AddRateLimited(key any) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, key)
}

func (q *fairQueue) Forget(key any)          { q.backoff.Forget(key) }
func (q *fairQueue) NumRequeues(key any) int { return q.backoff.NumRequeues(key) }
func (q *fairQueue) ShutDownWithDrain()      { q.ShutDown() }
func (q *fairQueue) ShuttingDown() bool      { return q.ready.ShuttingDown() }

// delayedEntries is a heap with the earliest first.
type delayedEntries []*entry

func (d delayedEntries) Len() int { return len(d) }

func (d delayedEntries) Less(i, j int) bool {
	return d[i].due.Before(d[j].due) || d[i].due.Equal(d[j].due) && d[i].number < d[j].number
}

func (d delayedEntries) Swap(i, j int) {
	d[i], d[j] = d[j], d[i]
	d[i].index, d[j].index = i, j
}

func (d *delayedEntries) Push(e any) {
	e.(*entry).index = len(*d)
	*d = append(*d, e.(*entry))
}

func (d *delayedEntries) Pop() any {
	last := len(*d) - 1
	e := (*d)[last]
	(*d)[last] = nil
	*d = (*d)[:last]
	return e
}
