package process

import "sync/atomic"

const (
	// sharedWorkers are divided evenly among the light queues that have work, and each gets at least fewestWorkers. More
	// requests under way would take memory, and make a burst no shorter. A slow member keeps no more than its part.
	sharedWorkers = 512
	fewestWorkers = 2
)

// workers are the goroutines of a fairQueue that has them only while it has work. The queue's lock guards them.
type workers struct {
	pass func(key any, priority int)
	most int
	// busyQueues counts those that share their workers with this one, and have some running.
	busyQueues *atomic.Int32
	// running have been started, and starting are those of them that have yet to look for a key.
	running, starting int
}

func (w *workers) limit() int {
	share := sharedWorkers / max(int(w.busyQueues.Load()), 1)
	return min(w.most, max(share, fewestWorkers))
}

// workOnDemand has goroutines take the keys, in place of callers of Get.
func (q *fairQueue) workOnDemand(w *workers) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers = w
	q.signal()
}

// signal follows each key that becomes ready. It needs the lock held.
func (q *fairQueue) signal() {
	w := q.workers
	if w == nil {
		q.hasWork.Signal()
		return
	}
	for w.running < w.limit() && w.starting < q.ready.Len() {
		if w.running == 0 {
			w.busyQueues.Add(1)
		}
		w.running++
		w.starting++
		go q.work(w)
	}
}

// work ends when no key is ready, or the queue has more workers than its share.
func (q *fairQueue) work(w *workers) {
	q.mu.Lock()
	w.starting--
	for q.ready.Len() > 0 && !q.ready.ShuttingDown() && w.running <= w.limit() {
		key, priority := q.take()
		q.signal() // the share may have grown
		q.mu.Unlock()
		w.pass(key, priority)
		q.mu.Lock()
		q.endPass(key)
	}
	w.running--
	if w.running == 0 {
		w.busyQueues.Add(-1)
	}
	q.mu.Unlock()
}
