package scale

import (
	"fmt"
	"strings"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

const scaleFailed = "ScaleFailed"

// reportLimits sets the Outcome's Tracking, Waits and Refusal, and adds the Events on the target.
func (s Snapshot) reportLimits(o *Outcome, r result) {
	switch {
	case r.target.frozen():
		o.Tracking = Show
		o.Waits = model.Waits{model.Waitf(record.Reason, "%s", r.target.problem.Message)}
		o.Events = append(o.Events, gates.WaitEvents("", s.Shown, o.Waits, s.Target.About())...)
	case r.failure != nil && !r.applied:
	case r.failure != nil:
		if r.gates != nil && r.gates.Count < r.in.Live[replicas.Count] {
			o.Refusal = gates.RefusalOf(r.failure, r.in.Now)
		}
		// Otherwise a source's status says so.
		if !o.Timed {
			o.Events = append(o.Events, model.Warning(scaleFailed, r.failure.Error(), s.Target.About()))
		}
	case r.deleted || !r.applied:
		o.Tracking = Forget
	default:
		o.Tracking = Show
		o.Waits, o.Limit = r.waits, r.window
		o.Events = append(o.Events, s.writeEvents(r)...)
		o.Events = append(o.Events, gates.WaitEvents("", r.in.Record.Waits, r.waits, s.Target.About())...)
	}
}

func (s Snapshot) writeEvents(r result) []model.Event {
	if r.patch == nil {
		return nil
	}
	var events []model.Event
	about, stored := s.Target.About(), r.decision.Record
	if lead := r.in.Lead; lead != nil && r.wroteFor(lead.Source) {
		events = append(events, model.Normal("CountFollowed", fmt.Sprintf("the count is to be %d: %s", lead.Count, lead.Why), about))
	}
	count, changed := r.patch.Sizes[replicas.Count]
	if changed && stored.Pending() && count == r.window.Clamp(*stored.Base) {
		events = append(events, s.limitEvents(r, count)...)
	}
	events = append(events, s.pinEvents(r)...)
	if r.gates != nil {
		events = append(events, r.gates.Written("", about)...)
	}
	return events
}

// limitEvents say that a window or a pin keeps the count from the base. Whoever has just edited the count learns what becomes of that.
func (s Snapshot) limitEvents(r result, count int32) []model.Event {
	base := *r.decision.Record.Base
	// A limit that has just come in may find the count of an edit from long ago.
	edited := r.wroteFor(replicas.Edit) && s.LastLimit == r.window
	message := fmt.Sprintf("the count is %d in place of %d: %s, by %s", count, base, r.window.Bounds(), r.window.Source())
	if edited {
		ref := s.Target.Ref
		message += fmt.Sprintf("; it goes to %d when that ends. To have %d now: tidectl pin %s/%s %d --for 1h -n %s",
			base, base, strings.ToLower(ref.GroupKind.Kind), ref.Name, base, ref.Namespace)
	}
	switch {
	case r.window.Window != "":
		return []model.Event{model.Normal("WindowApplied", message, s.Target.About())}
	case r.window.Pin != "" && edited:
		return []model.Event{model.Normal("PinApplied", message, s.Target.About())}
	}
	return nil
}
