// Package binding takes each template from its policy to a plan for the members in one pass: it matches, places,
// writes the binding once, and only then hands the plan to the dispatcher.
package binding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/events"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/queue"
	"github.com/tideway-io/tideway/pkg/internal/targets"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

const workers = 16

// Options connects the controller to the rest of the hub. The manager's cache must have targets.Index.
type Options struct {
	Store      *templates.Store
	Dispatcher *dispatch.Dispatcher
	Events     *events.Recorder
	Skip       policy.Skip
}

// Controller is safe for concurrent use.
type Controller struct {
	Options
	client client.Client
	// cache does not wait for our own writes, which suits the kinds that this controller only reads.
	cache client.Reader
	queue *queue.Queue[templates.Ref]
	// active holds the Ref of every template whose fate depends on the clusters.
	active sync.Map
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) (*Controller, error) {
	c := &Controller{Options: options, client: mgr.GetClient(), cache: mgr.GetCache(), queue: queue.New[templates.Ref]("binding")}
	c.Store.Subscribe(c.onTemplate)
	c.Store.SubscribeKinds(c.recheckActive)
	c.Dispatcher.Subscribe(func(notice dispatch.Notice) {
		if notice.Removed || notice.Stray {
			c.queue.Push(notice.Priority, notice.Ref)
		}
	})
	// No policy names Namespaces. The first pass over one starts their watch.
	c.queue.Push(queue.News, templates.Ref{GroupKind: policy.NamespaceKind, Name: "default"})
	return c, errors.Join(
		queue.Watch[client.Object](ctx, mgr, &workv1alpha2.ResourceBinding{}, c.onBinding),
		queue.Watch[client.Object](ctx, mgr, &workv1alpha2.ClusterResourceBinding{}, c.onBinding),
		queue.Watch(ctx, mgr, &clusterv1alpha1.Cluster{}, c.onCluster),
		queue.Watch(ctx, mgr, &autoscalingv2.HorizontalPodAutoscaler{}, c.onHPA),
		queue.Watch(ctx, mgr, &scalingv1alpha1.Watchdog{}, func(change queue.Change[*scalingv1alpha1.Watchdog]) {
			if old, now := change.Old, change.New; old == nil || now == nil || old.Generation != now.Generation || old.UID != now.UID {
				c.queue.Push(change.Priority, slices.Concat(targets.Dependents(old), targets.Dependents(now))...)
			}
		}),
		c.queue.Serve(mgr, workers, c.reconcile),
	)
}

// Revisit asks for a pass over templates.
func (c *Controller) Revisit(priority queue.Priority, refs ...templates.Ref) {
	c.queue.Push(priority, refs...)
}

// InUse says whether a binding still names a cluster.
func (c *Controller) InUse(ctx context.Context, cluster string) (bool, error) {
	all, err := bindings.List(ctx, c.cache, "")
	for _, b := range all {
		if _, active := c.active.Load(bindings.Ref(b)); (active || hasFinalizer(b)) && holders(b).Has(cluster) {
			return true, nil
		}
	}
	return false, err
}

func (c *Controller) onTemplate(change templates.Change) {
	if change.StatusOnly() {
		return
	}
	priority := queue.PriorityOf(change.Initial)
	if change.Initial {
		// An edit that was made while no hub ran is news all the same.
		if observed, found, _ := unstructured.NestedInt64(change.New.Object, "status", "observedGeneration"); found && observed < change.New.GetGeneration() {
			priority = queue.News
		}
	}
	c.queue.Push(priority, change.Ref)
}

func (c *Controller) onBinding(change queue.Change[client.Object]) {
	if old, now := change.Old, change.New; old != nil && now != nil {
		if old.GetGeneration() == now.GetGeneration() && old.GetUID() == now.GetUID() && maps.Equal(old.GetLabels(), now.GetLabels()) &&
			maps.Equal(old.GetAnnotations(), now.GetAnnotations()) && len(old.GetFinalizers()) == len(now.GetFinalizers()) {
			return
		}
		c.queue.Push(queue.Recheck, bindings.Ref(bindings.From(old)))
		if now.GetDeletionTimestamp() == nil && old.GetAnnotations()[sharesAnnotation] != now.GetAnnotations()[sharesAnnotation] {
			return // almost surely our own write
		}
	}
	c.queue.Push(change.Priority, bindings.Ref(bindings.From(change.Object)))
}

func (c *Controller) onCluster(change queue.Change[*clusterv1alpha1.Cluster]) {
	old, now := change.Old, change.New
	if old == nil || now == nil || old.Generation != now.Generation || old.Ready() != now.Ready() ||
		!maps.Equal(old.Labels, now.Labels) || !maps.Equal(old.Annotations, now.Annotations) ||
		!equality.Semantic.DeepEqual(old.Status.APIEnablements, now.Status.APIEnablements) {
		c.recheckActive()
	}
}

func (c *Controller) recheckActive() {
	for ref := range c.active.Range {
		c.queue.Push(queue.Recheck, ref.(templates.Ref))
	}
}

// pass is one look at one template.
type pass struct {
	*Controller
	ref  templates.Ref
	kind templates.Kind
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
	previous *dispatch.Plan
	reports  map[string]dispatch.Report
}

func (c *Controller) reconcile(ctx context.Context, ref templates.Ref) error {
	// Active before the clusters are read, so that no change to them falls in between.
	c.active.Store(ref, nil)
	p := &pass{Controller: c, ref: ref}
	if err := p.load(ctx); err != nil {
		return err
	}
	switch b := p.binding; {
	case b == nil && ref.GroupKind == policy.NamespaceKind && (p.template == nil || c.Skip.Automatic(p.seen())):
		return p.propagateNamespace(ctx)
	case b == nil && p.template == nil:
		p.rest()
		return nil
	case b != nil && (p.template == nil || b.DeletionTimestamp != nil || p.outlivedTemplate()):
		return p.retire(ctx)
	}
	return p.bind(ctx)
}

func (p *pass) load(ctx context.Context) (err error) {
	if p.binding, p.freeName, err = bindings.Find(ctx, p.client, p.ref); err != nil {
		return err
	}
	p.kind, err = p.Store.Kind(ctx, p.ref.GroupKind)
	if p.served = err == nil; p.served {
		p.template, err = p.Store.Get(ctx, p.ref)
	}
	if err != nil && !errors.Is(err, templates.ErrNotServed) && !errors.Is(err, templates.ErrNotWatchable) {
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
	p.previous, p.reports = p.Dispatcher.Reports(p.ref)
	var watchdogs scalingv1alpha1.WatchdogList
	err = targets.Find(ctx, p.cache, p.ref, &watchdogs)
	p.watched = len(watchdogs.Items) > 0
	return err
}

func (p *pass) seen() policy.Template { return policy.TemplateOf(p.template, p.kind) }

// rest ends all work on a template, once the removals that were ordered are done.
func (p *pass) rest() {
	if p.previous != nil {
		for cluster, target := range p.previous.Targets {
			if target.Leaving() && p.awaits(cluster) {
				return
			}
		}
	}
	p.Dispatcher.Forget(p.ref)
	p.active.Delete(p.ref)
}

// awaits says whether a cluster has yet to confirm that its copy is gone, and is still ours to ask.
func (p *pass) awaits(cluster string) bool {
	return p.reports[cluster].State != dispatch.Removed && p.fleet.mayRemoveFrom(cluster)
}

// fleet holds the cache's own Clusters, by name.
type fleet map[string]*clusterv1alpha1.Cluster

func (f fleet) isMember(name string) bool { return f[name] != nil && f[name].DeletionTimestamp == nil }

// mayRemoveFrom is false for a cluster that has left, or is leaving with its workloads.
func (f fleet) mayRemoveFrom(name string) bool {
	return f.isMember(name) || f[name] != nil && f[name].Ready() && f[name].Annotations[clusterv1alpha1.RemoveWorkloadsAnnotation] == "true"
}
