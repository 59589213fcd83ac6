package rollouts

import (
	"context"
	"errors"
	"fmt"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
)

// UndoOptions are the flags of tidectl rollout undo.
type UndoOptions struct {
	// To is a revision's name or number. Without it, it is the last good one.
	To string
	// MembersOnly leaves the hub's objects as they are.
	MembersOnly bool
	DryRun      bool
}

// Undo returns every cluster at once to a revision that has been stable, and then, if it can, the hub's objects.
func (w *Workload) Undo(ctx context.Context, o UndoOptions) error {
	s, pending, err := w.readCurrent(ctx)
	if err != nil {
		return err
	}
	target, err := w.targetOfUndo(s, o.To)
	if err != nil {
		return err
	}
	ctx, stopScripts := context.WithCancel(ctx)
	defer stopScripts()

	var r *restoration
	switch {
	case o.MembersOnly:
		err = obstacle("--members-only is given")
	case pending != "":
		err = obstacle(pending)
	case s.bindingUnread:
		err = obstacle("you may not read bindings, which tell when the hub has taken an edit up")
	default:
		r, err = w.planRestoration(ctx, s, target)
	}
	reason, isLeft := errors.AsType[obstacle](err)
	switch {
	case err != nil && !isLeft:
		return err
	case o.DryRun:
		w.sayDryRun(target, r, reason)
		return nil
	case isLeft:
		return w.undoInMembers(ctx, s, target, reason)
	}
	return w.undoEverywhere(ctx, s, target, r)
}

func (w *Workload) targetOfUndo(s state, given string) (target rolloutv1alpha1.RevisionStatus, err error) {
	status := s.object.Status
	target, found := lastGood(status)
	if given != "" && given != "0" {
		if target, err = w.findRevision(status, given); err != nil {
			return target, err
		}
	} else if !found {
		return target, refuse("no revision of %s was stable before %s, so there is none to return to", w.ref, s.latest())
	}
	switch {
	case target.Name == s.latest() && rollout.HasFailed(status.Phase):
		return target, refuse("revision %s is the one on the hub; to start it again, run '%s'", target.Name, w.command("retry"))
	case target.Name == s.latest():
		return target, refuse("revision %s is the one on the hub", target.Name)
	case !target.WasStable:
		return target, refuse("revision %s has never been stable; to send it through the stages, apply its manifests", target.Name)
	case target.Secret == "":
		return target, refuse("revision %s is no longer kept; apply its manifests, and see the strategy's revisionHistoryLimit", target.Name)
	}
	return target, nil
}

func (w *Workload) sayDryRun(target rolloutv1alpha1.RevisionStatus, r *restoration, reason obstacle) {
	w.say("Every cluster would return at once to revision %s.", describeRevision(target, false))
	if r == nil {
		w.say("The hub's objects would stay as they are, since %s.", reason)
		return
	}
	for _, object := range r.objects {
		w.say("%s would be written back to the hub.", object.title())
	}
}

// returnMembers asks the hub for the undo, unless it has nothing to do.
func (w *Workload) returnMembers(ctx context.Context, s state, target rolloutv1alpha1.RevisionStatus) (_ state, err error) {
	status := s.object.Status
	if status.Stable != target.Name || status.Candidate != "" && status.Phase != rolloutv1alpha1.PhaseRolledBack {
		s, err = w.askAbout(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error {
			spec.Undo = &rolloutv1alpha1.Undo{Revision: s.latest(), To: target.Name}
			return nil
		})
	}
	if err == nil {
		w.say("Every cluster returns to revision %s.", describeRevision(target, false))
	}
	return s, err
}

func (w *Workload) undoInMembers(ctx context.Context, s state, target rolloutv1alpha1.RevisionStatus, reason obstacle) error {
	s, err := w.returnMembers(ctx, s, target)
	if err != nil {
		return fmt.Errorf("%w; nothing can be written back to the hub, since %w", err, refuse("%s", reason))
	}
	w.say("The hub's objects still have revision %s, since %s.", s.latest(), reason)
	w.say("That revision stays blocked, but the next edit would send its content out again. Take it back in your manifests, and apply or sync those.")
	w.say("to see what it changed: %s", w.command("diff"))
	return nil
}

// undoEverywhere pauses the rollout meanwhile, since each write but the last makes a revision that nobody has asked for.
func (w *Workload) undoEverywhere(ctx context.Context, s state, target rolloutv1alpha1.RevisionStatus, r *restoration) error {
	wasPaused := s.object.Spec.Paused
	paused, err := w.setPaused(ctx, s, true)
	switch {
	case err != nil:
		err = fmt.Errorf("nothing is undone, since the rollout could not be paused: %w", err)
	case paused.latest() != s.latest():
		err = refuse("an edit has just replaced revision %s with %s; see '%s'", s.latest(), paused.latest(), w.command("status"))
	default:
		err = w.restoreWhilePaused(ctx, target, r)
	}

	// An interrupt must leave neither a part of the revision on its way, nor a pause that nobody knows of.
	s, endErr := w.endPause(context.WithoutCancel(ctx), wasPaused, r)
	if endErr != nil {
		return errors.Join(err, fmt.Errorf("the rollout may be left paused; see '%s', and then run '%s': %w", w.command("diff"), w.command("resume"), endErr))
	}
	if err != nil {
		return err
	}
	if s.latest() != target.Name {
		w.say("The hub takes what was written for a new revision, %s, as it does if admission or a default has changed it. That goes through the stages.", s.latest())
	}
	w.sayWhatFollows(s)
	return nil
}

func (w *Workload) restoreWhilePaused(ctx context.Context, target rolloutv1alpha1.RevisionStatus, r *restoration) error {
	// The hub returns no cluster to a revision whose dependencies it lacks.
	if err := w.writeBack(ctx, r, isMissing); err != nil {
		return err
	}
	for end := w.clock.Now().Add(patience); ; {
		s, err := w.readTakenUp(ctx)
		if err != nil {
			return err
		}
		if _, err = w.returnMembers(ctx, s, target); err == nil {
			break
		}
		// Nothing shows when the hub has seen an object that the present revision does not name.
		if _, isRefusal := errors.AsType[refusedRequest](err); !isRefusal || r.written == 0 || !w.clock.Now().Before(end) {
			return err
		}
		if err := w.clock.Sleep(ctx, briefly); err != nil {
			return err
		}
	}
	return w.writeBack(ctx, r, func(object restored) bool { return !isMissing(object) })
}

// endPause first blocks a revision that is only partly written back.
func (w *Workload) endPause(ctx context.Context, wasPaused bool, r *restoration) (state, error) {
	if r.tried == 0 {
		// The hub may be down, so its answer is not waited for.
		s, err := w.read(ctx)
		if err == nil {
			_, err = w.patch(ctx, s, pausing(wasPaused))
		}
		return s, err
	}
	s, err := w.readTakenUp(ctx)
	if err != nil {
		return s, err
	}
	if r.written < len(r.objects) && s.object.Status.Candidate != "" && !isVerdict(s.object.Status.Phase) {
		s, err = w.askAbout(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error {
			spec.Abort = s.latest()
			return nil
		})
		if err != nil {
			return s, err
		}
		w.say("Only a part is written back. The hub's objects are now revision %s, which is blocked; run this command again.", s.latest())
	}
	return w.setPaused(ctx, s, wasPaused)
}
