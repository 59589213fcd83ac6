package binding

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// GoesEverywhere is true for a Namespace that needs no policy and has no binding. Its decision reads no reports.
func (s *Snapshot) GoesEverywhere() bool {
	return s.Ref.GroupKind == policy.NamespaceKind && s.Template != nil && s.Binding == nil && s.Skip.Automatic(s.selectable())
}

// propagateNamespace sends a Namespace to every member that it allows. It has no binding: the marks on the members' copies are
// the record. A copy in another member stays, since all that is in it would go with it.
func propagateNamespace(s *Snapshot) Outcome {
	if ask := confirmAllowed(s, false); ask.Any() {
		return Outcome{Ask: ask}
	}
	// It is always news, because whatever is in a namespace waits for it.
	plan := &delivery.Plan{Ref: s.Ref, GVK: s.Kind.GVK, Fresh: true, Origin: delivery.Origin{Template: s.Template.GetUID()}}
	overrides, allowed := newOverrider(s), allowedOf(s)
	members := s.Fleet.memberships(len(overrides.policies) > 0)
	plan.Targets = make(map[string]delivery.Target, len(members))
	variants := map[string]namespaceVariant{}
	for _, cluster := range members {
		if why := notAllowed(allowed, cluster); !why.IsZero() {
			plan.Targets[cluster.Name] = delivery.Target{Action: delivery.Freeze, Why: why}
			continue
		}
		key := override.Variant(overrides.policies, cluster)
		variant, rendered := variants[key]
		if !rendered {
			source := render.Source{Template: s.Template, Hub: s.Hub}
			source.Override = overrides.hookFor(cluster, &rendering{})
			variant.manifests, variant.err = render.NewForMembers(source)
			variants[key] = variant
		}
		plan.Targets[cluster.Name] = variant.targetFor(cluster.UID, s.Delivery.order(cluster.Name).Manifest)
	}
	return Outcome{Plan: plan}
}

// namespaceVariant is a Namespace for the members that have the same overrides, or why it cannot be rendered.
type namespaceVariant struct {
	manifests *render.ForMembers
	err       error
}

func (v namespaceVariant) targetFor(membership types.UID, earlier *render.Manifest) delivery.Target {
	result := rendering{err: v.err}
	if v.err == nil {
		result.manifest, result.err = v.manifests.For(membership, earlier)
	}
	if result.err != nil {
		return delivery.Target{Action: delivery.Freeze, Why: result.failure(), Shown: delivery.Failed}
	}
	return delivery.Target{Manifest: result.manifest}
}

// withdrawNamespace takes a deleted Namespace back from the members that hold it. The plan in force only adds those that cannot
// be asked now. Without it they keep their copies until they are connected, and are then found to hold them.
func withdrawNamespace(s *Snapshot) Outcome {
	plan := &delivery.Plan{Ref: s.Ref, GVK: s.Kind.GVK, Targets: map[string]delivery.Target{}}
	var waiting bool
	for _, cluster := range s.Fleet.members() {
		deleted := departure.Case{Kind: s.Ref.GroupKind, Cause: departure.TemplateDeleted}
		membership, holds := s.NamespaceHolders[cluster]
		report, ordered := s.Delivery.Reports[cluster]
		switch {
		case holds:
			// What a cluster took with it when it left is its own, also after it has joined again.
			deleted.Preserved = s.Fleet.Cluster(cluster).UID != membership
		case ordered:
			deleted.Preserved = s.Delivery.order(cluster).Action == delivery.Release
		default:
			continue
		}
		plan.Targets[cluster] = delivery.Depart(deleted)
		waiting = waiting || report.State != delivery.Removed
	}
	if !waiting {
		return Outcome{Forget: true}
	}
	if barrier := (Barrier{Template: s.Ref}); !s.confirmed(barrier) {
		return Outcome{Ask: Questions{Barriers: []Barrier{barrier}}}
	}
	return Outcome{Plan: plan}
}
