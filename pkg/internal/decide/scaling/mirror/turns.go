package mirror

import (
	"maps"
	"slices"
	"time"
)

const (
	// turnLength is the least time between changes to two workloads of one group.
	turnLength = 5 * time.Second
	// gathering lets the workloads that are edited together all ask, so that they go in the order of their names.
	gathering = 100 * time.Millisecond
	// patience is how long a workload that is late keeps its place.
	patience = 10 * time.Second
)

// Turns lets one workload of a group change at a time. The zero value is ready for use.
type Turns struct {
	holder string
	since  time.Time
	// writing is true while the holder's write is under way.
	writing bool
	line    map[string]place
	// due holds when each that waits for the other zones may be free to shrink.
	due map[string]time.Time
}

// place is when a workload first asked, and when it was told to come back.
type place struct{ since, retry time.Time }

// Take grants a turn, or says when to ask again and who goes first. That is nobody while the order is open. awaited
// is true if a change is on its way to a workload with an earlier name.
func (t *Turns) Take(name string, now time.Time, awaited bool) (granted bool, first string, retry time.Time) {
	if t.line == nil {
		t.line = map[string]place{}
	}
	t.dropAbsent(now)
	delete(t.due, name)
	if t.writing {
		t.since = now
	}
	own, known := t.line[name]
	if !known {
		own.since = now
	}
	switch end := t.since.Add(turnLength); {
	case now.Before(end) && t.holder == name:
	case now.Before(end):
		first, retry = t.holder, end
	case now.Before(own.retry):
		retry = own.retry
	case !known, awaited && now.Sub(own.since) < patience, slices.Min(slices.Collect(maps.Keys(t.line))) != name:
		retry = now.Add(gathering)
	}
	if !retry.IsZero() {
		t.line[name] = place{own.since, retry}
		return false, first, retry
	}
	delete(t.line, name)
	t.holder, t.since = name, now
	return true, "", retry
}

// Withdraw is for a workload that no longer wants a turn.
func (t *Turns) Withdraw(name string) {
	delete(t.line, name)
	delete(t.due, name)
}

// Expect is for a workload whose decrease waits for the other zones, until a time or later.
func (t *Turns) Expect(name string, at time.Time) {
	delete(t.line, name)
	if t.due == nil {
		t.due = map[string]time.Time{}
	}
	t.due[name] = at
}

// Expects is true if a workload with an earlier name may be free to shrink by now, and has yet to ask.
func (t *Turns) Expects(name string, now time.Time) bool {
	t.dropAbsent(now)
	for other, at := range t.due {
		if other < name && !at.After(now) {
			return true
		}
	}
	return false
}

// Write keeps a workload's turn for as long as its write takes. The turn then counts from the end of that.
func (t *Turns) Write(name string) (done func(now time.Time)) {
	if t.holder != name {
		return func(time.Time) {}
	}
	t.writing = true
	return func(now time.Time) { t.writing, t.since = false, now }
}

// Idle is true if forgetting t would change nothing.
func (t *Turns) Idle(now time.Time) bool {
	t.dropAbsent(now)
	return !t.writing && now.Sub(t.since) > turnLength && len(t.line)+len(t.due) == 0
}

func (t *Turns) dropAbsent(now time.Time) {
	maps.DeleteFunc(t.line, func(_ string, p place) bool { return now.Sub(p.retry) > patience })
	maps.DeleteFunc(t.due, func(_ string, at time.Time) bool { return now.Sub(at) > patience })
}
