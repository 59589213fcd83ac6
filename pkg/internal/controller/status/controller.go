// Package status writes what the members report into each binding and its template. It writes at once when a
// workload settles, otherwise at most once a second, and never when nothing changed. A backlog of changes goes first.
package status

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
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
	workers = 16
	// coalesce is how long changes are gathered before an unsettled status is written.
	coalesce = time.Second
	// inFlightPatience is how much longer a status waits for our own applies, which it would only slow down.
	inFlightPatience = 10 * time.Second
	// burst is the backlog beyond which the templates that have settled, which pipelines wait for, go ahead of their bindings.
	burst = 64
)

var statusSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
	Name: "tideway_status_delay_seconds", Help: "Time from the first change that a status did not show until that status was written.",
	Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
})

// Options connects the controller to the rest of the hub.
type Options struct {
	Store      *templates.Store
	Dispatcher *dispatch.Dispatcher
	Events     *events.Recorder
	// Live bypasses the cache, for kinds that are not worth watching.
	Live client.Client
}

type reconciler struct {
	Options
	client client.Client
	cache  client.Reader
	clock  clock.PassiveClock
	queue  *queue.Queue[model.Ref]

	// noticed holds the time of the first notice on each template that no pass has finished with.
	noticed sync.Map

	mu     sync.Mutex
	states map[model.Ref]*state
}

// state is what is remembered of one template. Only the pass for that template touches it.
type state struct {
	// dirtySince is when the oldest change that is not yet written was noticed.
	dirtySince time.Time
	// settled is the plan that was last written as settled.
	settled *delivery.Plan
	// inFlight is true while a write is held back for our own applies.
	inFlight bool
	// ahead is the plan that the template shows as settled, and the binding does not yet.
	ahead *delivery.Plan
	// failing is true from a failed write of the template's status until one succeeds.
	failing bool
	// warned is the last warning about a Namespace or a script.
	warned string
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	r := &reconciler{
		Options: options, client: mgr.Client(), cache: mgr.Cache(), clock: mgr,
		queue: queue.New[model.Ref](ctx, mgr, "status"), states: map[model.Ref]*state{},
	}
	r.Dispatcher.Subscribe(func(notice member.Notice) {
		r.noticed.LoadOrStore(notice.Ref, r.clock.Now())
		r.queue.Push(notice.Priority, notice.Ref)
	})
	return errors.Join(
		queue.Watch(ctx, mgr, &clusterv1alpha1.Cluster{}, func(change queue.Change[*clusterv1alpha1.Cluster]) {
			if change.Old != nil && change.New != nil && change.Old.Ready() != change.New.Ready() {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.queue.Push(queue.News, slices.Collect(maps.Keys(r.states))...)
			}
		}),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func (r *reconciler) stateOf(ref model.Ref, exists bool) *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !exists {
		delete(r.states, ref)
	} else if r.states[ref] == nil {
		r.states[ref] = &state{}
	}
	return r.states[ref]
}

func (r *reconciler) reconcile(ctx context.Context, ref model.Ref) error {
	plan, reports := r.Dispatcher.Reports(ref)
	s := r.stateOf(ref, plan != nil)
	if plan == nil || plan.Origin.Binding == "" {
		r.noticed.Delete(ref)
	}
	if plan == nil {
		return nil
	}
	now := r.clock.Now()
	p := newPicture(plan, reports, now)
	if plan.Origin.Binding == "" {
		r.warnAboutNamespace(p, s)
		return nil
	}
	if s.dirtySince.IsZero() {
		s.dirtySince = now
	}
	waited := now.Sub(s.dirtySince)
	if r.stillLooking(ctx, p, waited) {
		r.queue.Wake(queue.Recheck, coalesce, ref)
		return nil
	}

	// Most notices are one member's, while others are still to come. They need no aggregation.
	maySettle := plan.Origin.Failure != nil || p.all(delivery.Applied) && len(plan.Origin.Moving) == 0
	if waited < coalesce && (!maySettle || s.settled == plan) {
		r.queue.Wake(queue.News, coalesce-waited, ref)
		return nil
	}

	var err error
	if plan.Origin.Template != "" {
		if p.template, err = r.Store.Get(ctx, ref); err != nil {
			return err
		}
	}
	template := p.templateStatus()
	settled := maySettle && (plan.Origin.Failure != nil || template == nil || template.complete)
	switch {
	case settled && s.settled != plan:
	case waited < coalesce:
		r.queue.Wake(queue.News, coalesce-waited, ref)
		return nil
	case waited < inFlightPatience && p.some(delivery.Pending):
		s.inFlight = true
		r.queue.Wake(queue.News, coalesce, ref)
		return nil
	case s.inFlight && !p.some(delivery.Pending):
		// The applies are through, and the members' controllers get their second to answer.
		s.inFlight, s.dirtySince = false, now
		r.queue.Wake(queue.News, coalesce, ref)
		return nil
	}

	b, err := r.bindingOf(ctx, p)
	if b == nil {
		return err
	}
	if settled && s.ahead != plan && template != nil && template.after != nil && r.queue.Len() > burst {
		s.ahead = plan
		r.queue.Push(queue.Recheck, ref)
		return r.writeTemplate(ctx, p, template, b, s)
	}
	// Otherwise the binding is first, so that it is not behind a template that says it is done.
	items, itemsErr := p.items()
	written, err := r.writeBinding(ctx, p, b, items)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	r.warnAboutScripts(itemsErr, b, s)
	if err := errors.Join(r.writeTemplate(ctx, p, template, b, s), itemsErr); err != nil {
		return err
	}
	if since, noticed := r.noticed.LoadAndDelete(ref); noticed && (written || template != nil && template.after != nil) {
		statusSeconds.Observe(r.clock.Since(since.(time.Time)).Seconds())
	}
	s.dirtySince, s.inFlight, s.settled, s.ahead = time.Time{}, false, nil, nil
	if settled {
		s.settled = plan
	}
	return nil
}

// stillLooking is true while a member that is believed healthy has not been read yet, as after a start. Writing then
// would report its replicas as lost.
func (r *reconciler) stillLooking(ctx context.Context, p picture, waited time.Duration) bool {
	const patience = time.Minute
	for name, report := range p.reports {
		if report.State == delivery.Syncing || report.State == delivery.Disconnected && sources.ClusterReady(ctx, r.cache, name) {
			return waited < patience
		}
	}
	return false
}

// picture is a plan and the members' reports on it, at one moment.
type picture struct {
	*delivery.Plan
	reports map[string]delivery.Report
	// input has the members that should hold a copy.
	input aggregate.Input
	// evicted are shown in the binding, and count for nothing.
	evicted []aggregate.Member
	// template is nil if it is gone. It may be newer than the plan.
	template *unstructured.Unstructured
}

func newPicture(plan *delivery.Plan, reports map[string]delivery.Report, now time.Time) picture {
	p := picture{Plan: plan, reports: reports, input: aggregate.Input{Placed: plan.Origin.Placed, Divided: plan.Origin.Divided, Now: now}}
	if failure := plan.Origin.Failure; failure != nil {
		p.input.Problem = failure.Message
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Targets)) {
		target, report := plan.Targets[name], reports[name]
		if target.Leaving() {
			continue
		}
		if m := report.Member(name, target); target.Evicted {
			p.evicted = append(p.evicted, m)
		} else {
			p.input.Members = append(p.input.Members, m)
		}
	}
	return p
}

// all is about the members that should hold a copy, of which there must be one.
func (p picture) all(state delivery.State) bool {
	return len(p.input.Members) > 0 &&
		!slices.ContainsFunc(p.input.Members, func(m aggregate.Member) bool { return p.reports[m.Name].State != state })
}

func (p picture) some(state delivery.State) bool {
	return slices.ContainsFunc(p.input.Members, func(m aggregate.Member) bool { return p.reports[m.Name].State == state })
}
