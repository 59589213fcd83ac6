// Package queue gives every controller the same kind of work queue: one that exists before the controller starts,
// puts news before re-checks, and never backs off for long.
package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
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
	priorityqueue.PriorityQueue[K]
	name string
}

// New returns a queue whose metrics carry name.
func New[K comparable](name string) *Queue[K] {
	return &Queue[K]{name: name, PriorityQueue: priorityqueue.New(name, func(o *priorityqueue.Opts[K]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[K](50*time.Millisecond, 30*time.Second)
	})}
}

// Push adds keys that are ready now.
func (q *Queue[K]) Push(priority Priority, keys ...K) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(priority))}, keys...)
}

// Wake adds a key that is ready after a delay.
func (q *Queue[K]) Wake(priority Priority, after time.Duration, key K) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(priority)), After: after}, key)
}

// Serve has the manager's leader run pass on each key, and again with backoff if it fails. A write that loses a race
// is routine, so it is retried without being logged.
func (q *Queue[K]) Serve(mgr ctrl.Manager, workers int, pass func(context.Context, K) error) error {
	_, err := controller.NewTyped(q.name, mgr, controller.TypedOptions[K]{
		MaxConcurrentReconciles: workers,
		NewQueue: func(string, workqueue.TypedRateLimiter[K]) workqueue.TypedRateLimitingInterface[K] {
			return q.PriorityQueue
		},
		LogConstructor: func(key *K) logr.Logger {
			log := mgr.GetLogger().WithValues("controller", q.name)
			if key != nil {
				log = log.WithValues("object", *key)
			}
			return log
		},
		Reconciler: reconcile.TypedFunc[K](func(ctx context.Context, key K) (reconcile.Result, error) {
			err := pass(ctx, key)
			if apierrors.IsConflict(err) {
				return reconcile.Result{RequeueAfter: 20 * time.Millisecond}, nil
			}
			return reconcile.Result{}, err
		}),
	})
	return err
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
func Watch[T client.Object](ctx context.Context, mgr ctrl.Manager, example T, fn func(Change[T])) error {
	informer, err := mgr.GetCache().GetInformer(ctx, example)
	if err != nil {
		return fmt.Errorf("watching %T: %w", example, err)
	}
	// What a standby sees is the leader's business. As news it would pile up ahead of the first real change after a takeover.
	priority := func(initial bool) Priority {
		select {
		case <-mgr.Elected():
			return PriorityOf(initial)
		default:
			return Recheck
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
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
	return err
}
