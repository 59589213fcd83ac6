package status

import "time"

const (
	// coalesce is how long changes are gathered before a status that has not settled is written.
	coalesce = time.Second
	// inFlightTimeout is how long a status waits for a change that is in flight, which a write would only slow down.
	inFlightTimeout = 10 * time.Second
	// unreadTimeout is how long a status waits for a member that is believed healthy to be read.
	unreadTimeout = time.Minute
)

// Wake asks for another pass.
type Wake struct {
	After time.Duration
	// Background is true for a pass that all others may go ahead of.
	Background bool
}

// maySettle is false if the totals alone show that more is to come. A placement that has failed is as final as one that
// every member has finished.
func maySettle(s Snapshot) bool {
	if s.Plan.Origin.Failure != nil {
		return true
	}
	return s.Totals.allApplied() && s.Totals.Unfinished == 0 && len(s.Plan.Origin.Moving) == 0
}

// postpone returns when to look again, or nil if the status is to be written now. It looks at no single member.
func postpone(s Snapshot, settled bool, now time.Time) (*Wake, Memory) {
	memory := s.Memory
	if memory.UnwrittenSince.IsZero() {
		memory.UnwrittenSince = now
	}
	waited := now.Sub(memory.UnwrittenSince)
	inFlight := s.Totals.InFlight > 0

	switch {
	case s.Totals.Unread > 0 && waited < unreadTimeout:
		// As after a start. A write now would report that member's replicas as lost.
		return &Wake{After: coalesce, Background: true}, memory
	case settled && memory.Settled != s.Plan:
		return nil, memory
	case waited < coalesce:
		return &Wake{After: coalesce - waited}, memory
	case inFlight && waited < inFlightTimeout:
		memory.HeldBack = true
		return &Wake{After: coalesce}, memory
	case !inFlight && memory.HeldBack:
		// The change has arrived, and the members get their second to finish with it.
		memory.HeldBack = false
		memory.UnwrittenSince = now
		return &Wake{After: coalesce}, memory
	}
	return nil, memory
}
