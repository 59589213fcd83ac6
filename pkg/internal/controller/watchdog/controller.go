// Package watchdog runs each Watchdog's probes, and records in its status what is to be held. It observes, probes and
// commits: the status, and when to probe, are decided in decide/scaling/watchdog.
package watchdog

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const workers = 8

// Options connects the controller to the rest of the process.
type Options struct {
	Store  *templates.Store
	Fleet  member.Fleet
	Events *events.Recorder
	// Standalone is true if workloads run in the manager's own cluster. See watchdog.Snapshot.
	Standalone bool
}

type reconciler struct {
	Options
	// lifetime is that of the probes, which outlast the pass that starts them.
	lifetime   context.Context
	mgr        process.Manager
	queue      *queue.Queue[client.ObjectKey]
	dependents *dependentIndex
	tracker    *tracker
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	r := &reconciler{
		Options: options, lifetime: ctx, mgr: mgr,
		queue: queue.New[client.ObjectKey](ctx, mgr, "watchdog"), dependents: newDependentIndex(), tracker: newTracker(),
	}
	r.Store.Subscribe(func(change templates.Change) { r.onWorkload(change.Ref) })
	r.Fleet.Subscribe(r.onNotice)
	return errors.Join(
		queue.Watch(ctx, mgr, &scalingv1alpha1.Watchdog{}, r.onWatchdog),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func (r *reconciler) onWatchdog(change queue.Change[*scalingv1alpha1.Watchdog]) {
	key := client.ObjectKeyFromObject(change.Object)
	if change.New == nil {
		r.dependents.remove(key)
	} else {
		r.dependents.set(key, targets.Dependents(change.New))
	}
	r.queue.Push(queue.News, key)
	if change.Edited() {
		r.queue.Push(queue.News, r.dependents.watchdogsIn(key.Namespace)...) // a cycle may have been made or broken
	}
}

func (r *reconciler) onWorkload(ref model.Ref) {
	r.queue.Push(queue.News, r.dependents.watchdogsOf(ref)...)
}

func (r *reconciler) onNotice(notice member.Notice) {
	if watchdogs := r.dependents.watchdogsOf(notice.Ref); len(watchdogs) > 0 {
		r.queue.PushAfter(queue.News, member.GatherTimeAfter(r.Fleet, notice), watchdogs...)
	}
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	object := &scalingv1alpha1.Watchdog{}
	err := r.mgr.Client().Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		r.tracker.forget(key)
		forgetStates(key)
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the Watchdog: %w", err)
	}
	snapshot, err := r.observe(ctx, object)
	if err != nil {
		return err
	}
	outcome := watchdog.Decide(snapshot, r.mgr.Now())
	if outcome.Server != nil {
		snapshot, err = r.commitServer(ctx, snapshot, outcome.Server)
		if err != nil {
			return client.IgnoreNotFound(err)
		}
		outcome = watchdog.Decide(snapshot, r.mgr.Now())
	}
	err = r.commit(ctx, snapshot, outcome)
	r.queue.Wake(queue.News, outcome.Again.Sub(r.mgr.Now()), key)
	return client.IgnoreNotFound(err)
}
