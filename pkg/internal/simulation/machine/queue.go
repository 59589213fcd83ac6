package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

// queue implements process.Queue. Every ready key is a step, whatever its priority: with several workers, any of them may
// be the first to reach the API server.
type queue struct {
	process  *Process
	label    string
	lifetime context.Context

	// keys has every key that was ever added, and items those that are queued, sorted by their text.
	keys  map[any]*item
	items []*item

	pass process.Pass
	// idleWorkers is zero until the queue is worked on.
	idleWorkers int
	// dropsTerminal is set for a Manager's queue, in which a reconcile.TerminalError gets no retry.
	dropsTerminal bool
}

// item is what a queue knows about one key.
type item struct {
	queue *queue
	key   any
	text  string

	queued   bool
	priority int
	due      time.Duration
	inPass   bool
	// backoff is the delay after the last of the failures in a row.
	backoff time.Duration
}

// NewQueue implements process.Runtime. Keys are ordered by how they print, so they must hold no pointers.
func (p *Process) NewQueue(ctx context.Context, name string) process.Queue {
	q := &queue{process: p, label: name, lifetime: ctx, keys: map[any]*item{}}
	p.queues = insertSorted(p.queues, q, func(other *queue) bool { return other.label > name })
	return q
}

// NewLightQueue implements process.Runtime.
func (p *Process) NewLightQueue(ctx context.Context, name string) process.Queue {
	return p.NewQueue(ctx, name)
}

func (q *queue) Add(priority int, delay time.Duration, keys ...any) {
	due := q.process.machine.after(delay)
	for _, key := range keys {
		it := q.keys[key]
		if it == nil {
			it = &item{queue: q, key: key, text: fmt.Sprint(key)}
			q.keys[key] = it
		}
		if it.queued {
			it.priority, it.due = max(it.priority, priority), min(it.due, due)
			continue
		}
		it.queued, it.priority, it.due = true, priority, due
		i := sort.Search(len(q.items), func(i int) bool { return q.items[i].comesAfter(it) })
		q.items = slices.Insert(q.items, i, it)
	}
}

func (it *item) comesAfter(other *item) bool {
	if it.text != other.text {
		return it.text > other.text
	}
	return fmt.Sprintf("%#v", it.key) > fmt.Sprintf("%#v", other.key)
}

func (q *queue) Len() int {
	ready := 0
	for _, it := range q.items {
		if it.due <= q.process.machine.now {
			ready++
		}
	}
	return ready
}

func (q *queue) Work(workers int, pass process.Pass) {
	q.idleWorkers += workers
	q.pass = pass
}

// appendSteps puts the keys of higher priority first.
func (q *queue) appendSteps(steps []Step) []Step {
	first := len(steps)
	for _, it := range q.items {
		if it.possible() {
			steps = append(steps, Step{Kind: Pass, Process: q.process, action: it})
		}
	}
	slices.SortStableFunc(steps[first:], func(a, b Step) int { return b.action.(*item).priority - a.action.(*item).priority })
	return steps
}

func (it *item) possible() bool {
	q := it.queue
	return it.queued && !it.inPass && it.due <= q.process.machine.now && q.idleWorkers > 0 && q.lifetime.Err() == nil
}

func (it *item) run(step Step) {
	q, priority := it.queue, it.priority
	i := slices.Index(q.items, it)
	q.items = slices.Delete(q.items, i, i+1)
	it.queued, it.inPass = false, true
	q.idleWorkers--
	err := q.pass(q.lifetime, it.key, priority)
	q.idleWorkers++
	it.inPass = false

	if err == nil {
		it.backoff = 0
		return
	}
	if q.process.Alive() {
		q.process.machine.report(step, err)
	}
	if q.dropsTerminal && errors.Is(err, reconcile.TerminalError(nil)) {
		return
	}
	it.backoff = min(max(2*it.backoff, process.FirstBackoff), process.LongestBackoff)
	q.Add(priority, it.backoff, it.key)
}

func (it *item) name() string { return it.queue.label }

func (it *item) describe() string { return it.queue.label + " handles " + it.text }
