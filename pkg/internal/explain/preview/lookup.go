package preview

import (
	"cmp"
	"maps"
	"slices"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Objects implements binding.Lookup, as do the other methods in this file.
func (o *outlook) Objects(ref model.Ref) []*unstructured.Unstructured {
	kind, err := o.stage.Kind(o.ctx, ref.GroupKind)
	if isNotServed(err) || err == nil && kind.Namespaced != (ref.Namespace != "") {
		return nil
	}
	if ref.Name == "" {
		all, err := o.stage.List(o.ctx, ref.GroupKind, ref.Namespace)
		o.keep(err)
		return all
	}
	object, err := o.stage.Get(o.ctx, ref)
	o.keep(err)
	if object == nil {
		return nil
	}
	return []*unstructured.Unstructured{object}
}

func (o *outlook) Kind(groupKind schema.GroupKind) model.Kind {
	kind, err := o.stage.Kind(o.ctx, groupKind)
	o.keep(err)
	return kind
}

func (o *outlook) Delivery(ref model.Ref) binding.Delivery {
	if ref.Namespace != o.namespace {
		// This is a custom kind's CRD, and nothing counts as still on its way.
		return binding.Delivery{Plan: &delivery.Plan{Origin: delivery.Origin{Binding: ref.Name}}}
	}
	return binding.Delivery{Plan: o.plans[ref]}
}

func (o *outlook) BindingOf(ref model.Ref) *bindings.Binding {
	b, _ := o.find(ref)
	return b
}

func (o *outlook) BindingNamed(name string) *bindings.Binding { return o.storedBindings()[name] }

func (o *outlook) Related(relation bindings.Relation) (found []*bindings.Binding) {
	stored := o.storedBindings()
	for _, name := range sets.List(o.related[relationIn{o.namespace, relation}]) {
		if b := stored[name]; b != nil && slices.Contains(bindings.Relations(b), relation) {
			found = append(found, b)
		}
	}
	return found
}

func (o *outlook) AllBindings() []*bindings.Binding {
	return slices.SortedFunc(maps.Values(o.storedBindings()), func(a, b *bindings.Binding) int { return cmp.Compare(a.Name, b.Name) })
}

func (o *outlook) Overrides(ref model.Ref) []*override.Policy {
	return o.surroundingsIn(ref.Namespace).Overrides
}

func (o *outlook) Revision(workload model.Ref, name string) []byte {
	return o.revisions.data[revision.SecretName(workload, name)]
}

func (o *outlook) References(p *policy.Policy) (found policy.References) {
	if name := policy.StrategyOf(p); name != "" {
		found.Strategy = o.strategy(strategyRef(p.Namespace, name))
	}
	for _, other := range o.surroundingsIn(p.Namespace).Overrides {
		if other.Namespace == p.Namespace && slices.Contains(p.Spec.DependentOverrides, other.Name) {
			found.Overrides = append(found.Overrides, other.Name)
		}
	}
	if o.stage.unread.Has(model.Ref{GroupKind: overrideKind, Namespace: p.Namespace}) || p.Namespace == "" && o.stage.unread.Has(model.Ref{GroupKind: clusterOverrideKind}) {
		found.Overrides = p.Spec.DependentOverrides // they are not known to be missing
	}
	if p.Spec.SchedulePriority == nil || p.Spec.SchedulePriority.PriorityClassName == "" {
		return found
	}
	ref := model.Ref{GroupKind: priorityClassKind, Name: p.Spec.SchedulePriority.PriorityClassName}
	for _, class := range o.Objects(ref) {
		found.Priority = new(convert[schedulingv1.PriorityClass](o, class).Value)
	}
	if o.stage.unread.Has(ref) {
		found.Priority = new(int32)
	}
	return found
}

func (o *outlook) EditedAt(p *policy.Policy) string { return p.ResourceVersion }

func (o *outlook) Free(cluster *clusterv1alpha1.Cluster, request capacity.Request) int32 {
	return o.ledger.Free(cluster, request, o.now)
}
