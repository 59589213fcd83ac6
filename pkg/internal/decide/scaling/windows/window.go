package windows

import (
	"slices"
	"strings"
	"time"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// window is one of a plan's, in one zone. Without a start it opens once.
type window struct {
	*scalingv1alpha1.Window
	limit          replicas.Limit
	zone           *time.Location
	start, end     *cron.Schedule
	from, until    time.Time
	duration, lead time.Duration
	except         []span
}

// wholeSecond rounds up. Time goes by in whole seconds here, so an edge between two would never be reached.
func wholeSecond(t time.Time) time.Time { return t.UTC().Add(time.Second - 1).Truncate(time.Second) }

// overdue is for a firing at the moment when the clock jumps forward: how long before that the clock would have shown it.
func overdue(text string, zone *time.Location, firing time.Time) time.Duration {
	_, before := firing.Add(-time.Second).In(zone).Zone()
	_, after := firing.In(zone).Zone()
	if after <= before {
		return 0
	}
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.Contains(word, "TZ=") })
	onTheWall, _ := cron.Parse(strings.Join(words, " "), time.UTC) // it has been checked
	from, to := firing.Add(time.Duration(before)*time.Second), firing.Add(time.Duration(after)*time.Second)
	return to.Sub(onTheWall.Latest(onTheWall.Next(from.Add(-time.Second)), to))
}

// skipped is true if the clock jumps over both a start and the end that follows it. Both then fire at the jump, which would
// otherwise keep the window open until the next end.
func (w window) skipped(start time.Time) bool {
	if w.end == nil {
		return false
	}
	late := overdue(w.Start, w.zone, start)
	return late > 0 && w.end.Next(start.Add(-time.Second)).Equal(start) && overdue(w.End, w.end.Location(), start) < late
}

// nextStart returns the first start after a time that is neither excepted nor skipped, or zero.
func (w window) nextStart(after time.Time) (start time.Time) {
	for skips := 0; ; {
		switch {
		case w.start != nil:
			start = w.start.Next(after)
		case w.from.After(after):
			start = w.from
		default:
			return time.Time{}
		}
		if !start.IsZero() && w.skipped(start) {
			// One that is set for the very hour of the yearly jump never comes.
			after, skips = start, skips+1
			if skips > 10 {
				return time.Time{}
			}
			continue
		}
		date := start.In(w.zone).Format(time.DateOnly)
		i := slices.IndexFunc(w.except, func(s span) bool { return s.first <= date && date <= s.last })
		if i < 0 || start.IsZero() {
			return start
		}
		// A clock change at midnight can put the end of the last day an hour out, so this stops short of it.
		last, _ := time.ParseInLocation(time.DateOnly, w.except[i].last, w.zone) // it has been checked
		after = last.Add(22 * time.Hour)
		if after.Before(start) {
			after = start
		}
	}
}

// lastEnd returns the last end that is not after a time, or a time long ago.
func (w window) lastEnd(t time.Time) time.Time {
	const longest = 50 * 365 * 24 * time.Hour
	for back := time.Hour; back < longest; back *= 4 {
		if first := w.end.Next(t.Add(-back)); !first.IsZero() && !first.After(t) {
			if second := w.end.Next(first); second.IsZero() || second.After(t) {
				return first
			}
			return w.end.Latest(first, t)
		}
	}
	return t.Add(-longest)
}

// at says whether the window is open at a whole second, and when that may next change, or zero. A start at the very time
// of an end keeps it open.
func (w window) at(t time.Time) (open bool, edge time.Time) {
	var since time.Time
	switch {
	case w.start == nil:
		since = w.from.Add(-time.Second)
		if !t.Before(w.until) {
			return false, time.Time{}
		}
	case w.end == nil:
		since = t.Add(-w.duration)
	default:
		since = w.lastEnd(t).Add(-time.Second)
	}
	switch start := w.nextStart(since); {
	case start.IsZero() || start.After(t):
		return false, start
	case w.start == nil:
		return true, w.until
	case w.end == nil:
		return true, start.Add(w.duration)
	}
	return true, w.end.Next(t)
}
