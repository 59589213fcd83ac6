package failover

import (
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
	var last time.Time
	for _, ended := range downtimes {
		if !ended.Until.After(last) {
			continue
		}
		down := 0
		for _, other := range downtimes {
			if other.lastedTo(ended.Until) {
				down++
			}
		}
		if 2*down > members {
			last = ended.Until
		}
	}
	return last
}

// lastedTo says whether the member was down just before a time.
func (d Downtime) lastedTo(t time.Time) bool {
	return d.From.Before(t) && (d.Until.IsZero() || !d.Until.Before(t))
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
