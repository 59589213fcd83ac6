package queue

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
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
	// burstSize is the most unfinished keys that are no burst. So a few slow passes hold nothing back.
	burstSize = 8
	// afterBurst is how long those last keys, and the members' writes that follow from them, get before a deferred key is ready.
	afterBurst = 250 * time.Millisecond
	// longestDeferral is when a deferred key is ready at the latest, however long a burst lasts.
	longestDeferral = 10 * time.Second
)

// Stages counts the unfinished News of several queues, and knows the keys that are deferred until a burst of those ends. A key
// is deferred by a later time in its own queue, so no worker waits. The zero value is ready, and safe for concurrent use.
type Stages struct {
	mu         sync.Mutex
	unfinished [stageCount]int
	deferred   [stageCount]map[queuedKey]deferral
	// deferrals counts them, so that keys keep their order.
	deferrals uint64
}

type queuedKey struct {
	queue process.Queue
	key   any
}

type deferral struct {
	queuedKey
	priority Priority
	number   uint64
}

// JoinStages counts the queue's News for a stage. It must be called before the queue is used.
func (q *Queue[K]) JoinStages(stages *Stages, stage Stage) {
	q.stages, q.stage, q.waitingNews = stages, stage, map[K]bool{}
}

// PushAfterBurst is Push for a key that may wait. If the stages before the given one have a burst, the key is ready once
// that has ended. The queue must have joined Stages.
func (q *Queue[K]) PushAfterBurst(stage Stage, priority Priority, key K) {
	s := q.stages
	s.mu.Lock()
	defer s.mu.Unlock()
	q.countLocked(priority, key)
	if !s.hasBurstBefore(stage) {
		q.Wake(priority, 0, key)
		return
	}
	s.noteDeferred(stage, queuedKey{q.keys, key}, priority)
	q.Wake(priority, longestDeferral, key)
}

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
	for _, deferred := range q.stages.deferred {
		delete(deferred, queuedKey{q.keys, key})
	}
	if !q.waitingNews[key] {
		return func() {}
	}
	delete(q.waitingNews, key)
	return func() { q.stages.finish(q.stage) }
}

// finish counts one key as done, and wakes the deferred keys that now have no burst ahead of them.
func (s *Stages) finish(stage Stage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfinished[stage]--
	byNumber := func(a, b deferral) int { return cmp.Compare(a.number, b.number) }
	for later := stage + 1; later < stageCount && !s.hasBurstBefore(later); later++ {
		for _, d := range slices.SortedFunc(maps.Values(s.deferred[later]), byNumber) {
			d.queue.Add(int(d.priority), afterBurst, d.key)
		}
		s.deferred[later] = nil
	}
}

func (s *Stages) noteDeferred(stage Stage, key queuedKey, priority Priority) {
	if _, known := s.deferred[stage][key]; known {
		return // its queue keeps the higher priority
	}
	if s.deferred[stage] == nil {
		s.deferred[stage] = map[queuedKey]deferral{}
	}
	s.deferrals++
	s.deferred[stage][key] = deferral{queuedKey: key, priority: priority, number: s.deferrals}
}

func (s *Stages) hasBurstBefore(stage Stage) bool {
	count := 0
	for _, unfinished := range s.unfinished[:stage] {
		count += unfinished
	}
	return count > burstSize
}
