// Package clusterplan keeps a ScalingPlan in each namespace that a ClusterScalingPlan selects. It observes and commits: what to
// write is decided in decide/scaling/clusterplan.
package clusterplan

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

const (
	workers = 2
	// A pass looks at every namespace, so changes are collected first: those that may need a write, and those of a status.
	gatherEdits, gatherStatuses = 100 * time.Millisecond, time.Second
)

type reconciler struct {
	mgr     process.Manager
	events  *events.Recorder
	queue   *queue.Queue[client.ObjectKey]
	parents queue.Names

	mu       sync.Mutex
	memories map[string]clusterplan.Memory
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, recorder *events.Recorder) error {
	r := &reconciler{mgr: mgr, events: recorder, queue: queue.New[client.ObjectKey](ctx, mgr, "clusterplan"), memories: map[string]clusterplan.Memory{}}
	return errors.Join(
		queue.Watch(ctx, mgr, &scalingv1alpha1.ClusterScalingPlan{}, r.onParent),
		queue.Watch(ctx, mgr, &scalingv1alpha1.ScalingPlan{}, r.onPlan),
		queue.Watch(ctx, mgr, &corev1.Namespace{}, r.onNamespace),
		queue.Watch(ctx, mgr, &scalingv1alpha1.Calendar{}, func(queue.Change[*scalingv1alpha1.Calendar]) { r.revisitAll() }),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func (r *reconciler) onParent(change queue.Change[*scalingv1alpha1.ClusterScalingPlan]) {
	key := client.ObjectKeyFromObject(change.Object)
	if change.New == nil {
		r.parents.Remove(key)
	} else {
		r.parents.Add(key)
	}
	r.queue.Push(queue.News, key)
}

func (r *reconciler) onPlan(change queue.Change[*scalingv1alpha1.ScalingPlan]) {
	gather := gatherStatuses
	if change.Edited() {
		gather = gatherEdits
	}
	// A watch that has missed a deletion may show two plans of one name as an update.
	for _, plan := range []*scalingv1alpha1.ScalingPlan{change.Old, change.New} {
		if plan != nil && plan.ClusterPlanName() != "" {
			r.queue.PushAfter(queue.News, gather, client.ObjectKey{Name: plan.ClusterPlanName()})
		}
	}
}

func (r *reconciler) onNamespace(change queue.Change[*corev1.Namespace]) {
	old, now := change.Old, change.New
	if old == nil || now == nil || !maps.Equal(old.Labels, now.Labels) || !old.DeletionTimestamp.Equal(now.DeletionTimestamp) {
		r.revisitAll()
	}
}

func (r *reconciler) revisitAll() {
	r.queue.PushAfter(queue.News, gatherEdits, r.parents.Sorted("")...)
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	snapshot, err := r.observe(ctx, key.Name)
	if err != nil {
		return err
	}
	outcome := clusterplan.Decide(snapshot, r.mgr.Now())
	if outcome.LetsGo() {
		if err := r.catchUp(ctx, key.Name); err != nil {
			return err
		}
		snapshot, err = r.observe(ctx, key.Name)
		if err != nil {
			return err
		}
		outcome = clusterplan.Decide(snapshot, r.mgr.Now())
	}
	return r.commit(ctx, snapshot, outcome)
}

func (r *reconciler) memoryOf(name string) clusterplan.Memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memories[name]
}

// remember keeps nothing of a parent that has gone with all its plans.
func (r *reconciler) remember(snapshot clusterplan.Snapshot, outcome clusterplan.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if snapshot.Parent == nil && len(outcome.Writes) == 0 && outcome.Again.IsZero() {
		delete(r.memories, snapshot.Name)
	} else {
		r.memories[snapshot.Name] = outcome.Memory
	}
}
