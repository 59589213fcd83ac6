// Package plan records in each ScalingPlan's status the bounds that are in force, level by level.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	workers = 4
	// finalizer keeps a plan until its changes are undone, so that even a new process knows where to look for them.
	finalizer = "scaling.tideway.io/restore"
	// gather is how long changes to the targets are collected, and coalesce the least time between two writes of a status
	// that moves no bounds.
	gather, coalesce = 100 * time.Millisecond, 2 * time.Second
	// longestSleep bounds how late a window can be after the host's clock is set or the host was suspended.
	longestSleep = time.Minute
)

// Options connects the controller to the rest of the process. The manager's cache must have sources.Index.
type Options struct {
	Store  *templates.Store
	Events *events.Recorder
	// Dispatcher knows the members. Without one, workloads run in the manager's own cluster.
	Dispatcher *dispatch.Dispatcher
}

type reconciler struct {
	Options
	client client.Client
	cache  client.Reader
	clock  clock.PassiveClock
	queue  *queue.Queue[client.ObjectKey]

	mu sync.Mutex
	// states are by namespace and then by name.
	states map[string]map[string]*state
}

// state is what is remembered of one plan. Only the pass for it touches the fields.
type state struct {
	written time.Time
	growth  map[model.Ref]*growth
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) (err error) {
	r := &reconciler{
		Options: options, client: mgr.Client(), cache: mgr.Cache(), clock: mgr,
		queue: queue.New[client.ObjectKey](ctx, mgr, "plan"), states: map[string]map[string]*state{},
	}
	r.Store.Subscribe(func(change templates.Change) { r.revisit(change.Ref.Namespace) })
	r.Store.SubscribeKinds(r.revisitAll)
	if r.Dispatcher != nil {
		r.Dispatcher.Subscribe(func(notice member.Notice) { r.revisit(notice.Ref.Namespace) })
		err = queue.Watch(ctx, mgr, &clusterv1alpha1.Cluster{}, func(change queue.Change[*clusterv1alpha1.Cluster]) {
			if change.Edited() || !maps.Equal(change.Old.Labels, change.New.Labels) || !maps.Equal(change.Old.Annotations, change.New.Annotations) {
				r.revisitAll()
			}
		})
	}
	return errors.Join(err,
		queue.Watch(ctx, mgr, &windows.Plan{}, func(change queue.Change[*windows.Plan]) {
			r.queue.Push(queue.News, client.ObjectKeyFromObject(change.Object))
		}),
		queue.Watch(ctx, mgr, &scalingv1alpha1.Calendar{}, func(queue.Change[*scalingv1alpha1.Calendar]) { r.revisitAll() }),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func (r *reconciler) revisit(namespace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.states[namespace] {
		r.queue.Wake(queue.News, gather, client.ObjectKey{Namespace: namespace, Name: name})
	}
}

func (r *reconciler) revisitAll() {
	r.mu.Lock()
	namespaces := slices.Collect(maps.Keys(r.states))
	r.mu.Unlock()
	for _, namespace := range namespaces {
		r.revisit(namespace)
	}
}

func (r *reconciler) stateOf(key client.ObjectKey, exists bool) *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !exists {
		if delete(r.states[key.Namespace], key.Name); len(r.states[key.Namespace]) == 0 {
			delete(r.states, key.Namespace)
		}
		return nil
	}
	if r.states[key.Namespace] == nil {
		r.states[key.Namespace] = map[string]*state{}
	}
	r.states[key.Namespace][key.Name] = cmp.Or(r.states[key.Namespace][key.Name], &state{})
	return r.states[key.Namespace][key.Name]
}

// pass is one look at one plan.
type pass struct {
	*reconciler
	*state
	plan *windows.Plan
	// stored has the namespace's plans as the writer and the bindings see them.
	stored    []windows.Plan
	calendars []scalingv1alpha1.Calendar
	targets   []*target
	now, wake time.Time
	// invalid is a mistake in the plan, and problems are with some of its targets or clusters.
	invalid  string
	problems []string
	// summary says what is in force.
	summary string
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) (err error) {
	p := &pass{reconciler: r, state: r.stateOf(key, true), plan: &windows.Plan{}, now: r.clock.Now()}
	plan := p.plan
	if err := r.client.Get(ctx, key, plan); err != nil {
		r.stateOf(key, !apierrors.IsNotFound(err))
		return client.IgnoreNotFound(err)
	}
	p.wake = p.now.Add(longestSleep)
	defer func() { r.queue.Wake(queue.News, p.wake.Sub(r.clock.Now()), key) }()
	if plan.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(plan, finalizer) {
		if err := p.setFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	if err := p.load(ctx); err != nil {
		return err
	}

	before := plan.Status.DeepCopy()
	if p.invalid == "" && plan.DeletionTimestamp == nil {
		if err := p.advance(ctx); err != nil {
			return err
		}
	}
	// A pause is how somebody gets their workloads back, which a mistake in the plan must not prevent.
	if until := plan.Spec.PausedUntil; p.invalid != "" && (plan.Spec.Suspend || until != nil && p.now.Before(until.Time)) {
		plan.Status.Levels, plan.Status.OpenWindows = nil, nil
	}
	if p.invalid != "" {
		if err := p.advanceInvalid(ctx); err != nil {
			return err
		}
	}
	p.describe()
	if err := p.store(ctx, before); err != nil {
		return client.IgnoreNotFound(err)
	}
	if plan.DeletionTimestamp != nil && len(plan.Status.Targets) == 0 {
		return client.IgnoreNotFound(p.setFinalizer(ctx, controllerutil.RemoveFinalizer))
	}
	return nil
}

// setFinalizer patches, which leaves the spec as it was written.
func (p *pass) setFinalizer(ctx context.Context, change func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(p.plan.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !change(p.plan, finalizer) {
		return nil
	}
	return p.client.Patch(ctx, p.plan, patch)
}

func (p *pass) wakeAt(t time.Time) {
	if !t.IsZero() && t.Before(p.wake) {
		p.wake = t
	}
}

func (p *pass) load(ctx context.Context) (err error) {
	var calendars scalingv1alpha1.CalendarList
	if err := p.cache.List(ctx, &calendars, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing Calendars: %w", err)
	}
	p.calendars = calendars.Items
	if p.stored, err = sources.Plans(ctx, p.client, p.plan.Namespace); err != nil {
		return err
	}
	if problems := windows.Check(p.plan, p.calendars); len(problems) > 0 {
		p.invalid = problems.ToAggregate().Error()
	}
	for i, w := range p.plan.Spec.Windows {
		if p.Dispatcher == nil && w.PerCluster != nil && !reflect.ValueOf(*w.PerCluster).IsZero() {
			p.invalid = cmp.Or(p.invalid, fmt.Sprintf("spec.windows[%d].perCluster: a standalone cluster has no members to select; use {} or leave it out", i))
		}
	}
	return p.findTargets(ctx)
}
