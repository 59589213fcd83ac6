package replicas

import (
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Orders are the pins and freezes that bear on a target, also those that have expired.
type Orders struct {
	Pins    []Pin
	Freezes []Freeze
}

// Windows is what the plans do to a target. A plan keeps to a freeze itself, so a freeze does not override them. They
// are needed only for a target whose Record has a Pin.
type Windows struct {
	// Fleet is the whole window, also if an autoscaler gets its bounds.
	Fleet Limit
	// Clusters are the perCluster windows in force.
	Clusters []Limit
}

// wouldMove says whether the windows would take a count where the freeze does not allow.
func (w Windows) wouldMove(count int32, freeze *Freeze) bool {
	// No share is above the count, so a ceiling that allows the count lowers none.
	mayMoveShare := func(limit Limit) bool { return freeze.All || limit.Clamp(count) < count }
	return !freeze.Allows(count, w.Fleet.Clamp(count)) || slices.ContainsFunc(w.Clusters, mayMoveShare)
}

// Restraint is what Orders come to at one time. The zero value restrains nothing.
type Restraint struct {
	// Pin and Freeze are nil if there is none.
	Pin    *Pin
	Freeze *Freeze
	// from is the base that the freeze keeps.
	from int32
}

// Restrain is called before Decide, for a target whose count is known.
func (in Input) Restrain(orders Orders, windows Windows) Restraint {
	r := Restraint{Pin: PinAt(orders.Pins, in.Now), Freeze: FreezeAt(orders.Freezes, in.Now), from: in.Base()}
	if r.Freeze == nil {
		return r
	}
	live := in.Live[Count]
	stands := in.Record.Stands(live)
	if frozen := in.Record.Frozen; frozen != nil && stands {
		r.from = frozen.Base
	}
	if !r.Freeze.All && in.Record.Pin == nil && r.Pin == nil {
		r.from = min(r.from, live) // a base above a ceiling may fall, since no pod goes
	}

	switch expired := expiredPin(in.Record.Pin, orders.Pins, in.Now); {
	case expired == nil || !stands:
	case r.Pin != nil:
		if !r.Freeze.Allows(expired.Replicas, r.Pin.Replicas) {
			r.Pin = expired
		}
	case windows.wouldMove(expired.Replicas, r.Freeze):
		r.Pin = expired // only a pin can keep a count against a window
	case r.Freeze.All:
		r.from = expired.Replicas
	default:
		r.from = max(r.from, expired.Replicas)
	}
	return r
}

// RestrainForMembers is Restrain for a template whose members keep their own counts. The binding bounds their autoscalers, so
// here a freeze only keeps back a rule, whose count could add or drop a cluster.
func (in Input) RestrainForMembers(orders Orders) Restraint {
	r := in.Restrain(Orders{Freezes: orders.Freezes}, Windows{})
	r.Pin = pinInMembers(in.Record.Pin, orders, in.Now)
	return r
}

// Limit is the pin's, or else the window.
func (r Restraint) Limit(window Limit) Limit {
	if r.Pin != nil {
		return r.Pin.Limit()
	}
	return window
}

// Bound is the limit for the target's FederatedHPA. A pin has no part in it, so that the base stays as it is.
func (r Restraint) Bound(window Limit) Limit { return r.Freeze.Bound(window, r.from) }

// Keep is called after Decide. It notes the pin and the freeze in the decision's Record, and returns the base that the Limit
// applies to.
func (r Restraint) Keep(in Input, d *Decision) int32 {
	d.Record.Pin, d.Record.Frozen = r.Pin, nil
	wanted := d.Wanted(in)
	// What a Lead follows is frozen too, so a change of that which the freeze would not allow is a person's.
	followsAnEdit := in.Lead != nil && !r.Freeze.Allows(in.Base(), wanted)
	// Sync-back only shows what the members run.
	showsMembers := d.Write != nil && d.Record.By != nil && d.Record.By.Source == SyncBack
	if r.Freeze.Allows(r.from, wanted) || followsAnEdit || showsMembers {
		return wanted
	}
	d.Record.Frozen = &Frozen{Source: r.Freeze.Source, Base: r.from}
	return r.from
}

// Wait says that the freeze keeps a target from the count that is due.
func (r Restraint) Wait(due int32) model.Wait {
	wait := model.Waitf(WaitFreeze, "%s keeps the count from going to %d, until %s", r.Freeze.Source, due, Stamp(r.Freeze.Until))
	wait.Until = r.Freeze.Until
	return wait
}

// End is when the pin or the freeze next makes a difference by ending, or zero. stored is the Record after Keep.
func (r Restraint) End(stored Record, now time.Time) time.Time {
	switch {
	case r.Pin != nil && now.Before(r.Pin.Until):
		return r.Pin.Until
	case r.Pin != nil || stored.Frozen != nil:
		return r.Freeze.End()
	}
	return time.Time{}
}
