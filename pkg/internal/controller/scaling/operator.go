package scaling

import (
	"context"
	"fmt"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// onOperator looks at a namespace's workloads again when a rollout-operator there starts or stops.
func (r *reconciler) onOperator(change templates.Change) {
	if r.Dispatcher != nil || change.Initial || change.Ref.GroupKind != mirror.Deployment || mirror.IsOperator(change.Old) == mirror.IsOperator(change.New) {
		return
	}
	r.queue.Push(queue.News, slices.DeleteFunc(r.links.all(), func(ref model.Ref) bool { return ref.Namespace != change.Ref.Namespace })...)
}

// consultOperator finds out whether a rollout-operator sizes the target. On a hub none does, since the copies come without
// the annotations that it acts on.
func (p *pass) consultOperator(ctx context.Context) error {
	if p.Dispatcher != nil || p.Operator.TakeOver || p.target == nil || p.ref.GroupKind != mirror.StatefulSet || p.links.settingsOf(p.target.object).Follows == nil {
		return nil
	}
	deployments, err := p.Store.List(ctx, mirror.Deployment, p.ref.Namespace)
	if err != nil {
		return fmt.Errorf("looking for a rollout-operator: %w", err)
	}
	p.operatorSign = p.Operator.Sign(deployments)
	return nil
}

// leadByOperator has the live count overrule every source.
func (p *pass) leadByOperator() {
	p.in.Lead = &replicas.Lead{
		Source: replicas.Mirror, Name: "what it follows", Count: p.target.instance().Own(p.in.Live[replicas.Count]), Why: "rollout-operator sizes the workload",
	}
	p.waits = append(p.waits, model.Waitf(replicas.WaitOperator,
		"the count is left to rollout-operator, because %s; if that is gone, start tideway standalone with --take-over-from-rollout-operator", p.operatorSign))
}

// leaveToOperator stands in for the windows, holds and gates. It only undoes a hold from before the rollout-operator came.
func (p *pass) leaveToOperator() (write bool) {
	p.forgetPods(siteKey{Ref: p.ref})
	p.turns.withdraw(siteKey{Ref: p.ref})
	p.allowance.count = p.in.Lead.Count
	_, p.allowance.marks = p.target.instance().Hold(p.allowance.count, nil)
	p.limited = true
	return p.decision.Limit(p.in, p.allowance.count, p.waits) || p.allowance.marks != nil
}
