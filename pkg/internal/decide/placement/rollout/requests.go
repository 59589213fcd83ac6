package rollout

import (
	"fmt"
	"slices"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// A request stays in the spec until the stored Progress shows that it has been acted on, so a crash loses none.

// takeRequests acts on abort, retry and undo.
func (r *run) takeRequests() {
	r.takeRetry()
	r.takeAbort()
	r.takeUndo()
}

func (r *run) takeRetry() {
	switch retry := r.requests.Retry; {
	case retry == "":
	case retry != r.p.Latest():
		r.refuseOtherRevision("spec.retry", retry)
	case r.p.Failure == nil || r.requests.Abort == retry || r.requests.Undo != nil && r.requests.Undo.Revision == retry:
		r.requests.Retry = "" // it is under way, or was taken back since
	default:
		r.begin()
		r.p.find(retry).Failed = false
		r.emit(model.Normal("RolloutStarted", fmt.Sprintf("revision %s is tried again", retry)))
	}
}

func (r *run) takeAbort() {
	abort, stored := r.requests.Abort, r.in.Progress
	switch {
	case abort == "":
	case abort != r.p.Candidate:
		r.refuseOtherRevision("spec.abort", abort)
	case r.p.First:
		r.refuse(rolloutv1alpha1.ReasonCannotUndo, "spec.abort: a first release has no revision to return to")
	case r.p.Failure == nil:
		r.stage = r.firstUnpassedStage()
		r.fail("it was aborted", true)
	case !r.p.Failure.RolledBack && r.obstacleToReturn(r.p.Stable) == "":
		r.fail(r.p.Failure.Message, true)
	case stored.Failure != nil && stored.Candidate == abort:
		r.requests.Abort = ""
	}
}

func (r *run) takeUndo() {
	undo := r.requests.Undo
	if undo == nil {
		return
	}
	if undo.To == r.in.Progress.Stable && (r.p.Candidate == "" || r.in.Progress.Failure != nil && r.in.Progress.Failure.RolledBack) {
		r.requests.Undo = nil
		return
	}
	if undo.Revision != r.p.Latest() {
		r.refuseOtherRevision("spec.undo.revision", undo.Revision)
		return
	}
	if obstacle := r.obstacleToUndo(undo.To); obstacle != "" {
		r.refuse(rolloutv1alpha1.ReasonCannotUndo, "spec.undo.to: %s", obstacle)
		return
	}
	r.p.Candidate, r.p.First, r.p.TakenBack = undo.Revision, false, false
	r.makeStable(undo.To)
	r.p.Failure = nil
	r.fail("it was undone", true)
}

func (r *run) obstacleToUndo(to string) string {
	switch target := r.p.Revision(to); {
	case to == r.p.Latest():
		return fmt.Sprintf("revision %s is the one on the hub", to)
	case !target.WasStable:
		return fmt.Sprintf("no revision %q has been stable", to)
	case !target.Stored:
		return fmt.Sprintf("revision %s is no longer kept", to)
	}
	return r.obstacleToReturn(to)
}

// approval returns whether a stage may take the candidate, and whether it may pass without testing it.
func (r *run) approval(stage string) (approved, untested bool) {
	for _, a := range r.requests.Approved {
		if a.Revision == r.p.Candidate && a.Stage == stage {
			approved, untested = true, untested || a.Untested
		}
	}
	return approved, untested
}

// checkApprovals names the first that approves nothing. Those of a rollout that is complete stay until the next.
func (r *run) checkApprovals() {
	for i, a := range r.requests.Approved {
		isStage := func(s stage) bool { return s.Name == a.Stage }
		switch {
		case a.Revision != r.p.Latest():
			r.refuseOtherRevision(fmt.Sprintf("spec.approved[%d]", i), a.Revision)
		case r.p.Candidate != "" && r.in.Strategy != nil && !slices.ContainsFunc(r.stages, isStage):
			r.refuse(rolloutv1alpha1.ReasonUnknownStage, "spec.approved[%d]: the strategy has no stage %q", i, a.Stage)
		}
	}
}

func (r *run) refuseOtherRevision(field, revision string) {
	if r.p.Candidate == "" {
		r.refuse(rolloutv1alpha1.ReasonOtherRevision, "%s is for revision %q, and no rollout is under way", field, revision)
	} else {
		r.refuse(rolloutv1alpha1.ReasonOtherRevision, "%s is for revision %q, and the candidate is %s", field, revision, r.p.Candidate)
	}
}

// refuse keeps the first reason.
func (r *run) refuse(reason model.Reason, format string, args ...any) {
	if r.refused.IsZero() {
		r.refused = model.Waitf(reason, format, args...)
	}
}
