package binding

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// relationIndex finds a namespace's bindings by what they depend on, and by their affinity groups.
const relationIndex = "relation"

// dependencyKey has no name for a dependency that is selected by labels.
func dependencyKey(ref model.Ref) string {
	return "needs " + ref.GroupKind.String() + "/" + ref.Name
}

func refOf(d podspec.Dependency) model.Ref {
	return model.NewRef(d.APIVersion, d.Kind, d.Namespace, d.Name)
}

func relations(object client.Object) (keys []string) {
	b := bindings.From(object)
	for _, d := range bindings.Dependencies(b) {
		keys = append(keys, dependencyKey(refOf(d)))
	}
	if groups := b.Spec.WorkloadAffinityGroups; groups != nil {
		keys = append(keys, "with "+groups.AffinityGroup, "without "+groups.AntiAffinityGroup)
	}
	return keys
}

// related returns the cache's own bindings.
func (p *pass) related(ctx context.Context, reader client.Reader, key string) ([]bindings.Binding, error) {
	var list workv1alpha2.ResourceBindingList
	if err := reader.List(ctx, &list, client.InNamespace(p.ref.Namespace), client.MatchingFields{relationIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing related bindings: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(b bindings.Binding) bool { return bindings.Ref(&b) == p.ref }), nil
}

// pushDependencies pushes a Ref without a name for those that are selected by labels.
func (c *Controller) pushDependencies(priority queue.Priority, parents ...*bindings.Binding) {
	for _, b := range parents {
		for _, d := range bindings.Dependencies(b) {
			c.queue.Push(priority, refOf(d))
		}
	}
}

// objectsOf returns the objects of a kind in a namespace, or only the one that is named. A kind that is not there has none.
func (c *Controller) objectsOf(ctx context.Context, ref model.Ref) (objects []*unstructured.Unstructured, err error) {
	var object *unstructured.Unstructured
	if ref.Name == "" {
		objects, err = c.Store.List(ctx, ref.GroupKind, ref.Namespace)
	} else if object, err = c.Store.Get(ctx, ref); object != nil {
		objects = append(objects, object)
	}
	if errors.Is(err, model.ErrNotServed) || errors.Is(err, model.ErrNotWatchable) {
		err = nil
	}
	return objects, err
}

func (c *Controller) revisitKind(ctx context.Context, ref model.Ref) error {
	objects, err := c.objectsOf(ctx, ref)
	for _, object := range objects {
		c.queue.Push(queue.News, model.RefOf(object))
	}
	return err
}

func names(d podspec.Dependency, object *unstructured.Unstructured) bool {
	if refOf(d).GroupKind != object.GroupVersionKind().GroupKind() || d.Name != "" {
		return refOf(d) == model.RefOf(object)
	}
	selector, err := metav1.LabelSelectorAsSelector(d.LabelSelector)
	return err == nil && selector.Matches(labels.Set(object.GetLabels()))
}

// noteDependencies lists in the binding what the template needs. What it no longer does stays listed until every member
// has the template that can do without.
func (p *pass) noteDependencies(b *bindings.Binding) {
	old, before := bindings.Dependencies(b), b.Annotations[workv1alpha2.DependenciesAnnotation]
	if !b.Spec.PropagateDeps || b.Namespace == "" {
		annotate(b, workv1alpha2.DependenciesAnnotation, "")
		controllerutil.RemoveFinalizer(b, workv1alpha2.DependenciesFinalizer)
		p.record.DependencyRules, p.record.Unnamed = "", nil
		return
	}
	var err error
	if p.needs, err = p.rules.Dependencies(p.template); err != nil {
		p.frozen, p.broken = err.Error(), true
		p.scriptFailed(err, "GetDependenciesFailed")
		return
	}
	rules := p.rules.Fingerprint(interpreter.GetDependencies)
	p.record.Unnamed = departure.KeepUnnamed(departure.Dependencies{
		Listed: old, Named: p.needs, Unnamed: p.record.Unnamed, RulesChanged: rules != p.record.DependencyRules,
	})
	p.record.DependencyRules = rules
	if len(p.record.Unnamed) > 0 {
		p.remarks = append(p.remarks, fmt.Sprintf("%d dependencies that only an earlier script named still follow it", len(p.record.Unnamed)))
	}
	needed := podspec.Tidy(slices.Concat(p.needs, p.record.Unnamed))
	listed := podspec.Tidy(slices.Concat(needed, old))
	if len(listed) > len(needed) {
		p.follow()
		if p.applied() {
			listed = needed
		}
	}
	listDependencies(b, listed)
	if controllerutil.AddFinalizer(b, workv1alpha2.DependenciesFinalizer); before == "" {
		p.afterwards(func() {
			p.Events.Normal("GetDependenciesSucceed", fmt.Sprintf("it has %d", len(listed)), p.about())
			p.Events.Normal("SyncScheduleResultToDependenciesSucceed", "the dependencies follow this binding's clusters", bindings.About(b))
		})
	}
}

func listDependencies(b *bindings.Binding, list []podspec.Dependency) {
	text, _ := json.Marshal(append([]podspec.Dependency{}, list...)) // strings always encode
	annotate(b, workv1alpha2.DependenciesAnnotation, string(text))
}

// applied says whether every member that is to have a copy has this generation of the template.
func (p *pass) applied() bool {
	if p.previous == nil || p.previous.Origin.Generation != p.template.GetGeneration() {
		return false
	}
	for cluster, target := range p.previous.Targets {
		if state := p.reports[cluster].State; !target.Leaving() && state != delivery.Applied && state != delivery.Waiting {
			return false
		}
	}
	return true
}

// lackingDependencies names, by cluster, a dependency that is on its way there. One that is missing on the hub, frozen or
// refused holds nothing up.
func (p *pass) lackingDependencies(ctx context.Context, clusters []string) (map[string]string, error) {
	lacking := map[string]string{}
	for _, d := range p.needs {
		objects, err := p.objectsOf(ctx, refOf(d))
		if err != nil {
			return nil, err
		}
		if len(objects) == 0 && d.Name != "" && p.newlyNeeds(d) {
			// It may have been made just before the workload. One that cannot be read, as under an impossible name, is missing.
			if object, _ := p.live(ctx, refOf(d)); object != nil {
				objects = append(objects, object)
			}
		}
		for _, object := range objects {
			ref := model.RefOf(object)
			kind, _ := p.Store.Kind(ctx, ref.GroupKind) // it has just been read
			if ref == p.ref || !names(d, object) || object.GetDeletionTimestamp() != nil || p.Skip.Template(policy.TemplateOf(object, kind)) {
				continue
			}
			plan, reports := p.listen(ref)
			for _, cluster := range clusters {
				report, planned := reports[cluster]
				if planned && !plan.Targets[cluster].Leaving() && (plan.Targets[cluster].Action == delivery.Freeze || report.Copy != nil || report.State == delivery.Failed) {
					continue
				}
				lacking[cluster] = max(lacking[cluster], ref.GroupKind.Kind+" "+ref.Name)
				if plan == nil {
					p.wakeAt(p.now.Add(time.Second)) // it may be deleted before it ever has a plan
				}
			}
		}
	}
	return lacking, nil
}

// newlyNeeds is false once a plan has gone ahead with a dependency listed, so that one which the hub never has costs no
// read in later passes.
func (p *pass) newlyNeeds(d podspec.Dependency) bool {
	if p.previous != nil {
		for _, target := range p.previous.Targets {
			if target.Shown == delivery.Pending {
				return true
			}
		}
	}
	return p.binding == nil || !slices.ContainsFunc(bindings.Dependencies(p.binding), func(listed podspec.Dependency) bool { return refOf(listed) == refOf(d) })
}
