package binding

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/render"
)

// propagateNamespace sends a Namespace to every member, or takes a deleted one back. It has no binding: the marks on
// the members' copies are the record.
func (p *pass) propagateNamespace(ctx context.Context) error {
	plan := &dispatch.Plan{Ref: p.ref, GVK: p.kind.GVK, Targets: map[string]dispatch.Target{}}
	if p.template == nil {
		return p.withdrawNamespace(ctx, plan)
	}
	manifest, err := render.Render(render.Source{Template: p.template, Hub: p.Dispatcher.Hub()}, render.Share{})
	if err != nil {
		return err
	}
	for cluster := range p.fleet {
		if p.fleet.isMember(cluster) {
			plan.Targets[cluster] = dispatch.Target{Action: dispatch.Apply, Manifest: manifest}
		}
	}
	// Whatever is in a namespace waits for it.
	plan.Fresh, plan.Origin.Template = true, p.template.GetUID()
	p.Dispatcher.Set(plan)
	return nil
}

func (p *pass) withdrawNamespace(ctx context.Context, plan *dispatch.Plan) error {
	for _, cluster := range p.Dispatcher.HoldersOfNamespace(p.ref.Name) {
		if p.fleet.isMember(cluster) {
			plan.Targets[cluster] = dispatch.Target{Action: dispatch.Delete}
		}
	}
	if p.previous != nil {
		for cluster := range p.previous.Targets {
			plan.Targets[cluster] = dispatch.Target{Action: dispatch.Delete}
		}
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
