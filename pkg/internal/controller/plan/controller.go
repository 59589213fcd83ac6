// Package plan records in each ScalingPlan's status the bounds that are in force, level by level. It observes and commits:
// the status is decided in decide/scaling/plan.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	workers = 4
	// gather is how long changes to the targets are collected before a pass.
	gather = 100 * time.Millisecond
)

// Options connects the controller to the rest of the process. The manager's cache must have sources.Index.
type Options struct {
	Store  *templates.Store
	Fleet  member.Fleet
	Events *events.Recorder
	// Standalone is true if workloads run in the manager's own cluster. See plan.Snapshot.
	Standalone bool
}

type reconciler struct {
	Options
	mgr           process.Manager
	queue         *queue.Queue[client.ObjectKey]
	tracker       *tracker
	selectors     *clusterSelectors
	scaledObjects *sources.ScaledObjects
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	r := &reconciler{
		Options: options, mgr: mgr,
		queue: queue.New[client.ObjectKey](ctx, mgr, "plan"), tracker: newTracker(), selectors: newClusterSelectors(),
	}
	r.scaledObjects = sources.WatchScaledObjects(r.Store, func(_ queue.Priority, target model.Ref) { r.revisit(r.tracker.plansIn(target.Namespace)) })
	r.Store.Subscribe(func(change templates.Change) { r.revisit(r.tracker.plansIn(change.Ref.Namespace)) })
	r.Store.SubscribeKinds(r.revisitAll)
	r.Fleet.Subscribe(r.onNotice)
	if !r.Standalone {
		if err := queue.Watch(ctx, mgr, &clusterv1alpha1.Cluster{}, r.onCluster); err != nil {
			return err
		}
	}
	return errors.Join(
		queue.Watch(ctx, mgr, &scalingv1alpha1.ScalingPlan{}, r.onPlan),
		queue.Watch(ctx, mgr, &scalingv1alpha1.Calendar{}, func(queue.Change[*scalingv1alpha1.Calendar]) { r.revisitAll() }),
		sources.WatchFreezes(ctx, mgr, r.onFreeze),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func (r *reconciler) onNotice(notice member.Notice) {
	if plans := r.tracker.plansIn(notice.Ref.Namespace); len(plans) > 0 {
		r.queue.PushAfter(queue.News, max(gather, member.GatherTimeAfter(r.Fleet, notice)), plans...)
	}
}

func (r *reconciler) onPlan(change queue.Change[*scalingv1alpha1.ScalingPlan]) {
	r.selectors.set(client.ObjectKeyFromObject(change.Object), change.New)
	r.queue.Push(queue.News, client.ObjectKeyFromObject(change.Object))
	if change.Edited() {
		// Its windows may override another plan's.
		others := r.tracker.plansIn(change.Object.Namespace)
		r.revisit(slices.DeleteFunc(others, func(key client.ObjectKey) bool { return key.Name == change.Object.Name }))
	}
}

func (r *reconciler) onFreeze(_ queue.Priority, namespace string) {
	if namespace == "" {
		r.revisitAll()
	} else {
		r.revisit(r.tracker.plansIn(namespace))
	}
}

func (r *reconciler) onCluster(change queue.Change[*clusterv1alpha1.Cluster]) {
	if change.Edited() || change.Old.Ready() != change.New.Ready() {
		r.revisitAll()
		return
	}
	for _, namespace := range r.selectors.namespacesAffectedBy(change.Old, change.New) {
		r.revisit(r.tracker.plansIn(namespace)) // one plan's windows may override another's
	}
}

func (r *reconciler) revisitAll() { r.revisit(r.tracker.plans()) }

func (r *reconciler) revisit(keys []client.ObjectKey) {
	r.queue.PushAfter(queue.News, gather, keys...)
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	// From here on, any change that this pass might miss brings another.
	memory := r.tracker.track(key)
	object := &scalingv1alpha1.ScalingPlan{}
	err := r.mgr.Client().Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		r.tracker.forget(key)
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the ScalingPlan: %w", err)
	}
	snapshot, err := r.observe(ctx, object, memory)
	if err != nil {
		return err
	}
	return r.commit(ctx, object, plan.Decide(snapshot, r.mgr.Now()))
}
