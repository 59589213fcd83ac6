package binding

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (c *Controller) onTemplate(change templates.Change) {
	if change.StatusOnly() {
		return
	}
	if change.New != nil {
		c.gone.CompareAndDelete(change.Ref, change.New.GetUID())
	} else if !change.Unwatched {
		c.gone.Store(change.Ref, change.Old.GetUID())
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
		c.pushDependencies(change.Priority, bindings.From(old), bindings.From(now))
		c.queue.Push(queue.Recheck, bindings.Ref(bindings.From(old)))
		if now.GetDeletionTimestamp() == nil && old.GetAnnotations()[sharesAnnotation] != now.GetAnnotations()[sharesAnnotation] {
			return // almost surely our own write
		}
	}
	c.pushDependencies(change.Priority, bindings.From(change.Object))
	c.queue.Push(change.Priority, bindings.Ref(bindings.From(change.Object)))
}

func (c *Controller) onCluster(change queue.Change[*clusterv1alpha1.Cluster]) {
	old, now := change.Old, change.New
	if delete(c.down, change.Object.Name); now != nil && now.DeletionTimestamp == nil {
		c.down[now.Name] = !now.Ready() && meta.FindStatusCondition(now.Status.Conditions, clusterv1alpha1.ClusterConditionReady) != nil
	}
	if old == nil || now == nil || old.Generation != now.Generation || old.Ready() != now.Ready() || len(old.Status.Conditions) != len(now.Status.Conditions) ||
		!maps.Equal(old.Labels, now.Labels) || !maps.Equal(old.Annotations, now.Annotations) ||
		!equality.Semantic.DeepEqual(old.Status.APIEnablements, now.Status.APIEnablements) {
		down := slices.DeleteFunc(slices.Collect(maps.Values(c.down)), func(down bool) bool { return !down })
		c.brake.Observe(len(c.down), len(down), c.clock.Now())
		c.retryWaiting() // first, so that whatever room this opens goes by priority
		c.recheck(func(model.Ref) bool { return true })
	}
	switch {
	case now == nil || old != nil && (old.UID != now.UID || old.Spec.SyncMode != now.Spec.SyncMode):
		c.room.mu.Lock()
		defer c.room.mu.Unlock()
		c.room.ledger.Forget(change.Object.Name)
	case old != nil && now.Spec.SyncMode == clusterv1alpha1.SyncModePull && !equality.Semantic.DeepEqual(old.Status.ResourceSummary, now.Status.ResourceSummary):
		c.Surveyed(now.Name, now.Status.ResourceSummary, c.clock.Now().Add(-agentLag))
	}
}

func (c *Controller) onOverride(change queue.Change[client.Object]) {
	namespace := change.Object.GetNamespace()
	if change.Edited() || policy.Enforced(change.Old) != policy.Enforced(change.New) {
		c.recheck(func(ref model.Ref) bool { return namespace == "" || ref.Namespace == namespace })
	}
}

func (c *Controller) onCustomization(change queue.Change[*interpreter.Customization]) {
	if change.Edited() {
		now, old := interpreter.TargetOf(change.Object), interpreter.TargetOf(cmp.Or(change.Old, change.Object))
		c.recheck(func(ref model.Ref) bool {
			return ref.GroupKind == now.GroupKind() || ref.GroupKind == old.GroupKind()
		})
	}
}

func (c *Controller) onWatchdog(change queue.Change[*scalingv1alpha1.Watchdog]) {
	if change.Edited() {
		c.queue.Push(change.Priority, slices.Concat(targets.Dependents(change.Old), targets.Dependents(change.New))...)
	}
}

func (c *Controller) onNotice(notice member.Notice) {
	if notice.Removed || notice.Stray {
		c.queue.Push(notice.Priority, notice.Ref)
	}
	c.room.arrivals.check(notice, c.Dispatcher, c.clock.Now())
	c.listeners.mu.Lock()
	waiting := c.listeners.of[notice.Ref]
	delete(c.listeners.of, notice.Ref)
	c.listeners.mu.Unlock()
	for ref := range waiting {
		c.queue.Push(notice.Priority, ref)
	}
}

func (c *Controller) recheck(concerned func(model.Ref) bool) {
	for ref := range c.active.Range {
		if ref := ref.(model.Ref); concerned(ref) {
			c.queue.Push(queue.Recheck, ref)
		}
	}
}

// listeners are the templates that want one more pass when the reports on another, or on themselves, next change. Most
// never do, so what members report costs this controller nothing.
type listeners struct {
	mu sync.Mutex
	of map[model.Ref]sets.Set[model.Ref]
}

// listen returns the reports on a template, and asks for a pass when they change.
func (p *pass) listen(to model.Ref) (*delivery.Plan, map[string]delivery.Report) {
	p.listeners.mu.Lock()
	if p.listeners.of[to] == nil {
		p.listeners.of[to] = sets.New[model.Ref]()
	}
	p.listeners.of[to].Insert(p.ref)
	p.listeners.mu.Unlock()
	return p.Dispatcher.Reports(to)
}

// follow is listen for the pass's own template.
func (p *pass) follow() {
	if plan, reports := p.listen(p.ref); plan == p.previous {
		p.reports = reports
	}
}
