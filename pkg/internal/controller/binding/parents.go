package binding

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// parents are the bindings that depend on the template, by name.
func (p *pass) parents(ctx context.Context) (parents []bindings.Binding, err error) {
	if p.ref.Namespace == "" || p.skipped {
		return nil, nil
	}
	for _, name := range []string{p.ref.Name, ""} {
		some, err := p.related(ctx, p.cache, dependencyKey(model.Ref{GroupKind: p.ref.GroupKind, Name: name}))
		if err != nil {
			return nil, err
		}
		parents = append(parents, some...)
	}
	parents = slices.DeleteFunc(parents, func(b bindings.Binding) bool { return !p.neededBy(&b) })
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
		own = own.Union(bindings.PlacedIn(ancestors[0], bindings.ReadRecord(ancestors[0])))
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
	return bindings.Holders(parent)
}

// followParents gives the binding every cluster in which a parent may have a copy, so that it leaves after them. Unless
// it is governed by a policy of its own, it also takes their settings.
func (p *pass) followParents(ctx context.Context, b *bindings.Binding, parents []bindings.Binding, governed bool) error {
	if p.skipped {
		return nil // its copies are frozen where they are
	}
	before, preserved := b.Spec.RequiredBy, ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false)
	absent, err := p.absentParents(ctx, before, parents)
	if err != nil {
		return err
	}
	parents = slices.DeleteFunc(parents, func(parent bindings.Binding) bool { return bindings.IsTemporary(&parent) })
	kinds := sets.New[string]()
	preservedUsers, werePreserved := sets.New[string](), sets.New(p.record.PreservedUsers...)
	if len(absent) > 0 {
		kinds.Insert(p.record.UserKinds...)
		preservedUsers = werePreserved.Clone()
	}
	maps.DeleteFunc(b.Labels, func(key, _ string) bool { return strings.HasPrefix(key, workv1alpha2.DependedByLabelPrefix) })
	b.Spec.RequiredBy = absent
	var overwriting, preserving int
	for i := range parents {
		parent := &parents[i]
		kinds.Insert(bindings.Ref(parent).GroupKind.String())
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
		if governed && (ptr.Deref(parent.Spec.PreserveResourcesOnDeletion, false) || len(parent.OwnerReferences) == 0) {
			preservedUsers.Insert(parent.Name)
		}
	}
	p.record.UserKinds, p.record.PreservedUsers = sets.List(kinds), sets.List(preservedUsers)
	// A workload that was left running when it was deleted needs what it depended on. Where the template's own policy has
	// placed it, that policy goes on deciding.
	placed := sets.New(namesOf(without(b.Spec.Clusters, bindings.Evicting(b)))...)
	for _, was := range before {
		if (preserved || werePreserved.Has(was.Name)) && !slices.ContainsFunc(b.Spec.RequiredBy, func(now workv1alpha2.BindingSnapshot) bool { return now.Name == was.Name }) &&
			p.deleted(ctx, was.Name) {
			for _, target := range was.Clusters {
				if !placed.Has(target.Name) {
					p.record.Released = append(p.record.Released, target.Name)
				}
			}
		}
	}
	if governed || len(parents) == 0 || len(absent) > 0 {
		return nil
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
	return nil
}

// absentParents are the former parents whose binding is missing while their template is not, as while that binding is made
// again. They still need what they needed.
func (p *pass) absentParents(ctx context.Context, before []workv1alpha2.BindingSnapshot, parents []bindings.Binding) (absent []workv1alpha2.BindingSnapshot, err error) {
	listed := sets.New[string]()
	for i := range parents {
		listed.Insert(parents[i].Name)
	}
	replacing := slices.ContainsFunc(parents, func(parent bindings.Binding) bool { return bindings.IsTemporary(&parent) })
	for _, was := range before {
		if listed.Has(was.Name) || p.hasStoppedNaming(ctx, was.Name) {
			continue
		}
		exists, err := p.hasTemplate(ctx, was.Name)
		if err != nil {
			return nil, err
		}
		if exists || replacing {
			absent = append(absent, was)
			p.wakeAt(p.now.Add(time.Minute)) // no event tells of the deletion of a template that has no binding
		}
	}
	return absent, nil
}

// hasStoppedNaming says whether a binding exists, and does not list the template. It may have come since parents looked.
func (p *pass) hasStoppedNaming(ctx context.Context, parent string) bool {
	b := p.sibling(ctx, parent)
	return b != nil && !p.neededBy(b)
}

// neededBy says whether a binding lists the template, and the template's own policy lets it follow.
func (p *pass) neededBy(b *bindings.Binding) bool {
	// A workload that has only lost its policy keeps what it has.
	keeps := policy.ClaimOn(b) == policy.Claim{} && p.binding != nil &&
		slices.ContainsFunc(p.binding.Spec.RequiredBy, func(parent workv1alpha2.BindingSnapshot) bool { return parent.Name == b.Name })
	return (keeps || policy.MayFollow(p.chosen, policy.ClaimOn(b))) && slices.ContainsFunc(bindings.Dependencies(b), func(d podspec.Dependency) bool { return names(d, p.template) })
}

// hasTemplate says whether a workload exists whose binding would have a name.
func (p *pass) hasTemplate(ctx context.Context, binding string) (bool, error) {
	for _, kind := range p.record.UserKinds {
		ref := model.Ref{GroupKind: schema.ParseGroupKind(kind), Namespace: p.ref.Namespace}
		// A binding's name usually shows its template's. Otherwise all of the kind are looked at.
		if name, plain := strings.CutSuffix(binding, "-"+strings.ToLower(ref.GroupKind.Kind)); plain {
			ref.Name = name
		}
		objects, err := p.objectsOf(ctx, ref)
		if err != nil {
			return false, err
		}
		for _, object := range objects {
			if object.GetDeletionTimestamp() == nil && slices.Contains(bindings.Names(model.RefOf(object)), binding) {
				return true, nil
			}
		}
	}
	return false, nil
}
