package scale

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// limited is a decision after the freeze, the pin or the window, the holds and the gates.
type limited struct {
	decision replicas.Decision
	marks    replicas.Marks
	// needsWrite is true if the sizes, the marks or the record must be written.
	needsWrite bool
	// refused is why nothing may be written. It is worth a retry.
	refused error

	// applied is true if the target's count has been limited. Only then are window and waits set.
	applied bool
	window  replicas.Limit
	waits   model.Waits
	gates   *gates.Outcome
}

// limit applies the freeze, and the pin or the window, to a decision, and in a standalone cluster the holds and the gates. On a hub those apply to each
// member's copy: see gates.DecideCopy. waits are those of the target's settings and its leader.
func (s Snapshot) limit(t target, in replicas.Input, d replicas.Decision, waits model.Waits) (limited, Request) {
	live, counted := in.Live[replicas.Count]
	switch {
	case !t.usable():
		return limited{decision: d}, nil
	case s.Target.Ref.GroupKind == targets.HPA && !s.Standalone:
		needsWrite := d.KeepBounds(in, replicas.FreezeAt(s.Freezes, in.Now))
		return limited{decision: d, needsWrite: needsWrite}, nil
	case s.Target.Ref.GroupKind == targets.HPA:
		needsWrite := d.Narrow(in, t.window)
		return limited{decision: d, needsWrite: needsWrite}, nil
	case !t.limitable || !counted || !s.Target.KeepsRecord() || IsCopy(s.Target.Object, s.Standalone):
		return limited{decision: d, needsWrite: d.Write != nil, refused: s.refusalOfFreeze(t, in, d)}, nil
	case s.RolloutOperator != "":
		// Only a hold from before the rollout-operator came is undone.
		d.Record.Pin, d.Record.Frozen = nil, nil
		_, marks := s.Target.instance().Hold(in.Lead.Count, nil)
		l := allow(in, d, in.Lead.Count, marks, waits)
		l.gates = &gates.Outcome{Count: in.Lead.Count, DropDrain: true, DropHook: true}
		return l, nil
	}

	window, base := t.countLimit(), s.keep(t, in, &d)
	rival, request := s.rival(in, window, base)
	if request != nil {
		return limited{}, request
	}
	d.Record.Rival = rival
	if rival.Conceded() {
		waits = append(waits, s.concession(rival))
		window = replicas.Limit{}
	}

	wanted := window.Clamp(base)
	if due := window.Clamp(d.Wanted(in)); due != wanted {
		waits = append(waits, t.restraint.Wait(due))
	}
	forbidden := wanted < live && t.settings.NoDownscale
	if forbidden && base < live && d.Write != nil && in.Lead == nil {
		// The source that asked for it is told, and asks again.
		return limited{decision: d, refused: errors.New(gates.NoDownscale(wanted).Message)}, nil
	}

	var l limited
	switch {
	case s.Standalone:
		l, request = s.passGates(t, in, d, base, window, waits)
	case forbidden:
		l = allow(in, d, live, nil, append(waits, gates.NoDownscale(wanted)))
	default:
		l = allow(in, d, wanted, nil, waits)
	}
	l.window = window
	return l, request
}

func (s Snapshot) passGates(t target, in replicas.Input, d replicas.Decision, base int32, window replicas.Limit, waits model.Waits) (limited, Request) {
	passed := gates.Decide(gates.Snapshot{
		Ref: s.Target.Ref, Instance: s.Target.instance(), Settings: t.settings, Base: base, Window: window, Observed: s.Gates,
	}, in.Now)
	if passed.Request != nil {
		return limited{}, AskGates{passed.Request}
	}
	if passed.Failure != nil {
		return limited{decision: d, refused: passed.Failure, gates: &passed}, nil
	}
	waits = append(waits, passed.Waits...)
	if passed.Undecided {
		waits = in.Record.Waits
	}
	l := allow(in, d, passed.Count, passed.Marks, waits)
	l.gates = &passed
	return l, nil
}

// allow has a decision write the count that is allowed, and remember the base and what that waits for.
func allow(in replicas.Input, d replicas.Decision, count int32, marks replicas.Marks, waits model.Waits) limited {
	changed := d.Limit(in, count, waits)
	return limited{decision: d, marks: marks, needsWrite: changed || marks != nil, applied: true, waits: waits}
}

// rival returns the record of somebody who keeps putting the count back against a window, or nil. A new base ends that.
func (s Snapshot) rival(in replicas.Input, window replicas.Limit, base int32) (*replicas.Rival, Request) {
	rival, reverted := in.Rival(window)
	switch {
	case rival == nil || rival.Count != base:
		return nil, nil
	case !reverted:
	case s.Managers == nil:
		return nil, ReadManagers{}
	case s.Managers.Known:
		others := slices.DeleteFunc(slices.Clone(s.Managers.Names), func(name string) bool { return name == model.FieldManager })
		rival.Manager = strings.Join(others, " and ")
	}
	return rival, nil
}

// concession says that the count is left to a rival. On a hub the binding still keeps to the window.
func (s Snapshot) concession(rival *replicas.Rival) model.Wait {
	consequence := "the members keep to the window all the same"
	if s.Standalone {
		consequence = "it is left so"
	}
	return model.Waitf(replicas.WaitRival, "%s keeps setting the count to %d against %s, and %s; take spec.replicas out of its manifest",
		cmp.Or(rival.Manager, "somebody"), rival.Count, rival.Source, consequence)
}
