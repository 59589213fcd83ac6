// Package scaling is the one writer of replica counts. A pass handles one target together with all its sources, which
// are a mirror or a leader, a FederatedHPA, cron rules and the members' own counts, so sources never race. Holds and
// gates apply where the pods are: in the same pass on a standalone cluster, and to each member's copy on a hub.
package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/wakeups"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/member/drain"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const workers = 32

// Options connects the controller to the rest of the process. The manager's cache must have sources.Index.
type Options struct {
	Store  *templates.Store
	Events *events.Recorder
	// Dispatcher knows the members. Without one, workloads run in the manager's own cluster.
	Dispatcher  *dispatch.Dispatcher
	Autoscaling autoscale.Settings
	// CronHPAZone is the zone of a CronHPA's schedules.
	CronHPAZone string
	// Wakeups runs the jobs that queue a target when one of its cron rules fires.
	Wakeups wakeups.Scheduler
	// Operator counts only without a Dispatcher.
	Operator mirror.Operator
}

type reconciler struct {
	Options
	client  client.Client
	cache   client.Reader
	live    client.Reader
	local   kubernetes.Interface
	clock   clock.PassiveClock
	queue   *queue.Queue[model.Ref]
	sampler *sampler
	// retained holds an *agreement for every target whose members keep their own counts.
	retained sync.Map

	lifetime context.Context
	dynamic  dynamic.Interface
	links    *links
	drainer  *drain.Drainer
	turns    turns
	board    board
	// copies is nil without members. busy counts each member's passes, in an *atomic.Int32.
	copies *queue.Queue[siteKey]
	busy   sync.Map
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	var err error
	r := &reconciler{
		Options: options, lifetime: ctx, client: mgr.Client(), cache: mgr.Cache(), live: mgr.Uncached(), local: mgr.Typed(),
		clock: mgr, queue: queue.New[model.Ref](ctx, mgr, "scaling"),
		turns: turns{groups: map[siteKey]*mirror.Turns{}},
		board: board{waits: map[model.Ref]map[string][]model.Wait{}, refusals: map[siteKey]*refusal{}},
	}
	r.dynamic = mgr.Dynamic()
	r.links = newLinks(ctx, mgr, r.queue.Push)
	r.links.onHub = r.Dispatcher != nil
	r.drainer = drain.New(ctx, r.clock, func(cluster string, ref model.Ref) {
		if cluster == "" {
			r.queue.Push(queue.News, ref)
		} else {
			r.copies.Push(queue.News, siteKey{cluster, ref})
		}
	})
	r.sampler = newSampler(ctx, func(ref model.Ref) { r.queue.Push(queue.News, ref) })
	if r.Dispatcher != nil {
		r.copies = queue.New[siteKey](ctx, mgr, "copies")
		r.Dispatcher.Subscribe(r.onNotice)
		err = r.copies.Serve(mgr, copyWorkers, r.reconcileCopy)
	}
	r.Store.Subscribe(r.onTarget)
	r.Store.SubscribeKinds(func() { go r.recheckAll(ctx) })
	return errors.Join(err,
		queue.Watch(ctx, mgr, &scalingv1alpha1.Watchdog{}, r.onWatchdog),
		queue.Watch(ctx, mgr, &windows.Plan{}, r.onPlan),
		queue.Watch[client.Object](ctx, mgr, &autoscalingv1alpha1.CronFederatedHPA{}, r.onCron),
		queue.Watch[client.Object](ctx, mgr, &extensionsv1.CronHPA{}, r.onCron),
		queue.Watch[client.Object](ctx, mgr, &autoscalingv1alpha1.FederatedHPA{}, func(change queue.Change[client.Object]) {
			if change.Edited() {
				r.pushTargets(change.Priority, change)
			}
		}),
		queue.Watch[client.Object](ctx, mgr, &autoscalingv2.HorizontalPodAutoscaler{}, func(change queue.Change[client.Object]) {
			if r.pushTargets(queue.Recheck, change); r.Dispatcher == nil && change.Edited() {
				r.queue.Push(change.Priority, model.Ref{GroupKind: targets.HPA, Namespace: change.Object.GetNamespace(), Name: change.Object.GetName()})
			}
		}),
		mgr.OnLead(r.pushOverdue),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func (r *reconciler) onNotice(notice member.Notice) {
	if _, retained := r.retained.Load(notice.Ref); retained {
		r.queue.Push(notice.Priority, notice.Ref)
	}
	r.queue.Push(notice.Priority, r.links.watchers(notice.Ref)...)
	r.pushCopies(notice)
}

func (r *reconciler) onWatchdog(change queue.Change[*scalingv1alpha1.Watchdog]) {
	for _, ref := range slices.Concat(targets.Dependents(change.Old), targets.Dependents(change.New)) {
		if r.pushCopies(member.Notice{Ref: ref, Priority: change.Priority}); r.Dispatcher == nil {
			r.queue.Push(change.Priority, ref)
		}
	}
}

func (r *reconciler) onTarget(change templates.Change) {
	priority := queue.PriorityOf(change.Initial)
	if change.StatusOnly() {
		r.queue.Push(priority, r.links.watchers(change.Ref)...)
		return
	}
	r.onOperator(change)
	if touched := r.links.update(change); len(touched) > 0 {
		r.queue.Push(priority, touched...)
		r.pushCopies(member.Notice{Ref: change.Ref, Priority: priority})
	}

	retains := r.Dispatcher != nil && change.New != nil && render.Retains(change.New)
	var retained bool
	if retains {
		_, retained = r.retained.LoadOrStore(change.Ref, &agreement{})
	} else {
		_, retained = r.retained.LoadAndDelete(change.Ref)
	}
	// To a cron rule, a target's size matters only when it fires, but its coming and going show in Ready.
	if retains != retained || !change.Initial && (change.Old == nil || change.New == nil || targets.HasBounds(change.Ref.GroupKind)) ||
		r.sampler.follows(change.Ref) || r.board.has(siteKey{Ref: change.Ref}) || !change.Initial && change.Ref.GroupKind == windows.CronJobKind {
		r.queue.Push(priority, change.Ref)
	}
}

// pushTargets includes the target that a source had before an edit, which has lost it.
func (r *reconciler) pushTargets(priority queue.Priority, change queue.Change[client.Object]) {
	r.queue.Push(priority, targets.Of(change.Object))
	if change.Old != nil {
		r.queue.Push(priority, targets.Of(change.Old))
	}
}

func (r *reconciler) onCron(change queue.Change[client.Object]) {
	if r.overdue(change.Object) {
		r.pushTargets(queue.News, change)
	} else if change.Edited() || change.Object.GetAnnotations()[rules.StartsAnnotation] == "" {
		r.pushTargets(change.Priority, change)
	}
}

// pushOverdue puts the rules that fell due while nobody led ahead of a new leader's re-check.
func (r *reconciler) pushOverdue(ctx context.Context) error {
	for _, list := range []client.ObjectList{&autoscalingv1alpha1.CronFederatedHPAList{}, &extensionsv1.CronHPAList{}} {
		if err := errors.Join(r.cache.List(ctx, list, client.UnsafeDisableDeepCopy), meta.EachListItem(list, func(object runtime.Object) error {
			if source := object.(client.Object); r.overdue(source) {
				r.queue.Push(queue.News, targets.Of(source))
			}
			return nil
		})); err != nil {
			return fmt.Errorf("looking for overdue rules: %w", err)
		}
	}
	return nil
}

func (r *reconciler) overdue(object client.Object) bool {
	status := r.viewOf(object).Status
	for _, history := range status.ExecutionHistories {
		if next := history.NextExecutionTime; next != nil && next.Time.Before(r.clock.Now()) {
			return true
		}
	}
	return meta.FindStatusCondition(status.Conditions, autoscalingv1alpha1.ConditionReady) == nil
}

func (r *reconciler) recheckAll(ctx context.Context) {
	r.queue.Push(queue.Recheck, r.links.all()...)
	for _, list := range []client.ObjectList{&autoscalingv1alpha1.CronFederatedHPAList{}, &extensionsv1.CronHPAList{}, &autoscalingv1alpha1.FederatedHPAList{}} {
		err := errors.Join(r.cache.List(ctx, list), meta.EachListItem(list, func(source runtime.Object) error {
			r.queue.Push(queue.Recheck, targets.Of(source.(client.Object)))
			return nil
		}))
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot recheck the scaling sources after a change of kinds")
		}
	}
}
