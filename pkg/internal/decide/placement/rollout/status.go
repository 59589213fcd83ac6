package rollout

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// Show writes the outcome into the status of a StagedRollout. untested is why some bad edits would pass, or no Wait.
func (o Outcome) Show(object *rolloutv1alpha1.StagedRollout, workload model.Ref, untested model.Wait) {
	r, status := o.run, &object.Status
	status.ObservedGeneration = object.Generation
	status.Stable, status.Candidate, status.StartTime = r.p.Stable, r.p.Candidate, timeOf(r.p.Began)
	status.Phase, status.Stage, status.Message = r.phase, r.stage, conditions.Shorten(r.message)
	status.Stages, status.Clusters, status.Revisions = nil, nil, nil

	for _, s := range r.stages {
		status.Stages = append(status.Stages, rolloutv1alpha1.StageStatus{Name: s.Name, Phase: r.phaseOf(s), Approval: s.Approval})
		for _, c := range s.copies {
			status.Clusters = append(status.Clusters, r.showCluster(c, s))
		}
	}
	if r.in.Strategy == nil {
		for _, c := range r.in.Copies {
			status.Clusters = append(status.Clusters, r.showCluster(c, stage{}))
		}
	}
	for _, one := range r.p.Revisions {
		status.Revisions = append(status.Revisions, r.showRevision(one, workload))
	}

	conditions.Set(&status.Conditions, object.Generation, r.now,
		conditions.Of(rolloutv1alpha1.ConditionComplete, r.phase == rolloutv1alpha1.PhaseComplete, string(r.phase), r.message),
		unless(r.problem, rolloutv1alpha1.ConditionReady, rolloutv1alpha1.ReasonReady, "edits go through the stages"),
		unless(r.refused, rolloutv1alpha1.ConditionAccepted, rolloutv1alpha1.ReasonAccepted, "the spec has nothing that cannot be acted on"),
		unless(untested, rolloutv1alpha1.ConditionFullyTested, rolloutv1alpha1.ReasonFullyTested, "each cluster's health tests an edit"),
	)
}

// unless returns a condition that is True unless there is an obstacle.
func unless(obstacle model.Wait, conditionType, reason, message string) metav1.Condition {
	if obstacle.IsZero() {
		return conditions.Of(conditionType, true, reason, message)
	}
	return conditions.Of(conditionType, false, string(obstacle.Reason), obstacle.Message)
}

// timeOf is as precise as the API server keeps it, and nil for the zero time.
func timeOf(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t).Rfc3339Copy())
}

func (r *run) phaseOf(s stage) rolloutv1alpha1.Phase {
	switch {
	case r.p.Candidate == "" || r.p.First || s.Name == r.stage:
		return r.phase
	case r.hasPassed(s):
		return rolloutv1alpha1.PhaseComplete
	}
	return rolloutv1alpha1.PhasePending
}

func (r *run) showCluster(c Copy, s stage) rolloutv1alpha1.ClusterStatus {
	name := c.Cluster.Name
	entry := r.p.Of(name)
	shown := rolloutv1alpha1.ClusterStatus{
		Name: name, Stage: s.Name, Revision: entry.Revision, State: entry.State, Since: timeOf(entry.Since),
		Message: conditions.Shorten(cmp.Or(entry.Message, r.notes[name])),
	}
	isUnderWay := r.p.Candidate != "" && r.p.Failure == nil
	switch {
	case entry.State == rolloutv1alpha1.StateSkipped:
		shown.Message = cmp.Or(c.Unavailable, shown.Message)
	case entry.State == rolloutv1alpha1.StateUpdating && isUnderWay && r.in.Strategy != nil && !entry.AwaitsOthers:
		shown.Until = timeOf(entry.Since.Add(deadlineOf(r.in.Strategy)))
	case entry.State == rolloutv1alpha1.StateSoaking && isUnderWay:
		shown.Until = timeOf(entry.SoakBegan.Add(s.soak()))
	case entry.State != "":
	case entry.Next != "" || (r.p.First || r.p.TakenBack) && shown.Message != "":
		shown.State = rolloutv1alpha1.StateUpdating
	case r.p.Candidate == "" && entry.Revision != r.p.Stable || isUnderWay && r.hasPassed(s) && r.isSkipped(c):
		shown.State, shown.Message = rolloutv1alpha1.StateSkipped, cmp.Or(c.Unavailable, r.in.Frozen.Message)
	case r.p.Candidate == "" || r.p.First:
		shown.State, shown.Message = rolloutv1alpha1.StateCurrent, ""
	case r.unchanged[name]:
		shown.State = rolloutv1alpha1.StateUnchanged
	case !isUnderWay && entry.Revision == r.p.Stable:
		shown.State, shown.Message = rolloutv1alpha1.StateStable, ""
	default:
		shown.State, shown.Message = rolloutv1alpha1.StateWaiting, c.Unavailable
	}
	return shown
}

func (r *run) showRevision(one Revision, workload model.Ref) rolloutv1alpha1.RevisionStatus {
	shown := rolloutv1alpha1.RevisionStatus{
		Name: one.Name, Number: one.Number, Time: metav1.NewTime(one.Time).Rfc3339Copy(), Changes: one.Changes, Images: one.Images,
		WasStable: one.WasStable, ConfigHash: one.ConfigHashes.Usual, OtherConfigHashes: one.ConfigHashes.Others,
	}
	if one.Stored {
		shown.Secret = revision.SecretName(workload, one.Name)
	}
	switch {
	case one.Name == r.p.Stable:
		shown.Outcome = rolloutv1alpha1.OutcomeStable
	case one.Failed:
		shown.Outcome = rolloutv1alpha1.OutcomeFailed
	case one.Name == r.p.Candidate:
		shown.Outcome = rolloutv1alpha1.OutcomeCandidate
	case one.WasStable:
		shown.Outcome = rolloutv1alpha1.OutcomeSuperseded
	default:
		shown.Outcome = rolloutv1alpha1.OutcomeReplaced
	}
	return shown
}

// FromStatus rebuilds a Progress that was lost with its binding, or returns nil if the status has none. Clusters that were being
// tested begin their turn again. complete gives a stored revision its Dependencies.
func FromStatus(status rolloutv1alpha1.StagedRolloutStatus, complete func(*Revision)) *Progress {
	p := &Progress{Stable: status.Stable, Candidate: status.Candidate, Clusters: map[string]Cluster{}}
	if status.StartTime != nil {
		p.Began = status.StartTime.UTC()
	}
	for _, shown := range status.Revisions {
		one := Revision{
			Name: shown.Name, Number: shown.Number, Time: shown.Time.UTC(), Stored: shown.Secret != "", WasStable: shown.WasStable,
			Failed: shown.Outcome == rolloutv1alpha1.OutcomeFailed, Changes: shown.Changes, Images: shown.Images,
			ConfigHashes: ConfigHashes{Usual: shown.ConfigHash, Others: shown.OtherConfigHashes},
		}
		if one.Stored {
			complete(&one)
		}
		p.Revisions = append(p.Revisions, one)
	}
	hasUnknown := false
	for _, shown := range status.Clusters {
		p.Clusters[shown.Name] = Cluster{Revision: shown.Revision}
		hasUnknown = hasUnknown || shown.Revision == Unknown
	}
	// A first release is its own stable revision once it is healthy anywhere. Until then it has none, and no earlier copies either.
	p.First = p.Candidate == p.Stable || p.Stable == "" && !hasUnknown
	if status.Phase == rolloutv1alpha1.PhaseFailed || status.Phase == rolloutv1alpha1.PhaseRolledBack {
		p.First = false
		p.Failure = &Failure{Message: "it had failed before its binding was lost", Stage: status.Stage, RolledBack: status.Phase == rolloutv1alpha1.PhaseRolledBack}
	}
	if p.Check() != nil {
		return nil
	}
	return p
}
