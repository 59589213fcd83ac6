package gates

import (
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// zonePoll is how often a decrease looks at another zone's pods, which in a member are not watched.
	zonePoll = 2 * time.Second
	// longestZoneWait is how soon it looks again at the latest, since a zone's minimum time may be edited.
	longestZoneWait = time.Minute
)

// passage is how far a count has come through the gates. Each gate takes one and returns the next.
type passage struct {
	Outcome
	// givenUp names the pods that go without having answered.
	givenUp []string
	// reachedHook is true if a decrease has come as far as the last-moment call.
	reachedHook bool
}

func ask(request Request) passage { return passage{Outcome: Outcome{Request: request}} }

// stoppedAt keeps the workload at its count.
func (p passage) stoppedAt(live int32, waits ...model.Wait) passage {
	p.Count = live
	p.Waits = append(p.Waits, waits...)
	return p
}

// after takes in what the pods have said.
func (p passage) after(v Verdict) passage {
	p.Count = max(p.Count, v.Count)
	p.Undecided = v.Undecided
	p.Waits = append(p.Waits, v.Waits...)
	p.givenUp = append(p.givenUp, v.GivenUp...)
	p.LookAgain = Earlier(p.LookAgain, v.Again)
	return p
}

// pass takes a wanted count through the gates that the settings ask for.
func (s Snapshot) pass(settings mirror.Settings, wanted int32, now time.Time) passage {
	s.Settings = settings
	p := s.narrow(passage{Outcome: Outcome{Count: wanted}}, now)
	if p.Request == nil {
		p = s.callOffHook(p)
	}
	if p.Request == nil && p.Count < *s.Instance.Count && (settings.Group != "" || p.reachedHook) {
		decreased := now
		if s.Turn != nil {
			decreased = s.Turn.At
		}
		p.Marks = replicas.Marks{mirror.LastDownscaleAnnotation: new(replicas.Stamp(decreased))}
	}
	return p
}

// narrow is the order of the gates. It ends at the first that lets no change through.
func (s Snapshot) narrow(p passage, now time.Time) passage {
	live := *s.Instance.Count
	if p.Count < live && len(s.Settings.Faults) > 0 {
		return p.stoppedAt(live, model.Waitf(replicas.WaitInvalid, "the decrease to %d waits until the workload's settings are mended", p.Count))
	}
	if p.Count < live && s.Settings.NoDownscale {
		p = p.stoppedAt(live, NoDownscale(p.Count))
	}
	for _, gate := range []func(passage, time.Time) passage{s.drain, s.spacing, s.failedHook, s.turn, s.hook} {
		p = gate(p, now)
		if p.Request != nil || p.Count == live {
			break
		}
	}
	return p
}

// drain lets those pods go that have drained for the delay. It also tells the pods that stay so.
func (s Snapshot) drain(p passage, _ time.Time) passage {
	switch {
	case s.Settings.Drain == nil:
		// A drain whose settings are being mended goes on.
		p.DropDrain = len(s.Settings.Faults) == 0
		return p
	case s.Drain == nil:
		return ask(CallPods{s.drainTo(min(p.Count, *s.Instance.Count))})
	}
	return p.after(*s.Drain)
}

// spacing keeps a decrease back while another zone has shrunk too recently, or is not steady.
func (s Snapshot) spacing(p passage, now time.Time) passage {
	live := *s.Instance.Count
	if p.Count > live || s.Settings.Group == "" {
		return p
	}
	if s.Zones == nil {
		return ask(ReadZones{Group: s.Settings.Group})
	}
	wait := &model.Wait{Reason: replicas.WaitZone, Message: "the other zones cannot be read"}
	var until time.Time
	if s.Zones.Failure == nil {
		wait, until = s.Settings.Spaced(mirror.OtherZones(s.Zones.Workloads, s.Ref.Name), now)
	}
	if wait == nil {
		return p
	}
	p.Failure = s.Zones.Failure
	p.InLine = true
	p.ExpectedAt = until
	if until.IsZero() {
		p.ExpectedAt = now
		until = now.Add(zonePoll)
	}
	p.LookAgain = Earlier(p.LookAgain, Earlier(until, now.Add(longestZoneWait)))
	return p.stoppedAt(live, *wait)
}

// failedHook keeps a decrease whose last-moment call has just failed from taking a turn that it cannot use.
func (s Snapshot) failedHook(p passage, _ time.Time) passage {
	switch {
	case p.Count > *s.Instance.Count || s.Settings.Hook == nil:
		return p
	case s.LastHook == nil:
		return ask(RecallHook{s.hookTo(p.Count)})
	case s.LastHook.Count <= p.Count:
		return p
	}
	p.reachedHook = true
	return p.after(*s.LastHook)
}

// turn lets one zone of a group change at a time.
func (s Snapshot) turn(p passage, _ time.Time) passage {
	live := *s.Instance.Count
	switch {
	case s.Settings.Group == "":
		return p
	case s.Turn == nil:
		return ask(TakeTurn{Group: s.Settings.Group, Lowers: p.Count < live})
	case s.Turn.Granted:
		return p
	}
	p.InLine = true
	p.LookAgain = Earlier(p.LookAgain, s.Turn.Retry)
	p.Undecided = s.Turn.First == ""
	if p.Undecided {
		return p.stoppedAt(live)
	}
	return p.stoppedAt(live, model.Waitf(replicas.WaitZone, "%s has just changed, and the group changes one at a time", s.Turn.First))
}

// hook makes the last-moment call.
func (s Snapshot) hook(p passage, _ time.Time) passage {
	switch {
	case p.Count > *s.Instance.Count || s.Settings.Hook == nil:
		return p
	case s.Hook == nil:
		return ask(CallPods{s.hookTo(p.Count)})
	}
	p.reachedHook = true
	return p.after(*s.Hook)
}

// callOffHook tells the pods that were called for a decrease that is not happening that they stay.
func (s Snapshot) callOffHook(p passage) passage {
	switch {
	case s.Settings.Hook == nil:
		p.DropHook = true
		return p
	case p.reachedHook || p.Undecided:
		return p
	case s.Hook == nil:
		return ask(CallPods{s.hookTo(*s.Instance.Count)})
	}
	p.Waits = append(p.Waits, s.Hook.Waits...)
	p.LookAgain = Earlier(p.LookAgain, s.Hook.Again)
	return p
}

func (s Snapshot) order(address mirror.Address, keep int32) Order {
	return Order{
		Namespace: s.Ref.Namespace, Name: s.Ref.Name, UID: s.Instance.UID, Address: address, GiveUp: s.Settings.GiveUp,
		First: s.Instance.FirstOrdinal, Count: *s.Instance.Count, Keep: keep,
	}
}

func (s Snapshot) drainTo(keep int32) Order {
	order := s.order(*s.Settings.Drain, keep)
	order.Delay = s.Settings.Delay
	return order
}

func (s Snapshot) hookTo(keep int32) Order {
	order := s.order(*s.Settings.Hook, keep)
	order.Hook = true
	return order
}
