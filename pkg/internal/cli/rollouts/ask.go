package rollouts

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// mostTries bounds the writes of an object that someone else keeps writing, as the hub does a status.
const mostTries = 20

// change edits the spec, or says why it does not apply to a rollout in that state.
type change func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error

// patch makes a change only to the state that it was checked against. It returns the generation that has it.
func (w *Workload) patch(ctx context.Context, s state, edit change) (generation int64, err error) {
	for try := 1; ; try++ {
		if s.object == nil {
			return 0, w.stalled(w.ref.String() + " has no StagedRollout")
		}
		next := s.object.DeepCopy()
		if err := edit(s, &next.Spec); err != nil {
			return 0, err
		}
		err := w.client.Patch(ctx, next, client.MergeFromWithOptions(s.object, client.MergeFromWithOptimisticLock{}))
		if err == nil {
			return next.Generation, nil
		}
		if !apierrors.IsConflict(err) || try == mostTries {
			return 0, fmt.Errorf("writing StagedRollout %s: %w", next.Name, err)
		}
		if s, err = w.read(ctx); err != nil {
			return 0, err
		}
	}
}

// askAbout sends a request about the revision on the hub, and returns the state that answers it. One that the hub refuses is
// taken back, so that it cannot take effect later.
func (w *Workload) askAbout(ctx context.Context, s state, edit change) (state, error) {
	seen := s.latest()
	generation, err := w.patch(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error {
		if s.latest() != seen {
			return refuse("an edit has just replaced revision %s with %s; see '%s'", seen, s.latest(), w.command("status"))
		}
		dropRefused(s, spec) // then a refusal can only be of this request
		return edit(s, spec)
	})
	if err != nil {
		return s, err
	}
	s, err = w.awaitAnswer(ctx, generation, func(s state) bool {
		spec := s.object.Spec
		return refusalIn(s) != nil || spec.Abort == "" && spec.Retry == "" && spec.Undo == nil
	})
	if err != nil || refusalIn(s) == nil {
		return s, err
	}
	refusal := refusalIn(s).Message
	if _, err := w.patch(ctx, s, func(s state, spec *rolloutv1alpha1.StagedRolloutSpec) error { dropRefused(s, spec); return nil }); err != nil {
		return s, refuse("the hub refuses: %s; the request stays in the spec, after this error: %v", refusal, err)
	}
	return s, refusedRequest{refuse("the hub refuses: %s", refusal)}
}

// refusedRequest is for one that has changed nothing, and was taken back.
type refusedRequest struct{ error }

// refusalIn returns nil unless the hub has refused part of the present spec.
func refusalIn(s state) *metav1.Condition {
	accepted := meta.FindStatusCondition(s.object.Status.Conditions, rolloutv1alpha1.ConditionAccepted)
	if accepted == nil || accepted.Status != metav1.ConditionFalse || accepted.ObservedGeneration != s.object.Generation {
		return nil
	}
	return accepted
}

// dropRefused removes the requests that the hub has seen and cannot act on.
func dropRefused(s state, spec *rolloutv1alpha1.StagedRolloutSpec) {
	if refusalIn(s) == nil {
		return
	}
	spec.Abort, spec.Retry, spec.Undo = "", "", nil
	spec.Approved = slices.DeleteFunc(spec.Approved, func(a rolloutv1alpha1.Approval) bool {
		return a.Revision != s.latest() || stageNamed(s.object.Status, a.Stage) == nil
	})
}

// awaitAnswer returns the first state that reflects a generation of the spec, and of which isFinal is true.
func (w *Workload) awaitAnswer(ctx context.Context, generation int64, isFinal func(state) bool) (state, error) {
	for end := w.clock.Now().Add(patience); ; {
		s, err := w.read(ctx)
		if err != nil {
			return s, err
		}
		if o := s.object; o != nil && o.Generation >= generation && o.Status.ObservedGeneration == o.Generation && isFinal(s) {
			return s, nil
		}
		if !w.clock.Now().Before(end) {
			return s, refuse("the hub has not answered the request in %s; check that tideway hub is running", patience)
		}
		if err := w.clock.Sleep(ctx, briefly); err != nil {
			return s, err
		}
	}
}

// sayWhatFollows tells how the rollout stands, and what to run next.
func (w *Workload) sayWhatFollows(s state) {
	r := why.DescribeRollout(s.object)
	w.say("The rollout is %s: %s", r.Title(), r.Message)
	for _, action := range r.Actions {
		w.say("%s: %s", action.Purpose, action.Command)
	}
	if len(r.Actions) == 0 && !isVerdict(r.Phase) {
		w.say("to follow it: %s", w.command("status"))
	}
}

func stageNamed(status rolloutv1alpha1.StagedRolloutStatus, name string) *rolloutv1alpha1.StageStatus {
	for i := range status.Stages {
		if status.Stages[i].Name == name {
			return &status.Stages[i]
		}
	}
	return nil
}
