package history

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// History is the changes of one workload's count.
type History struct {
	// UID is the workload's. A record that names another is not this one's.
	UID types.UID
	// Changes are in order of time. Dropped is true if there were earlier ones.
	Changes []Change
	Dropped bool
	// last is nil until something has been observed.
	last *state
}

// state is the workload as it was last observed. The author of the next change follows from how that differs.
type state struct {
	Count int32 `json:"count"`
	// Base is what the sources asked for, and Goal what a window, a pin or a hold made of that. Gates keep Count from Goal for a time.
	Base int32 `json:"base"`
	Goal int32 `json:"goal"`
	// Limit is what kept Goal from Base.
	Limit Author `json:"limit,omitzero"`
	// GoalBy and GoalLimitedBy are for the steps that Count has yet to make.
	GoalBy        Author `json:"goalBy,omitzero"`
	GoalLimitedBy string `json:"goalLimitedBy,omitempty"`
	// Acted is the time, in Unix milliseconds, of the last action of a source that is accounted for.
	Acted int64 `json:"acted,omitempty"`
}

// Count is the last one that was observed.
func (h History) Count() (count int32, known bool) {
	if h.last == nil {
		return 0, false
	}
	return h.last.Count, true
}

// Observe adds the change that an observation shows, if any. before is the count until now, for a History that has none.
// It says whether the History differs. One that has nothing to tell or to remember stays empty.
func (h *History) Observe(before int32, o Observation, now time.Time) (differs bool) {
	next := o.state()
	if h.last == nil && before == o.Count && next.Goal == o.Count && next.Limit == (Author{}) {
		return false
	}
	last := h.last
	if last == nil {
		last = o.stateBefore(before, now)
	}
	next.Acted = cmp.Or(next.Acted, last.Acted)

	by, limitedBy := last.GoalBy, last.GoalLimitedBy
	if next.Goal != last.Goal || by == (Author{}) {
		by, limitedBy = o.authorSince(*last)
	}
	if next.Count != last.Count {
		h.add(Change{At: now, From: last.Count, To: next.Count, By: by, LimitedBy: limitedBy})
	}
	if next.Count != next.Goal {
		next.GoalBy, next.GoalLimitedBy = by, limitedBy
	}
	differs = h.last == nil || *h.last != next
	h.last = &next
	return differs
}

// CatchUp adds a change that nobody observed when it was made. It is for a History on the workload itself, which no edit brings
// up to date. It returns the change, or nil if the count is still the last one observed.
func (h *History) CatchUp(count int32, writer Writer, now time.Time) *Change {
	if h.last == nil || h.last.Count == count {
		return nil
	}
	at := now
	if writer.At.After(h.end()) && writer.At.Before(now) {
		at = writer.At
	}
	h.add(Change{At: at, AtTheLatest: true, From: h.last.Count, To: count, By: writer.Author()})
	h.last = &state{Count: count, Base: count, Goal: count, Limit: h.last.Limit, Acted: h.last.Acted}
	return new(h.Changes[len(h.Changes)-1])
}

// Adopt continues a binding's History with what its template's has gained while no policy claimed that. It says whether
// there was anything.
func (h *History) Adopt(template History) (differs bool) {
	if template.last == nil {
		return false
	}
	if h.last == nil {
		*h = template
		return true
	}
	end, count := h.end(), h.last.Count
	for _, change := range template.Changes {
		// The template's own History has missed what happened while it was claimed, and takes that for one edit.
		isKnown := !change.At.After(end) || change.To == count && change.Run == nil
		if !isKnown {
			change.From, count, differs = count, change.To, true
			h.add(change)
		}
	}
	if differs {
		h.last = template.last
	}
	return differs
}

// end is the time of the last change, or zero.
func (h History) end() time.Time {
	if len(h.Changes) == 0 {
		return time.Time{}
	}
	return h.Changes[len(h.Changes)-1].asRun().Until
}

// add keeps the changes in order, also if the clock has been set back.
func (h *History) add(change Change) {
	change.At = change.At.Truncate(time.Second).UTC()
	if end := h.end(); change.At.Before(end) {
		change.At = end
	}
	h.Changes = append(h.Changes, change)
	h.shorten()
}
