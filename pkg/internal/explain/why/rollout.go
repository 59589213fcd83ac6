package why

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
)

// Rollout is that of the object, or of a staged workload that it is a dependency of.
type Rollout struct {
	// Workload is a kind and a name.
	Workload  string                `json:"workload"`
	Phase     rolloutv1alpha1.Phase `json:"phase"`
	Stage     string                `json:"stage,omitempty"`
	Stable    string                `json:"stable,omitempty"`
	Candidate string                `json:"candidate,omitempty"`
	// Message says what it waits for, or why it has failed.
	Message string   `json:"message"`
	Actions []Action `json:"actions,omitempty"`
}

// Action is a command that moves a rollout on.
type Action struct {
	// Purpose reads like "to try it again".
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// Title reads like "Soaking in stage canary".
func (r Rollout) Title() string {
	if r.Stage == "" {
		return string(r.Phase)
	}
	return fmt.Sprintf("%s in stage %s", r.Phase, r.Stage)
}

// DescribeRollout has no Actions for a rollout that needs no person.
func DescribeRollout(object *rolloutv1alpha1.StagedRollout) Rollout {
	status, workload := object.Status, rollout.WorkloadOf(object)
	r := Rollout{
		Workload: workload.GroupKind.Kind + " " + workload.Name, Phase: status.Phase, Stage: status.Stage,
		Stable: status.Stable, Candidate: status.Candidate, Message: status.Message,
	}
	offer := func(purpose, verb string) {
		r.Actions = append(r.Actions, Action{Purpose: purpose, Command: Command("tidectl rollout "+verb, workload)})
	}
	if object.Spec.Paused {
		offer("to end the pause", "resume")
	}
	switch {
	case status.Phase == rolloutv1alpha1.PhaseAwaitingApproval:
		offer("to see the edit", "diff")
		offer("to let the stage begin", "approve")
	case rollout.HasFailed(status.Phase):
		offer("to try it again", "retry")
		if status.Stable != "" {
			offer("to take the edit back", "undo")
		}
	case CannotTest(status):
		offer("to go on without a test", "approve --untested")
	}
	return r
}

// CannotTest is true if the stage under way has no cluster, or only such as run no pod.
func CannotTest(status rolloutv1alpha1.StagedRolloutStatus) bool {
	if ready := meta.FindStatusCondition(status.Conditions, rolloutv1alpha1.ConditionReady); ready != nil && ready.Reason == rolloutv1alpha1.ReasonStageMatchesNothing {
		return true
	}
	isIdle := false
	for _, c := range status.Clusters {
		switch {
		case c.Stage != status.Stage || c.State == rolloutv1alpha1.StateUnchanged:
		case c.State == rolloutv1alpha1.StateIdle:
			isIdle = true
		default:
			return false
		}
	}
	return isIdle && status.Phase == rolloutv1alpha1.PhaseProgressing
}

// FalseConditions are those of Ready, Accepted and FullyTested.
func FalseConditions(status rolloutv1alpha1.StagedRolloutStatus) []metav1.Condition {
	return slices.DeleteFunc(slices.Clone(status.Conditions), func(c metav1.Condition) bool {
		return c.Type == rolloutv1alpha1.ConditionComplete || c.Status != metav1.ConditionFalse
	})
}

// readRollouts returns that of a staged binding, or those of a dependency's staged workloads. The binding may be nil.
func readRollouts(ctx context.Context, c client.Reader, b *bindings.Binding) (found []*rolloutv1alpha1.StagedRollout, err error) {
	if b == nil {
		return nil, nil
	}
	record, _ := bindings.ReadRecord(b) // Explain tells of one that cannot be read
	names := record.StagedUsers
	if bindings.IsStaged(b) {
		names = []string{b.Name}
	}
	for _, name := range names {
		object := &rolloutv1alpha1.StagedRollout{}
		if err := c.Get(ctx, rollout.NameOf(b.Namespace, name), object); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if object.Status.Phase != "" {
			found = append(found, object)
		}
	}
	return found, nil
}

// explainRollouts comes after readProgress.
func (e *explainer) explainRollouts() {
	for _, object := range e.StagedRollouts {
		r := DescribeRollout(object)
		isOwn := rollout.WorkloadOf(object) == e.ref
		if !isOwn && (r.Phase == rolloutv1alpha1.PhaseComplete || !e.isHeldByRollout()) {
			continue
		}
		if r.Phase != rolloutv1alpha1.PhaseComplete && len(r.Actions) == 0 {
			r.Actions = []Action{{Purpose: "to follow it", Command: Command("tidectl rollout status", rollout.WorkloadOf(object))}}
		}
		e.Rollouts = append(e.Rollouts, r)
		if !isOwn {
			e.waitFor("the rollout of "+r.Workload, "some clusters keep an earlier form of it")
			continue
		}
		e.explainOwnRollout(object, r)
	}
	// The record has the most important part, for a user who may not read the StagedRollout.
	if p := e.progress.Rollout; len(e.StagedRollouts) == 0 && p != nil && p.Candidate != "" {
		if p.Failure != nil {
			e.waitFor("the rollout", "revision "+p.Candidate, p.Failure.Message)
		} else {
			e.waitFor(rollout.Outcome{}.Summary(p))
		}
	}
}

func (e *explainer) explainOwnRollout(object *rolloutv1alpha1.StagedRollout, r Rollout) {
	e.turns = map[string]rolloutv1alpha1.ClusterStatus{}
	for _, c := range object.Status.Clusters {
		e.turns[c.Name] = c
	}
	if r.Phase != rolloutv1alpha1.PhaseComplete {
		e.waitFor("the rollout", r.Message)
	}
	for _, c := range FalseConditions(object.Status) {
		if c.Type != rolloutv1alpha1.ConditionFullyTested {
			e.waitFor("the rollout", c.Message)
		}
	}
}

// isHeldByRollout is true if a rollout keeps some cluster from the template's content, and no member refuses that.
func (e *explainer) isHeldByRollout() bool {
	applied := meta.FindStatusCondition(e.Binding.Status.Conditions, workv1alpha2.ConditionFullyApplied)
	return applied != nil && (applied.Reason == workv1alpha2.ReasonRollingOut || applied.Reason == workv1alpha2.ReasonRolledBack)
}

// addTurn gives a cluster its part in the rollout.
func (e *explainer) addTurn(c *Cluster) {
	if p := e.progress.Rollout; p != nil {
		c.Revision, c.Stage, c.Turn = p.Of(c.Name).Revision, e.turns[c.Name].Stage, e.turns[c.Name].State
	}
}

// keepsEarlierRevision is true for a cluster that lacks the template's content only because the rollout has not given it that.
func (e *explainer) keepsEarlierRevision(c Cluster) bool {
	p := e.progress.Rollout
	return p != nil && c.Revision != p.Latest() && c.Revision != rollout.Unknown && !e.notReady.Has(c.Name) && e.isHeldByRollout()
}

// explainShortage is for such a cluster, which is still scaled.
func (e *explainer) explainShortage(c Cluster) {
	if c.Ready != nil && c.Desired != nil && *c.Ready < *c.Desired {
		e.waitFor(c.Name, fmt.Sprintf("%d of %d pods are Ready", *c.Ready, *c.Desired))
	}
}

// hasFailedRollout is true if the hub's own status of the workload tells of that, and not of its members' deadlines.
func (e *explainer) hasFailedRollout() bool {
	return e.progress.Rollout != nil && e.progress.Rollout.Failure != nil
}
