// Package gates decides how near to its count a workload may come in one cluster: what holds keep at zero, and what a
// change waits for. The same decision serves a standalone cluster's workload and a member's copy. It is pure.
//
// A decision may need pods to be called, other zones to be read, or a turn to be taken. Decide then returns a Request and
// nothing else. The caller puts the answer in the Snapshot and decides again, with the same time.
package gates

import (
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Workload is a workload in one cluster. In standalone mode the cluster has no name.
type Workload struct {
	Cluster string
	Ref     model.Ref
}

// ObjectName tells a queue whose turn the copy takes.
func (w Workload) ObjectName() cache.ObjectName { return w.Ref.ObjectName() }

// Snapshot is all that the decision depends on.
type Snapshot struct {
	Ref model.Ref
	// Instance must have a count.
	Instance replicas.Instance
	Settings mirror.Settings
	// Base is the count that it would have without Window, holds and gates.
	Base   int32
	Window replicas.Limit
	Observed
}

// Observed is the part of a Snapshot that does not follow from the workload itself.
type Observed struct {
	// Watchdogs name those that hold it, in order.
	Watchdogs []string
	// Refusal is the last decrease that the API server turned down.
	Refusal Refusal
	Answers
}

// Outcome is the count that a workload may have now.
type Outcome struct {
	// Request must be answered before anything is decided. If it is set, nothing else is.
	Request Request

	Count int32
	// Marks go in the same write as Count.
	Marks replicas.Marks
	// Held is true if a Watchdog or a sleep has it at zero, or on its way there.
	Held  bool
	Waits model.Waits
	// Undecided means that pods are being called or that a turn is being settled, so that the last waits still stand.
	Undecided bool
	// Failure is worth a retry. Nothing may be written.
	Failure error
	// LookAgain is zero if only a change can alter the outcome.
	LookAgain time.Time

	// DropDrain and DropHook end the calls of either kind. Pods that were prepared are told that they stay.
	DropDrain, DropHook bool
	// Group is the workload's, if it is a zone.
	Group string
	// InLine is true while it waits for its turn in the group, or for the other zones. Otherwise it gives its place up.
	InLine bool
	// ExpectedAt is when its wait for the other zones may be over, if it has one.
	ExpectedAt time.Time
	// UsesTurn is true if the write changes the count of a zone, whose turn then lasts until the write has ended.
	UsesTurn bool

	// Event follows a write that has succeeded. It is nil if there is nothing to say, and is about no object yet.
	Event *model.Event
}

// Decide applies the window, then the holds, then the gates.
func Decide(s Snapshot, now time.Time) Outcome {
	live := *s.Instance.Count
	holders, byWatchdog := s.holders()
	held, marks := s.Instance.Hold(s.Base, holders)
	wanted := s.Window.Clamp(s.Base)
	if len(holders) > 0 {
		// Also if it is at zero anyway: a window's floor must not raise what a Watchdog would hold.
		wanted = 0
	}

	if wanted < live && now.Before(s.Refusal.Until) {
		// Until the next attempt, the pods that had the last-moment call are back in service.
		return Outcome{Count: live, Waits: model.Waits{s.Refusal.Wait}, LookAgain: s.Refusal.Until, DropHook: true}
	}

	var passed passage
	switch released := !held && s.Instance.HeldBy != ""; {
	case released && wanted >= live:
		// The saved count goes with the marks, so no gate may come between them.
		passed = passage{Outcome: Outcome{Count: wanted}}
	case byWatchdog:
		passed = s.pass(s.Settings.ForHold(), wanted, now)
	default:
		passed = s.pass(s.Settings, wanted, now)
	}
	if passed.Request != nil {
		return Outcome{Request: passed.Request}
	}

	o := passed.Outcome
	o.Held = held
	o.Group = s.Settings.Group
	o.Marks = marks.With(passed.Marks)
	if held && o.Count == 0 {
		o.Waits = model.Waits{model.Waitf(replicas.WaitHold, "%s holds it at 0, and will restore %d", replicas.Holders(strings.Join(holders, ",")), s.Base)}
	} else if byWatchdog {
		o.Marks = nil // a Watchdog's marks tell other controllers that the workload is stopped
	}
	o.UsesTurn = s.Settings.Group != "" && o.Count != live
	o.Event = s.writeEvent(o, byWatchdog, passed.givenUp)
	return o
}

// holders names the Watchdogs and the plan or the pin that want the workload at zero.
func (s Snapshot) holders() (holders []string, byWatchdog bool) {
	if !s.Instance.Ignored {
		holders = slices.Clone(s.Watchdogs)
	}
	byWatchdog = len(holders) > 0
	if s.Window.Sleep {
		holders = append(holders, s.Window.Holder())
	}
	return holders, byWatchdog
}

// Earlier returns the earlier of two times, of which zero means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
