package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// Approve lets a stage take the candidate. Without a stage it is the one that waits. A revision is a name or a number.
func (w *Workload) Approve(ctx context.Context, wanted rolloutv1alpha1.Approval) error {
	s, err := w.readTakenUp(ctx)
	if err != nil {
		return err
	}
	var given rolloutv1alpha1.Approval
	s, err = w.askAbout(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) (err error) {
		if given, err = w.approvalFor(s.object.Status, wanted); err != nil {
			return err
		}
		wanted.Stage = given.Stage // a second try must not approve the stage after it
		isSame := func(a rolloutv1alpha1.Approval) bool { return a.Revision == given.Revision && a.Stage == given.Stage }
		if i := slices.IndexFunc(spec.Approved, isSame); i >= 0 {
			spec.Approved[i].Untested = spec.Approved[i].Untested || given.Untested
		} else {
			spec.Approved = append(spec.Approved, given)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if s.latest() != given.Revision {
		return refuse("an edit has just replaced revision %s with %s, which has no approval; see '%s'", given.Revision, s.latest(), w.command("status"))
	}
	w.say("Stage %s is approved for revision %s.", given.Stage, given.Revision)
	w.sayWhatFollows(s)
	return nil
}

// approvalFor fills in what the user has left out, or says why the approval would do nothing.
func (w *Workload) approvalFor(status rolloutv1alpha1.StagedRolloutStatus, wanted rolloutv1alpha1.Approval) (rolloutv1alpha1.Approval, error) {
	given := rolloutv1alpha1.Approval{Revision: status.Candidate, Stage: cmp.Or(wanted.Stage, status.Stage), Untested: wanted.Untested}
	if err := w.checkCandidate(status, wanted.Revision); err != nil {
		return given, err
	}
	stage, phase := stageNamed(status, given.Stage), why.Rollout{Phase: status.Phase, Stage: status.Stage}.Title()
	var names []string
	for _, one := range status.Stages {
		names = append(names, one.Name)
	}
	switch {
	case rollout.HasFailed(status.Phase):
		return given, refuse("revision %s has failed, and takes no approval; to start it again, run '%s'", status.Candidate, w.command("retry"))
	case len(names) == 0 || status.Stage == "":
		return given, refuse("the rollout has no stage to approve: %s", status.Message)
	case stage == nil:
		return given, refuse("the rollout has no stage %q; it has %s", given.Stage, strings.Join(names, ", "))
	case stage.Phase == rolloutv1alpha1.PhaseComplete:
		return given, refuse("revision %s has passed stage %s already", status.Candidate, stage.Name)
	case wanted.Untested:
	case wanted.Stage == "" && why.CannotTest(status):
		return given, refuse("stage %s cannot test the revision; to go on all the same, add --untested", stage.Name)
	case wanted.Stage == "" && status.Phase != rolloutv1alpha1.PhaseAwaitingApproval:
		return given, refuse("the rollout is %s, and waits for no approval; to approve a stage ahead of time, name it with --stage", phase)
	case !stage.Approval:
		return given, refuse("stage %s needs no approval", stage.Name)
	}
	return given, nil
}

// checkCandidate refuses a workload that has none, or another than the user has named.
func (w *Workload) checkCandidate(status rolloutv1alpha1.StagedRolloutStatus, named string) error {
	if status.Candidate == "" {
		return refuse("no rollout of %s is under way, and revision %s is stable; see '%s'", w.ref, status.Stable, w.command("history"))
	}
	if named == "" {
		return nil
	}
	if r, err := w.findRevision(status, named); err != nil || r.Name != status.Candidate {
		candidate := revisionNamed(status, status.Candidate)
		return refuse("the candidate is revision %s (number %d), and not %s; see '%s'", candidate.Name, candidate.Number, named, w.command("diff"))
	}
	return nil
}

// readTakenUp is for a request that sends the candidate on, which must be the user's last edit.
func (w *Workload) readTakenUp(ctx context.Context) (state, error) {
	s, pending, err := w.readCurrent(ctx)
	if err == nil && pending != "" {
		err = w.stalled(pending)
	}
	return s, err
}

// Abort returns every cluster to the stable revision. revision may be empty, and must otherwise be the candidate.
func (w *Workload) Abort(ctx context.Context, revision string) error {
	s, _, err := w.readCurrent(ctx) // an edit that the hub cannot take up must not keep a bad revision running
	if err != nil {
		return err
	}
	s, err = w.askAbout(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error {
		status := s.object.Status
		if err := w.checkCandidate(status, revision); err != nil {
			return err
		}
		if status.Phase == rolloutv1alpha1.PhaseRolledBack {
			return refuse("revision %s is rolled back already", status.Candidate)
		}
		spec.Abort = status.Candidate
		return nil
	})
	if err != nil {
		return err
	}
	if status := s.object.Status; status.Phase == rolloutv1alpha1.PhaseRolledBack {
		w.say("Revision %s is aborted, and every cluster returns to %s. The hub's objects keep the edit.", status.Candidate, status.Stable)
	} else {
		w.say("Revision %s goes no further, but the clusters that have it keep it.", s.latest())
	}
	w.sayWhatFollows(s)
	return nil
}

// Retry starts a candidate that has failed from the first stage. revision may be empty, and must otherwise be that one.
func (w *Workload) Retry(ctx context.Context, revision string) error {
	s, err := w.readTakenUp(ctx)
	if err != nil {
		return err
	}
	s, err = w.askAbout(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error {
		status := s.object.Status
		if err := w.checkCandidate(status, revision); err != nil {
			return err
		}
		if !rollout.HasFailed(status.Phase) {
			return refuse("revision %s has not failed; its rollout is %s", status.Candidate, status.Phase)
		}
		spec.Retry = status.Candidate
		return nil
	})
	if err != nil {
		return err
	}
	w.say("Revision %s starts again from the first stage, without approvals.", s.latest())
	w.sayWhatFollows(s)
	return nil
}

// Pause gives no more clusters an edit, be that under way or still to come.
func (w *Workload) Pause(ctx context.Context) error {
	s, err := w.readStaged(ctx)
	if err != nil {
		return err
	}
	if s.object.Spec.Paused {
		return refuse("%s is paused already", w.ref)
	}
	if s, err = w.setPaused(ctx, s, true); err != nil {
		return err
	}
	if isVerdict(s.object.Status.Phase) {
		w.say("%s is paused. No rollout is under way, and the next one will wait. Scaling goes on.", w.ref)
	} else {
		w.say("%s is paused. No more clusters get revision %s, and those that have it can still fail. Scaling goes on.", w.ref, s.latest())
	}
	w.say("to end the pause: %s", w.command("resume"))
	return nil
}

// Resume also resumes a Deployment that is paused itself, since that holds its rollout too.
func (w *Workload) Resume(ctx context.Context) error {
	s, err := w.readStaged(ctx)
	if err != nil {
		return err
	}
	spec, _ := w.template.Object["spec"].(map[string]any)
	isPausedItself := w.ref.GroupKind.String() == "Deployment.apps" && spec["paused"] == true
	if !s.object.Spec.Paused && !isPausedItself {
		return refuse("%s is not paused; its rollout is %s: %s", w.ref, s.object.Status.Phase, s.object.Status.Message)
	}
	if isPausedItself {
		if err := w.client.Patch(ctx, w.template.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":null}}`))); err != nil {
			return fmt.Errorf("resuming %s: %w", w.ref, err)
		}
		if s, err = w.readTakenUp(ctx); err != nil {
			return err
		}
	}
	if s, err = w.setPaused(ctx, s, false); err != nil {
		return err
	}
	w.say("%s is resumed.", w.ref)
	w.sayWhatFollows(s)
	return nil
}

// readStaged waits only if there is no StagedRollout yet.
func (w *Workload) readStaged(ctx context.Context) (state, error) {
	s, err := w.read(ctx)
	if err == nil && s.object == nil {
		s, _, err = w.readCurrent(ctx)
	}
	return s, err
}

// setPaused returns once the hub has seen it.
func (w *Workload) setPaused(ctx context.Context, s state, paused bool) (state, error) {
	generation, err := w.patch(ctx, s, pausing(paused))
	if err != nil {
		return s, err
	}
	return w.awaitAnswer(ctx, generation, func(state) bool { return true })
}

func pausing(paused bool) change {
	return func(_ state, spec *rolloutv1alpha1.StagedRolloutSpec) error {
		spec.Paused = paused
		return nil
	}
}
