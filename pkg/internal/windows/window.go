package windows

import (
	"slices"
	"time"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cron"
	"github.com/tideway-io/tideway/pkg/internal/replicas"
)

// window is one of a plan's, in one zone. Without a start it opens once.
type window struct {
	*scalingv1alpha1.Window
	limit          replicas.Limit
	zone           *time.Location
	start, end     *cron.Schedule
	duration, lead time.Duration
	except         []span
}

// nextStart returns the first start after a time that is not excepted, or zero.
func (w window) nextStart(after time.Time) (start time.Time) {
	for {
		if w.start != nil {
			start = w.start.Next(after)
		} else if start = w.From.UTC(); !start.After(after) {
			return time.Time{}
		}
		date := start.In(w.zone).Format(time.DateOnly)
		i := slices.IndexFunc(w.except, func(s span) bool { return s.first <= date && date <= s.last })
		if i < 0 || start.IsZero() {
			return start
		}
		// A clock change at midnight can put the end of the last day an hour out, so this stops short of it.
		last, _ := time.ParseInLocation(time.DateOnly, w.except[i].last, w.zone) // it has been checked
		if after = last.Add(22 * time.Hour); after.Before(start) {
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
		if since = w.From.Add(-time.Second); !t.Before(w.Until.Time) {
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
		return true, w.Until.UTC()
	case w.end == nil:
		return true, start.Add(w.duration)
	}
	return true, w.end.Next(t)
}
