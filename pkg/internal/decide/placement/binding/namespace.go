package binding

import (
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// propagateNamespace sends a Namespace to every member that it allows. It has no binding: the marks on the members' copies are
// the record. A copy in another member stays, since all that is in it would go with it.
func propagateNamespace(s *Snapshot) Outcome {
	if ask := confirmAllowed(s, false); ask.Any() {
		return Outcome{Ask: ask}
	}
	// It is always news, because whatever is in a namespace waits for it.
	plan := &delivery.Plan{Ref: s.Ref, GVK: s.Kind.GVK, Targets: map[string]delivery.Target{}, Fresh: true, Origin: delivery.Origin{Template: s.Template.GetUID()}}
	overrides, allowed := newOverrider(s), allowedOf(s)
	for _, name := range s.Fleet.members {
		if why := notAllowed(s, allowed, name); !why.IsZero() {
			plan.Targets[name] = delivery.Target{Action: delivery.Freeze, Why: why}
			continue
		}
		cluster := s.Fleet.byName[name]
		source := render.Source{Template: s.Template, Hub: s.Hub, Annotations: map[string]string{render.MembershipAnnotation: string(cluster.UID)}}
		rendered := overrides.renderFor(cluster, source, render.Share{})
		if rendered.err == nil {
			plan.Targets[name] = delivery.Target{Manifest: rendered.manifest}
		} else {
			plan.Targets[name] = delivery.Target{Action: delivery.Freeze, Why: rendered.failure(), Shown: delivery.Failed}
		}
	}
	return Outcome{Plan: plan}
}

// withdrawNamespace takes a deleted Namespace back from the members that hold it. The plan in force only adds those that cannot
// be asked now. Without it they keep their copies until they are connected, and are then found to hold them.
func withdrawNamespace(s *Snapshot) Outcome {
	plan := &delivery.Plan{Ref: s.Ref, GVK: s.Kind.GVK, Targets: map[string]delivery.Target{}}
	var waiting bool
	for _, cluster := range s.Fleet.members {
		deleted := departure.Case{Kind: s.Ref.GroupKind, Cause: departure.TemplateDeleted}
		membership, holds := s.NamespaceHolders[cluster]
		report, ordered := s.Delivery.Reports[cluster]
		switch {
		case holds:
			// What a cluster took with it when it left is its own, also after it has joined again.
			deleted.Preserved = s.Fleet.byName[cluster].UID != membership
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
