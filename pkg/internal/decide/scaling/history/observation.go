package history

import (
	"cmp"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Observation is a workload as a write leaves it.
type Observation struct {
	// Count is the one in force. Live is the one in the workload's object, which a hub's binding bounds once more.
	Count, Live int32
	// Record is the workload's own, and Writer who last set Live.
	Record replicas.Record
	Writer Writer
	// Limit is the window or the pin that bears on the count.
	Limit replicas.Limit
	// Watchdogs are those that hold it at zero.
	Watchdogs []string
}

// Base is the count that it would have without Limit and holds. A freeze may keep that from what the sources ask for.
func (o Observation) Base() int32 {
	switch r := o.Record; {
	case !r.Stands(o.Live):
		return o.Live
	case r.Frozen != nil:
		return r.Frozen.Base
	case r.Base != nil:
		return *r.Base
	}
	return o.Live
}

// Goal is the count that it has, or is on its way to.
func (o Observation) Goal() int32 {
	if len(o.Watchdogs) > 0 {
		return 0
	}
	return o.Limit.Clamp(o.Base())
}

// WithoutWindows is the count that it would have now if no window were open. Pins, holds and gates are no window's doing.
func (o Observation) WithoutWindows() int32 {
	base, goal := o.Base(), o.Goal()
	if o.Limit.Window == "" || len(o.Watchdogs) > 0 {
		return o.Count
	}
	reached := min(max(o.Count, min(base, goal)), max(base, goal))
	return o.Count + (base - reached)
}

// limiter is the hold, the pin or the window that is in force, whether or not it makes a difference.
func (o Observation) limiter() Author {
	switch {
	case len(o.Watchdogs) > 0:
		return newAuthor(Hold, strings.Join(o.Watchdogs, " and "), "")
	case o.Limit.Pin != "":
		return newAuthor(Pin, o.Limit.Pin, "")
	case o.Limit.Window != "":
		return newAuthor(Window, o.Limit.PlanTitle(), o.Limit.Window)
	}
	return Author{}
}

func (o Observation) state() state {
	s := state{Count: o.Count, Base: o.Base(), Goal: o.Goal()}
	if s.Goal != s.Base {
		s.Limit = o.limiter()
	}
	if _, at := o.lastAction(); !at.IsZero() {
		s.Acted = at.UnixMilli()
	}
	return s
}

// longestDelay is how long after a source's action its count may first be observed.
const longestDelay = 10 * time.Minute

// stateBefore stands in for the state of a workload that has no History yet.
func (o Observation) stateBefore(count int32, now time.Time) *state {
	s := &state{Count: count, Base: count, Goal: count}
	if _, at := o.lastAction(); now.Sub(at) > longestDelay {
		s.Acted = o.state().Acted
	}
	return s
}

// lastAction is the latest that the Record shows. Its time is zero if there is none.
func (o Observation) lastAction() (Author, time.Time) {
	var author Author
	var at time.Time
	if by := o.Record.By; by != nil {
		author, at = authorOf(*by), by.At
	} else if fired, found := o.Record.Fired[replicas.Count]; found {
		author, at = newAuthor(Rule, cmp.Or(fired.Kind, "CronFederatedHPA")+" "+fired.Source, fired.Rule), fired.At
	}
	switch ended := o.Record.Ended; {
	case ended == nil || ended.At.Before(at):
		return author, at
	case ended.Pin != "":
		return newAuthor(PinEnded, ended.Pin, ""), ended.At
	default:
		return newAuthor(FreezeEnded, ended.Freeze, ""), ended.At
	}
}

func authorOf(by replicas.Author) Author {
	switch {
	case by.Source == replicas.Autoscaler:
		return newAuthor(Autoscaler, by.Name, by.Why)
	case by.Source == replicas.SyncBack:
		return newAuthor(SyncBack, "", by.Why)
	case by.Source.Leads():
		return newAuthor(Mirror, by.Name, by.Why)
	}
	return newAuthor(Edit, by.Name, by.Why)
}

// baseAuthor is the source that has acted since a state, or else whoever wrote the count.
func (o Observation) baseAuthor(last state) Author {
	author, at := o.lastAction()
	isNew := !at.IsZero() && at.UnixMilli() != last.Acted
	// Tideway gives up the count of an object that is applied server-side, which leaves it without a manager.
	isOurs := o.Writer.Manager == model.FieldManager || o.Writer.Manager == "" || o.Record.Pending()
	if isNew && isOurs && o.Record.Stands(o.Live) {
		return author
	}
	return o.Writer.Author()
}

// authorSince says who has moved the goal since a state, and which window keeps it from what that one asked for.
func (o Observation) authorSince(last state) (by Author, limitedBy string) {
	base, goal, limiter, source := o.Base(), o.Goal(), o.limiter(), o.baseAuthor(last)
	if goal != base {
		limitedBy = clip(limiter.String())
	}
	// What the present limit would make of the last base tells a new limit from a new base.
	limitedLastBase := o.Limit.Clamp(last.Base)

	switch {
	case limiter.Kind == Hold:
		return limiter, ""
	case last.Limit.Kind == Hold:
		return ended(last.Limit, HoldEnded), limitedBy
	case limiter.Kind == Pin:
		return limiter, ""
	case source.Kind == PinEnded || source.Kind == FreezeEnded:
		return source, limitedBy
	case last.Limit.Kind == Pin && base == last.Base:
		return ended(last.Limit, PinEnded), limitedBy
	case base != last.Base && limitedLastBase == last.Goal:
		return source, limitedBy
	case goal != base || goal == limitedLastBase && goal != last.Base:
		return limiter, ""
	case last.Limit.Kind == Window && last.Limit != limiter:
		return ended(last.Limit, WindowEnded), ""
	case last.Limit.Kind == Window && base == last.Base:
		return limiter, "" // its bounds were edited
	}
	return source, ""
}

func ended(limit Author, kind Kind) Author {
	limit.Kind = kind
	return limit
}
