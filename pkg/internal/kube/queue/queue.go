// Package queue gives every controller the same kind of work queue: one that exists before the controller starts, puts news before
// re-checks, shares its workers between the namespaces of its keys (see process.Named), and never backs off for long.
package queue

import (
	"context"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

// Priority orders the keys that are ready.
type Priority int

// News is a change or a deadline. A Recheck looks at what was probably settled before this process began, or is
// bookkeeping that can wait.
const (
	News    Priority = 0
	Recheck Priority = handler.LowPriority
)

// PriorityOf is Recheck for what a watch found when it began.
func PriorityOf(initial bool) Priority {
	if initial {
		return Recheck
	}
	return News
}

// Queue holds each key at most once, at its highest priority and earliest time. It is safe for concurrent use.
type Queue[K comparable] struct {
	keys process.Queue

	// stages is nil unless JoinStages was called. Its lock guards waitingNews, the keys that it counts and no pass has taken.
	stages      *Stages
	stage       Stage
	waitingNews map[K]bool
}

// New returns a queue that lasts until ctx ends.
func New[K comparable](ctx context.Context, runtime process.Runtime, name string) *Queue[K] {
	return &Queue[K]{keys: runtime.NewQueue(ctx, name)}
}

// NewLight is New for a queue that each member has. See process.Runtime.
func NewLight[K comparable](ctx context.Context, runtime process.Runtime, name string) *Queue[K] {
	return &Queue[K]{keys: runtime.NewLightQueue(ctx, name)}
}

// Push adds keys that are ready now.
func (q *Queue[K]) Push(priority Priority, keys ...K) {
	if len(keys) == 0 {
		return
	}
	q.count(priority, keys)
	untyped := make([]any, len(keys))
	for i, key := range keys {
		untyped[i] = key
	}
	q.keys.Add(int(priority), 0, untyped...)
}

// PushAfter is Push for keys that are ready after a delay, which may be zero.
func (q *Queue[K]) PushAfter(priority Priority, after time.Duration, keys ...K) {
	if after == 0 {
		q.Push(priority, keys...)
		return
	}
	for _, key := range keys {
		q.Wake(priority, after, key)
	}
}

// Wake adds a key that is ready after a delay.
func (q *Queue[K]) Wake(priority Priority, after time.Duration, key K) {
	q.keys.Add(int(priority), after, key)
}

// Len is the number of keys that are ready.
func (q *Queue[K]) Len() int { return q.keys.Len() }

// Serve has the manager's leader run pass on each key, and again with backoff if it fails.
func (q *Queue[K]) Serve(mgr process.Manager, workers int, pass func(context.Context, K) error) error {
	return mgr.Serve(q.keys, workers, func(ctx context.Context, key any) error {
		endPass := q.beginPass(key.(K))
		defer endPass()
		return pass(ctx, key.(K))
	})
}

// Work is Serve for a queue that only a leader makes. It starts at once, and the pass reports its own errors.
func (q *Queue[K]) Work(workers int, pass func(context.Context, K, Priority) error) {
	q.keys.Work(workers, func(ctx context.Context, key any, priority int) error {
		endPass := q.beginPass(key.(K))
		defer endPass()
		return pass(ctx, key.(K), Priority(priority))
	})
}

// Change is a change to a typed hub object. Old is nil for an addition and New for a deletion. They are the cache's
// own and must not be modified.
type Change[T client.Object] struct {
	Old, New T
	// Object is New, or Old after a deletion.
	Object   T
	Priority Priority
}

// Edited is false if no more than the status or the metadata has changed.
func (c Change[T]) Edited() bool {
	var none T
	return any(c.Old) == any(none) || any(c.New) == any(none) || c.Old.GetUID() != c.New.GetUID() || c.Old.GetGeneration() != c.New.GetGeneration()
}

// Watch calls fn, which must not block, for each change to the objects of example's kind.
func Watch[T client.Object](ctx context.Context, mgr process.Manager, example T, fn func(Change[T])) error {
	// What a standby sees is the leader's business. As news it would pile up ahead of the first real change after a takeover.
	priority := func(initial bool) Priority { return PriorityOf(initial || !mgr.Leads()) }
	return mgr.OnChange(ctx, example, toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, initial bool) {
			fn(Change[T]{New: object.(T), Object: object.(T), Priority: priority(initial)})
		},
		UpdateFunc: func(old, object any) {
			fn(Change[T]{Old: old.(T), New: object.(T), Object: object.(T), Priority: priority(false)})
		},
		DeleteFunc: func(object any) {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if old, ok := object.(T); ok {
				fn(Change[T]{Old: old, Object: old, Priority: priority(false)})
			}
		},
	})
}
