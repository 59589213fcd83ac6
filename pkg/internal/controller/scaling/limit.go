package scaling

import (
	"context"
	"errors"
	"fmt"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// limit applies the window, the holds and the gates to the decision, and says whether there is something to write. On a
// hub the last two apply to each member's copy.
func (p *pass) limit(ctx context.Context) (write bool, err error) {
	live, counted := p.in.Live[replicas.Count]
	if p.ref.GroupKind == targets.HPA && p.in.Live != nil {
		return p.decision.Narrow(p.in, p.window), nil
	}
	if !p.concerned || !counted || !p.target.keepsRecord() || p.links.isCopy(p.target.object) {
		return p.decision.Write != nil, nil
	}
	if p.operatorSign != "" {
		return p.leaveToOperator(), nil
	}
	p.contest(ctx)
	base := p.decision.Wanted(p.in)
	wanted := p.window.Clamp(base)
	forbidden := wanted < live && p.settings.NoDownscale
	if forbidden && base < live && p.decision.Write != nil && p.in.Lead == nil {
		return false, errors.New(noDownscale(wanted).Message)
	}
	switch p.allowance.count = wanted; {
	case p.Dispatcher == nil:
		p.site = &site{
			siteKey: siteKey{Ref: p.ref}, Instance: p.target.instance(), settings: p.settings, window: p.window, now: p.in.Now,
			pods: p.local, peers: p.dynamic.Resource(p.target.kind.Resource).Namespace(p.ref.Namespace),
		}
		if p.allowance, err = p.allow(ctx, *p.site, base); err != nil {
			return false, err
		}
	case forbidden:
		p.allowance = allowance{count: live, waits: []model.Wait{noDownscale(wanted)}}
	}
	if p.waits = append(p.waits, p.allowance.waits...); p.allowance.undecided {
		p.waits = p.in.Record.Waits
	}
	if !p.allowance.again.IsZero() {
		p.wakeAt(p.allowance.again)
	}
	p.limited = true
	return p.decision.Limit(p.in, p.allowance.count, p.waits) || p.allowance.marks != nil, nil
}

func (p *pass) reportLimits() {
	key := siteKey{Ref: p.ref}
	if p.failure != nil {
		if p.site != nil && p.limited && p.allowance.count < *p.site.Count {
			p.board.refuse(key, p.failure, p.in.Now)
		}
		if p.limited && len(p.crons)+len(p.autoscalers) == 0 {
			p.Events.Warning("ScaleFailed", p.failure.Error(), p.target.about())
		}
		return
	}
	if !p.limited {
		p.forget(key)
		return
	}
	about := p.target.about()
	if lead := p.in.Lead; lead != nil && p.wroteFor(lead.Source) {
		p.Events.Normal("CountFollowed", fmt.Sprintf("the count is to be %d: %s", lead.Count, lead.Why), about)
	}
	if count, changed := p.decision.Write[replicas.Count]; changed && p.written && p.decision.Record.Pending() && count == p.window.Clamp(*p.decision.Record.Base) && p.window.Window != "" {
		p.Events.Normal("WindowApplied", fmt.Sprintf("the count is %d in place of %d: %s, by %s", count, *p.decision.Record.Base, p.window.Bounds(), p.window.Source()), about)
	}
	if p.site != nil && p.written {
		p.announceWrite(*p.site, about, p.allowance)
	}
	p.announceWaits(key, about, p.in.Record.Waits, p.waits)
}

// forget is for a site that needs no more looking after.
func (r *reconciler) forget(key siteKey) {
	r.forgetPods(key)
	r.board.remove(key)
	r.turns.withdraw(key)
}
