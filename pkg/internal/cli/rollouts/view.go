package rollouts

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// View is a rollout at one time. Its JSON form is what scripts read, so fields may be added and not changed.
type View struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Phase is Pending while all that the hub shows is the end of an earlier rollout.
	Phase   rolloutv1alpha1.Phase `json:"phase"`
	Stage   string                `json:"stage,omitempty"`
	Message string                `json:"message"`

	Stable    *rolloutv1alpha1.RevisionStatus `json:"stable,omitempty"`
	Candidate *rolloutv1alpha1.RevisionStatus `json:"candidate,omitempty"`
	Stages    []Stage                         `json:"stages,omitempty"`
	// Conditions are those of Ready, Accepted and FullyTested that are False.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Actions    []why.Action       `json:"actions,omitempty"`
	Notes      []string           `json:"notes,omitempty"`
}

// Stage has no name while the strategy is missing.
type Stage struct {
	rolloutv1alpha1.StageStatus
	Clusters []Cluster `json:"clusters"`
}

// Cluster is one of a stage's.
type Cluster struct {
	rolloutv1alpha1.ClusterStatus
	// Cause is why its copy is short of pods, and Command shows more about that.
	Cause   *workv1alpha2.Cause `json:"cause,omitempty"`
	Command string              `json:"command,omitempty"`
}

// isVerdict is true for a phase in which a rollout has ended.
func isVerdict(phase rolloutv1alpha1.Phase) bool {
	return phase == rolloutv1alpha1.PhaseComplete || rollout.HasFailed(phase)
}

// viewOf takes what the hub has yet to do before the status is current.
func viewOf(ref model.Ref, s state, pending string) View {
	v := View{Kind: ref.GroupKind.Kind, Namespace: ref.Namespace, Name: ref.Name, Phase: rolloutv1alpha1.PhasePending, Message: pending}
	if s.object != nil {
		v.Conditions = why.FalseConditions(s.object.Status)
	}
	if s.object == nil || pending != "" && isVerdict(s.object.Status.Phase) {
		v.Actions = []why.Action{{Purpose: "if this lasts", Command: why.Command("tidectl why", ref)}}
		return v
	}

	status := s.object.Status
	v.Phase, v.Stage, v.Message, v.Actions = status.Phase, status.Stage, status.Message, why.DescribeRollout(s.object).Actions
	if status.Stable != "" {
		v.Stable = new(revisionNamed(status, status.Stable))
	}
	if status.Candidate != "" {
		v.Candidate = new(revisionNamed(status, status.Candidate))
	}
	v.Stages = stagesOf(ref, s)
	if pending != "" {
		v.Notes = append(v.Notes, pending)
	}
	if s.bindingUnread {
		v.Notes = append(v.Notes, "you may not read bindings, so causes are left out, and just after an edit this may be the rollout before it")
	}
	return v
}

func stagesOf(ref model.Ref, s state) (stages []Stage) {
	var causes map[string]workv1alpha2.Cause
	if s.binding != nil {
		causes = cause.ByCluster(s.binding.Status)
	}
	for _, stage := range s.object.Status.Stages {
		stages = append(stages, Stage{StageStatus: stage, Clusters: []Cluster{}})
	}
	for _, shown := range s.object.Status.Clusters {
		c := Cluster{ClusterStatus: shown}
		if found, has := causes[c.Name]; has {
			c.Cause, c.Command = &found, cause.Command(c.Name, ref, found)
		}
		i := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Name == c.Stage })
		if i < 0 {
			i, stages = len(stages), append(stages, Stage{StageStatus: rolloutv1alpha1.StageStatus{Name: c.Stage, Phase: s.object.Status.Phase}})
		}
		stages[i].Clusters = append(stages[i].Clusters, c)
	}
	return stages
}

// revisionNamed has only the name if that is not in the history.
func revisionNamed(status rolloutv1alpha1.StagedRolloutStatus, name string) rolloutv1alpha1.RevisionStatus {
	for _, r := range status.Revisions {
		if r.Name == name {
			return r
		}
	}
	return rolloutv1alpha1.RevisionStatus{Name: name}
}
