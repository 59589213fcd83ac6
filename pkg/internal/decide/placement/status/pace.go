package status

import "time"

const (
	// coalesce is how long changes are gathered before a status that has not settled is written.
	coalesce = time.Second
	// inFlightTimeout is how long a status waits for a change that is in flight, which a write would only slow down.
	inFlightTimeout = 10 * time.Second
	// unreadTimeout is how long a status waits for a member that is believed healthy to be read.
	unreadTimeout = time.Minute
	// fewMembers is the most whose reports are cheap enough to be gone through again after each one's notice.
	fewMembers = 100
)

// Wake asks for another pass.
type Wake struct {
	After time.Duration
	// Background is true for a pass that all others may go ahead of.
	Background bool
	// Awaited is how many members must report before an earlier pass could decide anything else. Zero stands for one.
	Awaited int32
}

// maySettle is false if the totals alone show that more is to come. A placement that has failed is as final as one that
// every member has finished.
func maySettle(s Snapshot) bool {
	if s.Plan.Origin.Failure != nil {
		return true
	}
	return s.Totals.allApplied() && s.Totals.Unfinished == 0 && len(s.Plan.Origin.Moving) == 0
}

// isWorthALook is maySettle, unless the reports of many members have already been gone through in vain. The totals do not
// tell when a Job or a DaemonSet has finished, and such a one then waits for the next write.
func isWorthALook(s Snapshot) bool {
	return maySettle(s) && (len(s.Plan.Targets) <= fewMembers || s.Memory.Unsettled != s.Plan)
}

// unsettledMembers must all report before maySettle can become true.
func unsettledMembers(s Snapshot) int32 {
	if s.Plan.Origin.Failure != nil {
		return 0
	}
	return s.Totals.Wanted - s.Totals.Applied + s.Totals.Unfinished
}

// postponeWarning is postpone for a plan without a binding, whose failures in many members are gathered into one Event.
func postponeWarning(s Snapshot, now time.Time) (*Wake, Memory) {
	memory := s.Memory
	if memory.UnwrittenSince.IsZero() {
		memory.UnwrittenSince = now
	}
	waited := now.Sub(memory.UnwrittenSince)
	if s.Totals.Failed == 0 || len(s.Plan.Targets) <= fewMembers || waited >= coalesce {
		return nil, memory
	}
	return &Wake{After: coalesce - waited}, memory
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
		return &Wake{After: coalesce, Background: true, Awaited: s.Totals.Unread}, memory
	case settled && memory.Settled != s.Plan:
		return nil, memory
	case waited < coalesce:
		return &Wake{After: coalesce - waited, Awaited: unsettledMembers(s)}, memory
	case inFlight && waited < inFlightTimeout:
		memory.HeldBack = true
		return &Wake{After: coalesce, Awaited: s.Totals.InFlight}, memory
	case !inFlight && memory.HeldBack:
		// The change has arrived, and the members get their second to finish with it.
		memory.HeldBack = false
		memory.UnwrittenSince = now
		return &Wake{After: coalesce}, memory
	}
	return nil, memory
}
