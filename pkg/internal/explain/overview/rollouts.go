package overview

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Rollout is a staged rollout that is not complete.
type Rollout struct {
	Phase rolloutv1alpha1.Phase `json:"phase"`
	Stage string                `json:"stage,omitempty"`
	// Message says what it waits for, or why it has failed.
	Message string `json:"message"`
}

// title reads like "rollout Soaking in stage canary".
func (r Rollout) title() string {
	if r.Stage == "" {
		return "rollout " + string(r.Phase)
	}
	return fmt.Sprintf("rollout %s in stage %s", r.Phase, r.Stage)
}

// addRollout passes over one that has no status yet, or whose status names a workload that it cannot belong to.
func (s *snapshot) addRollout(object *rolloutv1alpha1.StagedRollout) {
	workload := rollout.WorkloadOf(object)
	if workload.Name != "" && rollout.NameOf(workload.Namespace, object.Name).Namespace == object.Namespace {
		s.rollouts[workload] = object
	}
}

// rolloutOf returns nil unless a template's rollout is under way, or has failed.
func (s *snapshot) rolloutOf(template model.Ref) *Rollout {
	if object := s.rollouts[template]; object != nil {
		if object.Status.Phase == rolloutv1alpha1.PhaseComplete {
			return nil
		}
		return &Rollout{object.Status.Phase, object.Status.Stage, object.Status.Message}
	}

	// For a caller who may not read StagedRollouts, the binding's record tells the most important part.
	b := s.bindings[template]
	if b == nil || !bindings.IsStaged(b) {
		return nil
	}
	record, _ := bindings.ReadRecord(b) // the binding's conditions tell of one that cannot be read
	progress := record.Rollout
	switch {
	case progress == nil || progress.Candidate == "":
		return nil
	case progress.Failure == nil:
		return &Rollout{Phase: rolloutv1alpha1.PhaseProgressing, Message: rollout.Outcome{}.Summary(progress)}
	case progress.Failure.RolledBack:
		return &Rollout{rolloutv1alpha1.PhaseRolledBack, progress.Failure.Stage, progress.Failure.Message}
	}
	return &Rollout{rolloutv1alpha1.PhaseFailed, progress.Failure.Stage, progress.Failure.Message}
}

// followsRollout is true for a template whose rollout is not complete, and for its dependencies.
func (s *snapshot) followsRollout(b *bindings.Binding) bool {
	for _, parent := range b.Spec.RequiredBy {
		name := rollout.NameOf(parent.Namespace, parent.Name)
		o := s.all[model.Ref{GroupKind: rolloutKind, Namespace: name.Namespace, Name: name.Name}]
		if o != nil && o.Object.(*rolloutv1alpha1.StagedRollout).Status.Candidate != "" {
			return true
		}
	}
	return s.rolloutOf(bindings.Ref(b)) != nil
}

// checkRollout takes the StagedRollout, or nil if only the binding can be read.
func (f *finder) checkRollout(object *rolloutv1alpha1.StagedRollout) {
	var since time.Time
	var paused bool
	if object != nil {
		since, paused = lastStep(object.Status), object.Spec.Paused
		if held := f.checkRolloutConditions(object); held && object.Status.Phase == rolloutv1alpha1.PhasePaused {
			return // its message is the condition's
		}
	}
	r := f.rolloutOf(f.about)
	if r == nil {
		return
	}

	severity, verb, advice := Waiting, "status", "Follow it"
	switch {
	case r.Phase == rolloutv1alpha1.PhaseRolledBack:
		severity, verb, advice = Stuck, "retry", "Correct the edit, or try it again"
	case r.Phase == rolloutv1alpha1.PhaseFailed:
		severity, verb, advice = Stuck, "abort", "Correct the edit, try it again with "+command("tidectl rollout retry", f.about)+", or take it back"
	case r.Phase == rolloutv1alpha1.PhaseAwaitingApproval:
		severity, verb, advice = Stuck, "approve", "Let the stage begin"
	case paused:
		verb, advice = "resume", "Let it go on"
	}
	action := why.Command("tidectl rollout "+verb, f.about)
	p := f.problem(severity, since, r.title()+": "+r.Message, advice+" with `"+action+"`.")
	p.Command, p.Phase = action, r.Phase
	f.found = append(f.found, p)
}

// checkRolloutConditions returns true if something holds all edits back.
func (f *finder) checkRolloutConditions(object *rolloutv1alpha1.StagedRollout) (held bool) {
	remedy := "Mend what the message names; " + command("tidectl rollout status", f.about) + " has more."
	if c := meta.FindStatusCondition(object.Status.Conditions, rolloutv1alpha1.ConditionAccepted); c != nil && c.Status == metav1.ConditionFalse {
		f.note(Waiting, c.LastTransitionTime.Time, "its rollout cannot do what it was asked: "+c.Message, remedy)
	}
	c := meta.FindStatusCondition(object.Status.Conditions, rolloutv1alpha1.ConditionReady)
	if c == nil || c.Status != metav1.ConditionFalse {
		return false
	}
	f.note(Stuck, c.LastTransitionTime.Time, "its edits are held back: "+c.Message, remedy)
	return true
}

// lastStep is when the rollout began, or a cluster last came into another state.
func lastStep(status rolloutv1alpha1.StagedRolloutStatus) time.Time {
	times := []time.Time{{}}
	if status.StartTime != nil {
		times = append(times, status.StartTime.Time)
	}
	for _, cluster := range status.Clusters {
		if cluster.Since != nil {
			times = append(times, cluster.Since.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
