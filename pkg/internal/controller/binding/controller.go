// Package binding takes each template from its policy to a plan for the members in one pass: it matches, places,
// writes the binding once, and only then hands the plan to the dispatcher.
package binding

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const workers = 32

// Options connects the controller to the rest of the hub. The manager's cache must have sources.Index.
type Options struct {
	Store      *templates.Store
	Dispatcher *dispatch.Dispatcher
	Events     *events.Recorder
	Skip       policy.Skip
	HashKey    render.HashKey
	// Live has no cache.
	Live client.Client
	// EvictionRate is how many workloads may begin to fail over in a second.
	EvictionRate float64
	// EnforceQuotas has a placement refused that would exceed a FederatedResourceQuota.
	EnforceQuotas bool
	// Scripts runs the scripts of customizations.
	Scripts interpreter.Runner
}

// Controller is safe for concurrent use.
type Controller struct {
	Options
	// Store hides that of the options, so that a rehearsal can bring its own.
	Store    Templates
	lifetime context.Context
	client   Objects
	statuses client.StatusClient
	// cache does not wait for our own writes, which suits the kinds that this controller only reads.
	cache client.Reader
	// server has no cache.
	server client.Reader
	clock  clock.PassiveClock
	// started is when the controller was made, and rehearsal is true if it has no members to ask.
	started   time.Time
	rehearsal bool
	queue     *queue.Queue[model.Ref]
	// active holds the Ref of every template whose fate depends on the clusters.
	active sync.Map

	scripts   interpreter.Runner
	brake     *failover.Brake
	room      room
	listeners listeners
	// edits holds an edit for each policy, by UID, and counts a stuckCount for each copy that may spill.
	edits, counts sync.Map
	// gone holds the UID of each template that the hub has reported deleted, until its binding has gone too.
	gone sync.Map
	// down says of each Cluster whether it has been found not Ready. Only their event handler touches it.
	down map[string]bool
}

func newController(ctx context.Context, mgr process.Runtime, options Options) *Controller {
	return &Controller{
		Options: options, lifetime: ctx, clock: mgr, started: mgr.Now(), queue: queue.New[model.Ref](ctx, mgr, "binding"),
		scripts: options.Scripts, brake: failover.NewBrake(options.EvictionRate), down: map[string]bool{},
		room: room{waiting: map[model.Ref]waiter{}}, listeners: listeners{of: map[model.Ref]sets.Set[model.Ref]{}},
	}
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) (*Controller, error) {
	c := newController(ctx, mgr, options)
	c.client, c.cache, c.server, c.Store = mgr.Client(), mgr.Cache(), mgr.Uncached(), options.Store
	c.statuses = mgr.Client()
	options.Store.Subscribe(c.onTemplate)
	options.Store.SubscribeKinds(func() { c.recheck(func(model.Ref) bool { return true }) })
	c.Dispatcher.Subscribe(c.onNotice)
	// No policy names Namespaces. The first pass over one starts their watch.
	c.queue.Push(queue.News, model.Ref{GroupKind: policy.NamespaceKind, Name: "default"})
	return c, errors.Join(
		mgr.IndexField(ctx, &workv1alpha2.ResourceBinding{}, relationIndex, relations),
		queue.Watch[client.Object](ctx, mgr, &workv1alpha2.ResourceBinding{}, c.onBinding),
		queue.Watch[client.Object](ctx, mgr, &workv1alpha2.ClusterResourceBinding{}, c.onBinding),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.PropagationPolicy{}, c.onPolicy),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.ClusterPropagationPolicy{}, c.onPolicy),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.OverridePolicy{}, c.onOverride),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.ClusterOverridePolicy{}, c.onOverride),
		queue.Watch(ctx, mgr, &policyv1alpha1.FederatedResourceQuota{}, func(queue.Change[*policyv1alpha1.FederatedResourceQuota]) { c.retryWaiting() }),
		queue.Watch(ctx, mgr, &interpreter.Customization{}, c.onCustomization),
		queue.Watch(ctx, mgr, &clusterv1alpha1.Cluster{}, c.onCluster),
		queue.Watch(ctx, mgr, &autoscalingv2.HorizontalPodAutoscaler{}, c.onHPA),
		queue.Watch(ctx, mgr, &scalingv1alpha1.Watchdog{}, c.onWatchdog),
		queue.Watch(ctx, mgr, &windows.Plan{}, c.onPlan),
		c.queue.Serve(mgr, workers, c.reconcile),
	)
}

// Revisit asks for a pass over templates.
func (c *Controller) Revisit(priority queue.Priority, refs ...model.Ref) {
	c.queue.Push(priority, refs...)
}

// InUse says whether a binding still names a cluster.
func (c *Controller) InUse(ctx context.Context, cluster string) (bool, error) {
	all, err := bindingclient.List(ctx, c.cache, "")
	for _, b := range all {
		if _, active := c.active.Load(bindings.Ref(b)); (active || hasFinalizer(b)) && bindings.Holders(b).Has(cluster) {
			return true, nil
		}
	}
	return false, err
}

// pass is one look at one template.
type pass struct {
	*Controller
	ref  model.Ref
	kind model.Kind
	// served is false if the hub no longer has the kind.
	served bool
	// template and binding are nil if they do not exist. The binding is this pass's own.
	template *unstructured.Unstructured
	binding  *bindings.Binding
	freeName string
	fleet    fleet
	// watched is true if a Watchdog may hold the copies.
	watched bool
	// previous is the plan in force, and reports say how far it has come.
	previous *delivery.Plan
	reports  map[string]delivery.Report
	now      time.Time

	// The rest is filled in on the way to a plan.
	rules  interpreter.Rules
	size   interpreter.Size
	record bindings.Record
	// unbounded is the template's count, which size has within the window.
	unbounded *int32
	// full is the count that it would have if no window had lowered it. It is zero if none has.
	full   int32
	limits windows.Limits
	claims podspec.Claims
	// returning are clusters that had the workload, or an earlier one of its name, and now run nothing of it.
	returning []string
	// shares are the counts that the clusters are to run.
	shares map[string]int32
	// scaled is the binding of a HorizontalPodAutoscaler's target, if that has a plan.
	scaled *bindings.Binding
	// frozen says why no copy may be written, and broken is true if that is a failure.
	frozen string
	broken bool
	// chosen is the template's policy, or nil.
	chosen *policy.Policy
	// policyLost is true if no policy selects the template, and skipped if none may.
	policyLost, skipped bool
	scheduling          departure.Scheduling
	// needs are the dependencies that the template has now.
	needs []podspec.Dependency
	// remarks qualify the placement.
	remarks []string
	// failed is true if the workload waits for room or quota.
	failed bool
	// stored runs once the binding is, and undo if that fails.
	stored, undo []func()
}

func (c *Controller) reconcile(ctx context.Context, ref model.Ref) error {
	if ref.Name == "" {
		return c.revisitKind(ctx, ref)
	}
	return (&pass{Controller: c, ref: ref, now: c.clock.Now()}).run(ctx)
}

func (p *pass) run(ctx context.Context) (err error) {
	// Active before the clusters are read, so that no change to them falls in between.
	p.active.Store(p.ref, nil)
	defer func() { p.leaveLine(err) }()
	if err := p.load(ctx); err != nil {
		return err
	}
	if err := p.discardTemporary(ctx); err != nil {
		return err
	}
	if p.binding == nil && p.template == nil {
		p.gone.Delete(p.ref)
	}
	switch b := p.binding; {
	case p.migrating():
		p.rest()
		return nil
	case b == nil && p.ref.GroupKind == policy.NamespaceKind && (p.template == nil || p.Skip.Automatic(p.seen())):
		return p.propagateNamespace(ctx)
	case b == nil && p.template == nil:
		p.rest()
		return nil
	case b != nil && (p.template == nil || b.DeletionTimestamp != nil || p.outlivedTemplate() || bindings.IsTemporary(b)):
		return p.retire(ctx)
	}
	return p.bind(ctx)
}

func (p *pass) load(ctx context.Context) (err error) {
	if p.binding, p.freeName, err = bindingclient.Find(ctx, p.client, p.ref); err != nil {
		return err
	}
	p.kind, err = p.Store.Kind(ctx, p.ref.GroupKind)
	if p.served = err == nil; p.served {
		p.template, err = p.Store.Get(ctx, p.ref)
	}
	if err != nil && !errors.Is(err, model.ErrNotServed) && !errors.Is(err, model.ErrNotWatchable) {
		return err
	}
	var clusters clusterv1alpha1.ClusterList
	if err := p.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing clusters: %w", err)
	}
	p.fleet = fleet{}
	for i := range clusters.Items {
		p.fleet[clusters.Items[i].Name] = &clusters.Items[i]
	}
	if p.previous, p.reports = p.Dispatcher.Reports(p.ref); p.previous != nil && p.previous.Origin.Quota {
		p.previous, p.reports = nil, nil
	}
	var watchdogs scalingv1alpha1.WatchdogList
	err = sources.Find(ctx, p.cache, p.ref, &watchdogs)
	p.watched = len(watchdogs.Items) > 0
	return err
}

func (p *pass) seen() policy.Template { return policy.TemplateOf(p.template, p.kind) }

// rest ends all work on a template, once the removals that were ordered are done.
func (p *pass) rest() {
	if p.previous != nil {
		for cluster, target := range p.previous.Targets {
			if (target.Deletes() || target.LetsGo()) && p.awaits(cluster) {
				return
			}
		}
	}
	if p.previous != nil {
		p.Dispatcher.Forget(p.ref)
		for cluster := range p.previous.Targets {
			p.counts.Delete(copyKey{p.ref, cluster})
		}
	}
	p.active.Delete(p.ref)
}

// wakeAt asks for another pass, unless the time is zero.
func (p *pass) wakeAt(t time.Time) {
	if !t.IsZero() {
		p.queue.Wake(queue.News, t.Sub(p.clock.Now()), p.ref)
	}
}

// afterwards runs fn once the binding is stored, as an Event about it must.
func (p *pass) afterwards(fn func()) { p.stored = append(p.stored, fn) }

// awaits says whether a member has yet to carry out a departure.
func (p *pass) awaits(cluster string) bool {
	return p.reports[cluster].State != delivery.Removed && p.fleet.isMember(cluster)
}

// fleet holds the cache's own Clusters, by name.
type fleet map[string]*clusterv1alpha1.Cluster

func (f fleet) isMember(name string) bool { return f[name] != nil && f[name].DeletionTimestamp == nil }
