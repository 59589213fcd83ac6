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
	line   map[string]place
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
func (t *Turns) Withdraw(name string) { delete(t.line, name) }

// Renew counts a workload's turn from when its write was done, which may be well after the turn was granted.
func (t *Turns) Renew(name string, now time.Time) {
	if t.holder == name {
		t.since = now
	}
}

// Idle is true if forgetting t would change nothing.
func (t *Turns) Idle(now time.Time) bool {
	t.dropAbsent(now)
	return now.Sub(t.since) > turnLength && len(t.line) == 0
}

func (t *Turns) dropAbsent(now time.Time) {
	maps.DeleteFunc(t.line, func(_ string, p place) bool { return now.Sub(p.retry) > patience })
}
