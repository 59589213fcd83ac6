package binding

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// propagateNamespace sends a Namespace to every member, or takes a deleted one back. It has no binding: the marks on
// the members' copies are the record.
func (p *pass) propagateNamespace(ctx context.Context) error {
	plan := &delivery.Plan{Ref: p.ref, GVK: p.kind.GVK, Targets: map[string]delivery.Target{}}
	if p.template == nil {
		return p.withdrawNamespace(ctx, plan)
	}
	r, err := p.newRenderer(ctx, render.Source{Template: p.template, Hub: p.Dispatcher.Hub()})
	if err != nil {
		return err
	}
	r.shared = nil
	for name, cluster := range p.fleet {
		if !p.fleet.isMember(name) {
			continue
		}
		r.source.Annotations = map[string]string{render.MembershipAnnotation: string(cluster.UID)}
		var target delivery.Target
		if target.Manifest, err = r.render(name, 0); err != nil {
			target = delivery.Target{Action: delivery.Freeze, Why: because(conditions.Shorten(err.Error())), Shown: delivery.Failed}
		}
		plan.Targets[name] = target
	}
	// Whatever is in a namespace waits for it.
	plan.Fresh, plan.Origin.Template = true, p.template.GetUID()
	p.Dispatcher.Set(plan)
	return nil
}

func (p *pass) withdrawNamespace(ctx context.Context, plan *delivery.Plan) error {
	deleted := departure.Case{Kind: p.ref.GroupKind, Cause: departure.TemplateDeleted}
	if p.previous != nil {
		for cluster, target := range p.previous.Targets {
			if plan.Targets[cluster] = target; !target.Leaving() {
				plan.Targets[cluster] = delivery.Depart(deleted)
			}
		}
	}
	for cluster, membership := range p.Dispatcher.HoldersOfNamespace(p.ref.Name) {
		// What a cluster took with it when it left is its own, also after it has joined again.
		deleted.Preserved = p.fleet.isMember(cluster) && p.fleet[cluster].UID != membership
		plan.Targets[cluster] = delivery.Depart(deleted)
	}
	var waiting bool
	for cluster := range plan.Targets {
		if !p.fleet.isMember(cluster) {
			delete(plan.Targets, cluster)
		} else {
			waiting = waiting || p.awaits(cluster)
		}
	}
	if !waiting {
		p.Dispatcher.Forget(p.ref)
		p.active.Delete(p.ref)
		return nil
	}
	if live, err := p.live(ctx, p.ref); live != nil || err != nil {
		return err // if it exists, the cache is behind, and its event will follow
	}
	p.Dispatcher.Set(plan)
	return nil
}
