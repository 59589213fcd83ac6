// Package scale decides a target's size from all its sources at once: a mirror or a leader, a FederatedHPA, cron rules,
// the members' own counts, windows, pins and freezes. So sources never race. It also decides what each source is told. It is pure.
//
// A decision may need something read or stored first. Decide then returns a Request and nothing else. The caller puts the
// answer in the Snapshot and decides again, with the same time.
package scale

import (
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// Decide has each source say what it wants, settles the base, limits that, and tells each source the result.
func Decide(s Snapshot, now time.Time) Outcome {
	crons, request := s.evaluateCrons(now)
	if request != nil {
		return Outcome{Request: request}
	}
	target, request := s.readTarget(len(crons.due) > 0, now)
	if request != nil {
		return Outcome{Request: request}
	}

	target = s.reviewZero(target, now)

	in := replicas.Input{Live: target.live, Record: target.record, Due: crons.due, Past: crons.past, Now: now}
	lead := s.follow(target, in)
	in.Lead = lead.lead
	target.restraint = s.restrain(target, in)
	autoscaler, request := s.autoscale(target, in)
	if request != nil {
		return Outcome{Request: request}
	}
	in.Owner = autoscaler.owner
	in.Members = s.membersCounts(target, in)

	base := replicas.Decide(in)
	if s.restsOnTheCache(target, base) {
		return Outcome{Request: ConfirmTarget{}}
	}

	limited, request := s.limit(target, in, base, lead.waits)
	if request != nil {
		return Outcome{Request: request}
	}
	result := s.resultOf(target, in, limited)

	o := Outcome{
		Sampling: autoscaler.sampling, Gates: limited.gates, Patch: result.patch,
		Schedules: crons.wakeups(), NextFiring: crons.next, LookAgain: autoscaler.lookAgain,
		Timed: len(crons.running) > 0 || len(s.Autoscalers) > 0,
	}
	if limited.gates != nil {
		o.lookAgainAt(limited.gates.LookAgain)
	}
	o.lookAgainAt(s.nextRelease(result))
	if result.failure != nil {
		o.Failure = fmt.Errorf("scaling %s: %w", s.Target.Ref, result.failure)
	}
	if s.Followed != nil {
		o.Failure = errors.Join(o.Failure, s.Followed.TransientFailure())
	}
	s.reportSyncBack(&o, result)
	s.reportLimits(&o, result)
	s.reportHistory(&o)
	s.reportToAutoscalers(&o, result, autoscaler.evaluation)
	s.reportToPins(&o, result)
	s.reportToCrons(&o, result, crons)
	o.WriteBack = s.writeBack(result, lead)
	return o
}

// restsOnTheCache is true if a firing would be reported as done only because a cached target has its count. No write would
// then find out that the cache is stale, and the firing would be lost.
func (s Snapshot) restsOnTheCache(t target, base replicas.Decision) bool {
	acts := func(fate replicas.Outcome) bool { return fate.Verdict == replicas.Acts }
	isCached := t.usable() && s.Target.KeepsRecord() && !s.TargetConfirmed
	return isCached && len(base.Write) == 0 && slices.ContainsFunc(base.Outcomes, acts)
}

// result is what has become of the target, which is what the sources are told.
type result struct {
	target target
	in     replicas.Input
	limited
	// patch is nil unless the target is written.
	patch *Patch
	// failure is why the target could not be read, limited or written.
	failure error
	// deleted is true if the target went before it could be written.
	deleted bool
}

func (s Snapshot) resultOf(t target, in replicas.Input, l limited) result {
	r := result{target: t, in: in, limited: l}
	switch {
	case t.failure != nil:
		r.failure = t.failure
	case l.refused != nil:
		r.failure = l.refused
	case !l.needsWrite && !t.recovered && !s.savingsAreOutdated(t, l):
	case apierrors.IsNotFound(s.PatchFailure) && len(in.Due) == 0:
		r.deleted = true
	case s.PatchFailure != nil:
		r.failure = s.PatchFailure
	default:
		r.patch = s.patchWithHistory(in, l)
	}
	return r
}

// stored is the target's record once the patch, if there is one, has been written.
func (r result) stored() replicas.Record {
	if r.patch != nil {
		return r.decision.Record
	}
	return r.in.Record
}

// wroteFor says whether the patch changes the base for a source.
func (r result) wroteFor(source replicas.Source) bool {
	by := r.decision.Record.By
	isNew := by != r.in.Record.By
	return r.patch != nil && by != nil && isNew && by.Source == source
}
