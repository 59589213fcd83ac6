package binding

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/podspec"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/queue"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// relationIndex finds a namespace's bindings by what they depend on, and by their affinity groups.
const relationIndex = "relation"

// dependencyKey has no name for a dependency that is selected by labels.
func dependencyKey(ref templates.Ref) string {
	return "needs " + ref.GroupKind.String() + "/" + ref.Name
}

func refOf(d podspec.Dependency) templates.Ref {
	return templates.NewRef(d.APIVersion, d.Kind, d.Namespace, d.Name)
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
func (c *Controller) objectsOf(ctx context.Context, ref templates.Ref) (objects []*unstructured.Unstructured, err error) {
	var object *unstructured.Unstructured
	if ref.Name == "" {
		objects, err = c.Store.List(ctx, ref.GroupKind, ref.Namespace)
	} else if object, err = c.Store.Get(ctx, ref); object != nil {
		objects = append(objects, object)
	}
	if errors.Is(err, templates.ErrNotServed) || errors.Is(err, templates.ErrNotWatchable) {
		err = nil
	}
	return objects, err
}

func (c *Controller) revisitKind(ctx context.Context, ref templates.Ref) error {
	objects, err := c.objectsOf(ctx, ref)
	for _, object := range objects {
		c.queue.Push(queue.News, templates.RefOf(object))
	}
	return err
}

func names(d podspec.Dependency, object *unstructured.Unstructured) bool {
	if refOf(d).GroupKind != object.GroupVersionKind().GroupKind() || d.Name != "" {
		return refOf(d) == templates.RefOf(object)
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
		return
	}
	var err error
	if p.needs, err = p.rules.Dependencies(p.template); err != nil {
		p.frozen, p.broken = err.Error(), true
		p.scriptFailed(err, "GetDependenciesFailed")
		return
	}
	listed := podspec.Tidy(slices.Concat(p.needs, old))
	if len(listed) > len(p.needs) {
		if p.follow(); p.applied() {
			listed = p.needs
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
		if state := p.reports[cluster].State; !target.Leaving() && state != dispatch.Applied && state != dispatch.Waiting {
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
			ref := templates.RefOf(object)
			kind, _ := p.Store.Kind(ctx, ref.GroupKind) // it has just been read
			if ref == p.ref || !names(d, object) || object.GetDeletionTimestamp() != nil || p.Skip.Template(policy.TemplateOf(object, kind)) {
				continue
			}
			plan, reports := p.listen(ref)
			for _, cluster := range clusters {
				report, planned := reports[cluster]
				if planned && !plan.Targets[cluster].Leaving() && (plan.Targets[cluster].Action == dispatch.Freeze || report.Copy != nil || report.State == dispatch.Failed) {
					continue
				}
				if lacking[cluster] = max(lacking[cluster], ref.GroupKind.Kind+" "+ref.Name); !planned {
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
			if target.Shown == dispatch.Pending {
				return true
			}
		}
	}
	return p.binding == nil || !slices.ContainsFunc(bindings.Dependencies(p.binding), func(listed podspec.Dependency) bool { return refOf(listed) == refOf(d) })
}

// parents are the bindings that depend on the template, by name.
func (p *pass) parents(ctx context.Context) (parents []bindings.Binding, err error) {
	if p.ref.Namespace == "" {
		return nil, nil
	}
	for _, name := range []string{p.ref.Name, ""} {
		some, err := p.related(ctx, p.cache, dependencyKey(templates.Ref{GroupKind: p.ref.GroupKind, Name: name}))
		if err != nil {
			return nil, err
		}
		parents = append(parents, some...)
	}
	parents = slices.DeleteFunc(parents, func(b bindings.Binding) bool {
		return p.Skip.Template(p.seen()) || !slices.ContainsFunc(bindings.Dependencies(&b), func(d podspec.Dependency) bool { return names(d, p.template) })
	})
	slices.SortFunc(parents, func(a, b bindings.Binding) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(parents, func(a, b bindings.Binding) bool { return a.Name == b.Name }), nil
}

func dependedByLabel(parent *bindings.Binding) string {
	hash := fnv.New32a()
	hash.Write([]byte(parent.Namespace + "/" + parent.Name))
	return workv1alpha2.DependedByLabelPrefix + strings.Map(func(digit rune) rune { return rune("456789bcdf"[digit-'0']) }, fmt.Sprint(hash.Sum32()))
}

// sibling is the cached binding of that name in the template's namespace, or nil.
func (p *pass) sibling(ctx context.Context, name string) *bindings.Binding {
	b := &bindings.Binding{}
	if p.cache.Get(ctx, client.ObjectKey{Namespace: p.ref.Namespace, Name: name}, b) != nil {
		return nil
	}
	return b
}

// deleted tells a former parent that is going from one that no longer names the template.
func (p *pass) deleted(ctx context.Context, parent string) bool {
	b := p.sibling(ctx, parent)
	if b == nil || b.DeletionTimestamp != nil {
		return true
	}
	objects, _ := p.objectsOf(ctx, bindings.Ref(b)) // in doubt, the copies stay
	return len(objects) == 0 || objects[0].GetDeletionTimestamp() != nil
}

// demanded are the clusters in which a parent needs the template. Objects that depend on each other would keep each other
// everywhere for ever, so in a cycle only the clusters count that one of the others was itself placed in.
func (p *pass) demanded(ctx context.Context, b, parent *bindings.Binding) sets.Set[string] {
	own, seen := sets.New[string](), sets.New(parent.Name)
	for ancestors := []*bindings.Binding{parent}; len(ancestors) > 0; ancestors = ancestors[1:] {
		own = own.Union(placedIn(ancestors[0], bindings.ReadRecord(ancestors[0])))
		for _, next := range ancestors[0].Spec.RequiredBy {
			if !seen.Has(next.Name) && next.Name != b.Name {
				if ancestor := p.sibling(ctx, next.Name); ancestor != nil {
					ancestors = append(ancestors, ancestor)
				}
			}
			seen.Insert(next.Name)
		}
	}
	if seen.Has(b.Name) {
		return own
	}
	return holders(parent)
}

// followParents gives the binding every cluster in which a parent may have a copy, so that it leaves after them. Unless
// it is governed by a policy of its own, it also takes their settings.
func (p *pass) followParents(ctx context.Context, b *bindings.Binding, parents []bindings.Binding, governed bool) {
	before, preserved := b.Spec.RequiredBy, ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false)
	maps.DeleteFunc(b.Labels, func(key, _ string) bool { return strings.HasPrefix(key, workv1alpha2.DependedByLabelPrefix) })
	b.Spec.RequiredBy = nil
	var overwriting, preserving int
	for i := range parents {
		parent := &parents[i]
		snapshot := workv1alpha2.BindingSnapshot{Namespace: parent.Namespace, Name: parent.Name}
		for _, cluster := range slices.DeleteFunc(sets.List(p.demanded(ctx, b, parent)), func(name string) bool { return !p.fleet.isMember(name) }) {
			snapshot.Clusters = append(snapshot.Clusters, workv1alpha2.TargetCluster{Name: cluster})
		}
		b.Spec.RequiredBy = append(b.Spec.RequiredBy, snapshot)
		metav1.SetMetaDataLabel(&b.ObjectMeta, dependedByLabel(parent), parent.Labels[idLabelOf(parent)])
		if parent.Spec.ConflictResolution == policyv1alpha1.ConflictOverwrite {
			overwriting++
		}
		if ptr.Deref(parent.Spec.PreserveResourcesOnDeletion, false) || parent.DeletionTimestamp != nil && len(parent.OwnerReferences) == 0 {
			preserving++
		}
	}
	// A workload that was left running when it was deleted needs what it depended on.
	for _, was := range before {
		if preserved && !slices.ContainsFunc(b.Spec.RequiredBy, func(now workv1alpha2.BindingSnapshot) bool { return now.Name == was.Name }) &&
			p.deleted(ctx, was.Name) {
			for _, target := range was.Clusters {
				p.record.Released = append(p.record.Released, target.Name)
			}
		}
	}
	if governed || len(parents) == 0 {
		return
	}
	b.Spec.ConflictResolution = map[bool]policyv1alpha1.ConflictResolution{true: policyv1alpha1.ConflictOverwrite, false: policyv1alpha1.ConflictAbort}[overwriting > 0]
	if b.Spec.PreserveResourcesOnDeletion = nil; preserving > 0 {
		b.Spec.PreserveResourcesOnDeletion = new(true)
	}
	if overwriting%len(parents) > 0 || preserving%len(parents) > 0 {
		p.afterwards(func() {
			if p.binding == nil || p.binding.Generation != b.Generation {
				p.Events.Warning("DependencyPolicyConflict", "the workloads that need this object disagree on conflictResolution or preserveResourcesOnDeletion; Overwrite and true win", bindings.About(b))
			}
		})
	}
}
