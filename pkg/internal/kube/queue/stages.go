package queue

import (
	"sync"
	"time"
)

// Stage is a priority that holds across queues. Their passes write to one API server, and in a burst they all wait for it.
type Stage int

// In a burst, changes are written first, then the statuses that users wait for, and then the rest.
const (
	Changes Stage = iota
	Statuses
	Bookkeeping
	stageCount
)

const (
	// burstSize is the most unfinished keys that hold no other key back. So a few slow passes delay nothing.
	burstSize = 8
	// longestDeferral is when a deferred key is ready at the latest, however long a burst lasts.
	longestDeferral = 10 * time.Second
)

// Stages counts the unfinished News of several queues, and keeps the keys that are deferred until that is done. A key is
// deferred by a later time in its own queue, so no worker waits. The zero value is ready, and safe for concurrent use.
type Stages struct {
	mu         sync.Mutex
	unfinished [stageCount]int
	// deferred has, for each stage, the keys in the order of their arrival.
	deferred   [stageCount][]deferredKey
	isDeferred map[deferredKey]bool
}

// deferredKey is a key with all that is needed to make it ready.
type deferredKey struct {
	queue    readier
	stage    Stage
	priority Priority
	key      any
}

// readier is a Queue of any type of key.
type readier interface{ ready(Priority, any) }

// JoinStages counts the queue's News for a stage. It must be called before the queue is used.
func (q *Queue[K]) JoinStages(stages *Stages, stage Stage) {
	q.stages, q.stage, q.waitingNews = stages, stage, map[K]bool{}
}

// PushAfterBurst is Push for a key that may wait. If the stages before the given one have a burst, the key is ready once
// they have finished it. The queue must have joined Stages.
func (q *Queue[K]) PushAfterBurst(stage Stage, priority Priority, key K) {
	s := q.stages
	s.mu.Lock()
	inBurst := s.unfinishedBefore(stage) > burstSize
	if inBurst {
		s.add(deferredKey{queue: q, stage: stage, priority: priority, key: key})
		q.countLocked(priority, key)
		q.Wake(priority, longestDeferral, key) // under the lock, so that it precedes the key's release
	}
	s.mu.Unlock()
	if !inBurst {
		q.Push(priority, key)
	}
}

func (q *Queue[K]) ready(priority Priority, key any) { q.Push(priority, key.(K)) }

// count notes keys that are about to be queued.
func (q *Queue[K]) count(priority Priority, keys []K) {
	if q.stages == nil {
		return
	}
	q.stages.mu.Lock()
	defer q.stages.mu.Unlock()
	for _, key := range keys {
		q.countLocked(priority, key)
	}
}

func (q *Queue[K]) countLocked(priority Priority, key K) {
	if priority == News && !q.waitingNews[key] {
		q.waitingNews[key] = true
		q.stages.unfinished[q.stage]++
	}
}

// beginPass returns what must be called when the pass ends, however it ends.
func (q *Queue[K]) beginPass(key K) (end func()) {
	if q.stages == nil {
		return func() {}
	}
	q.stages.mu.Lock()
	defer q.stages.mu.Unlock()
	if !q.waitingNews[key] {
		return func() {}
	}
	delete(q.waitingNews, key)
	return func() {
		for _, released := range q.stages.finish(q.stage) {
			released.queue.ready(released.priority, released.key)
		}
	}
}

// finish counts one key as done, and returns the deferred keys that now have nothing ahead of them.
func (s *Stages) finish(stage Stage) (released []deferredKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfinished[stage]--
	for later := stage + 1; later < stageCount && s.unfinishedBefore(later) == 0; later++ {
		released = append(released, s.deferred[later]...)
		s.deferred[later] = nil
	}
	for _, key := range released {
		delete(s.isDeferred, key)
	}
	return released
}

func (s *Stages) add(key deferredKey) {
	if s.isDeferred[key] {
		return
	}
	if s.isDeferred == nil {
		s.isDeferred = map[deferredKey]bool{}
	}
	s.isDeferred[key] = true
	s.deferred[key.stage] = append(s.deferred[key.stage], key)
}

func (s *Stages) unfinishedBefore(stage Stage) (count int) {
	for _, unfinished := range s.unfinished[:stage] {
		count += unfinished
	}
	return count
}
