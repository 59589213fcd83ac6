package process

// workers are the goroutines of a fairQueue that has them only while it has work. The queue's lock guards them.
type workers struct {
	pass  func(key any, priority int)
	limit int
	// running have been started, and starting are those of them that have yet to look for a key.
	running, starting int
}

// workOnDemand has up to limit goroutines take the keys, in place of callers of Get.
func (q *fairQueue) workOnDemand(limit int, pass func(key any, priority int)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers = &workers{pass: pass, limit: limit}
	q.signal()
}

// signal follows each key that becomes ready. It needs the lock held.
func (q *fairQueue) signal() {
	w := q.workers
	if w == nil {
		q.hasWork.Signal()
		return
	}
	for w.running < w.limit && w.starting < q.ready.Len() {
		w.running++
		w.starting++
		go q.work(w)
	}
}

// work ends when no key is ready.
func (q *fairQueue) work(w *workers) {
	q.mu.Lock()
	w.starting--
	for q.ready.Len() > 0 && !q.ready.ShuttingDown() {
		key, priority := q.take()
		q.mu.Unlock()
		w.pass(key, priority)
		q.mu.Lock()
		q.endPass(key)
	}
	w.running--
	q.mu.Unlock()
}
