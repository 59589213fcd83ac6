package failover

import (
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// afterOutage gives the members that are still away after most were time to come back too.
const afterOutage = 45 * time.Second

// ReasonOutage is that of a failover which waits because most members are down, or were a moment ago.
const ReasonOutage model.Reason = "MostMembersDown"

// Outage is a time in which most members are not Ready, and the hub suspects itself. The zero value is none.
type Outage struct {
	Ongoing bool
	// Ended is when the last one did.
	Ended time.Time
}

// Next takes in how many members there are, and how many of them are not Ready.
func (o Outage) Next(members, down int, now time.Time) Outage {
	next := Outage{Ongoing: 2*down > members, Ended: o.Ended}
	if o.Ongoing && !next.Ongoing {
		next.Ended = now
	}
	return next
}

// Downtime is a time in which one member was not Ready. From is zero if it is not known, and Until while it lasts.
type Downtime struct{ From, Until time.Time }

// LastOutageEnd returns the last time at which a member came back while most were down, or the zero time.
func LastOutageEnd(members int, downtimes []Downtime) time.Time {
	var starts, ends []time.Time
	for _, d := range downtimes {
		starts = append(starts, d.From)
		if !d.Until.IsZero() {
			ends = append(ends, d.Until)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	slices.SortFunc(ends, time.Time.Compare)
	for _, end := range slices.Backward(ends) {
		// Those that were down just before had gone down by then, and had not come back.
		wentDown, _ := slices.BinarySearchFunc(starts, end, time.Time.Compare)
		cameBack, _ := slices.BinarySearchFunc(ends, end, time.Time.Compare)
		if 2*(wentDown-cameBack) > members {
			return end
		}
	}
	return time.Time{}
}

// Stops returns why nothing may be evicted or purged now, or no Wait.
func (o Outage) Stops(now time.Time) model.Wait {
	resumes := o.Ended.Add(afterOutage)
	switch {
	case o.Ongoing:
		return model.Waitf(ReasonOutage, "failover has stopped, because most members look down and the fault may be the hub's")
	case now.Before(resumes):
		return model.Waitf(ReasonOutage, "failover resumes at %s, because most members looked down a moment ago", replicas.Stamp(resumes)).Ending(resumes)
	}
	return model.Wait{}
}
