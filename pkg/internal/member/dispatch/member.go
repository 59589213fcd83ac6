package dispatch

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var _ member.Fleet = (*Dispatcher)(nil)

// Member implements member.Fleet.
func (d *Dispatcher) Member(name string) member.Member { return named{d, name} }

type named struct {
	dispatcher *Dispatcher
	name       string
}

func (m named) Name() string { return m.name }

func (m named) Connection() *member.Connection { return m.dispatcher.Connection(m.name) }

func (m named) Allow(ref model.Ref, allowance delivery.Allowance, done func(error)) {
	done(m.allow(ref, allowance))
}

func (m named) allow(ref model.Ref, allowance delivery.Allowance) error {
	d := m.dispatcher
	if m.Connection() == nil {
		return member.ErrUnreachable
	}
	plan, reports := d.Reports(ref)
	if allowance.NeedsWrite(reports[m.name].Copy) {
		if _, targeted := reports[m.name]; !targeted {
			return member.ErrSuperseded
		}
		patch, err := allowance.Patch(plan.ReplicasPath)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(d.lifetime, visitTimeout)
		defer cancel()
		if err := d.Patch(ctx, plan, m.name, patch); err != nil {
			return err
		}
	}
	d.explain(ref, m.name, allowance.Share, allowance.Waits)
	return nil
}
