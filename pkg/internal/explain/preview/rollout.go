package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Rollout is one that the files would start, or let go on.
type Rollout struct {
	// AtOnce says why it has no stages.
	AtOnce string `json:"atOnce,omitempty"`
	// Problem is what a person must mend before any cluster gets the edit.
	Problem string `json:"problem,omitempty"`
	// Paused says what else it waits for before it begins.
	Paused string `json:"paused,omitempty"`
	// Replaces is true if another rollout is under way, or has failed.
	Replaces bool           `json:"replaces,omitempty"`
	Stages   []RolloutStage `json:"stages,omitempty"`
	// OnFailure is Pause or Rollback.
	OnFailure rolloutv1alpha1.FailureAction `json:"onFailure,omitempty"`
	// Untested says why some bad edits would pass.
	Untested string `json:"untested,omitempty"`
}

// RolloutStage is one of its steps.
type RolloutStage struct {
	Name string `json:"name"`
	// Clusters are in the order of their turns. Unchanged are those that it passes over.
	Clusters  []string `json:"clusters"`
	Unchanged []string `json:"unchanged,omitempty"`
	// The rest is as in the strategy.
	MaxConcurrent string   `json:"maxConcurrent"`
	Approval      bool     `json:"approval,omitempty"`
	Soak          string   `json:"soak,omitempty"`
	Conditions    []string `json:"conditions,omitempty"`
}

func strategyRef(policyNamespace, name string) model.Ref {
	return model.NewRef(rolloutv1alpha1.GroupVersion.String(), policy.StrategyKind(policyNamespace), policyNamespace, name)
}

// strategy returns nil if there is none. One that the user may not read is not known to be missing.
func (o *outlook) strategy(ref model.Ref) *rolloutv1alpha1.StrategySpec {
	for _, strategy := range o.Objects(ref) {
		return new(convert[rolloutv1alpha1.RolloutStrategy](o, strategy).Spec)
	}
	if o.stage.unread.Has(ref) {
		return &rolloutv1alpha1.StrategySpec{}
	}
	return nil
}

// pauseOf stands in for a StagedRollout. The other requests name revisions as the hub does, and last only a moment or until the
// next edit. The binding may be nil.
func (o *outlook) pauseOf(b *bindings.Binding) *rolloutv1alpha1.StagedRollout {
	if !bindings.IsStaged(b) {
		return nil
	}
	name := rollout.NameOf(b.Namespace, b.Name)
	stored, err := o.stage.get(o.ctx, model.Ref{GroupKind: stagedRolloutKind, Namespace: name.Namespace, Name: name.Name})
	if !apierrors.IsForbidden(err) {
		o.keep(err)
	}
	if stored == nil {
		return nil
	}
	paused := convert[rolloutv1alpha1.StagedRollout](o, stored).Spec.Paused
	return &rolloutv1alpha1.StagedRollout{Spec: rolloutv1alpha1.StagedRolloutSpec{Paused: paused}}
}

// stagedUsersOf are the staged workloads that take up an edit to a dependency.
func (o *outlook) stagedUsersOf(ref model.Ref) (users []model.Ref) {
	needsIt := func(relation bindings.Relation) bool {
		return relation == bindings.Needing(ref) || relation == bindings.Needing(model.Ref{GroupKind: ref.GroupKind}) // by name, or by labels
	}
	for _, b := range o.storedBindings() {
		if bindings.IsStaged(b) && slices.ContainsFunc(bindings.Relations(b), needsIt) {
			users = append(users, bindings.Ref(b))
		}
	}
	return users
}

// neededByRevisions are the dependencies of those in use. The Progress may be nil.
func neededByRevisions(namespace string, p *rollout.Progress) (needs []podspec.Dependency) {
	if p == nil {
		return nil
	}
	for _, name := range p.InUse() {
		for _, d := range p.Revision(name).Dependencies {
			needs = append(needs, podspec.Dependency{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: namespace, Name: d.Name})
		}
	}
	return needs
}

// runRollouts describes those that the files start, and takes each to its end unless it is held back. present is the outlook
// without the files.
func (o *outlook) runRollouts(present *outlook) (rollouts map[model.Ref]*Rollout, notes []string) {
	rollouts = map[model.Ref]*Rollout{}
	for _, ref := range slices.SortedFunc(slices.Values(o.templates.UnsortedList()), model.Ref.Compare) {
		was := present.progressOf(ref)
		if r := o.rolloutOf(ref, was, problemIn(present.shown[ref])); r != nil {
			rollouts[ref] = r
			notes = append(notes, o.notesOnStandIns(ref, was)...)
		}
	}
	for ref, r := range rollouts {
		if o.namespace = ref.Namespace; r.Problem == "" {
			o.editRecord(ref, func(record *bindings.Record) { complete(record.Rollout) })
		}
	}
	return rollouts, notes
}

// rolloutOf returns nil if the files change nothing about a template's rollout. was is nil if it has not been staged.
func (o *outlook) rolloutOf(ref model.Ref, was *rollout.Progress, oldProblem string) *Rollout {
	p, shown := o.progressOf(ref), o.shown[ref]
	if p == nil || shown == nil {
		return o.heldFirstRelease(ref)
	}
	problem := problemIn(shown)
	isEdit := was == nil && p.Candidate != "" || was != nil && p.Latest() != was.Latest()
	isFreed := oldProblem != "" && problem == "" && p.Candidate != "" && p.Failure == nil
	switch {
	case isEdit && o.revisions.unproved.Has(ref):
		return &Rollout{AtOnce: "the workload has not been healthy in any cluster yet"}
	case isEdit && p.Candidate == "":
		return &Rollout{AtOnce: "it is the stable revision again, or would change no copy"}
	case problem != "" && (isEdit || problem != oldProblem):
		return &Rollout{Problem: problem}
	case !isEdit && !isFreed:
		return nil
	case p.First:
		return &Rollout{AtOnce: "it is a first release"}
	}

	r := &Rollout{Replaces: isEdit && was != nil && was.Candidate != "", Untested: falseCondition(shown, rolloutv1alpha1.ConditionFullyTested)}
	if shown.Status.Phase == rolloutv1alpha1.PhasePaused {
		r.Paused = shown.Status.Message
	}
	named := strategyRef(policy.ClaimOn(o.BindingOf(ref)).Policy.Namespace, shown.Status.Strategy.Name)
	if strategy := o.strategy(named); strategy != nil && !o.stage.unread.Has(named) {
		r.Stages, r.OnFailure = o.stagesOf(ref, p, shown.Status, strategy), strategy.OnFailure
	}
	return r
}

// heldFirstRelease returns nil unless a template has no binding for want of its strategy.
func (o *outlook) heldFirstRelease(ref model.Ref) *Rollout {
	templates := o.Objects(ref)
	if b := o.BindingOf(ref); len(templates) == 0 || b != nil && b.Spec.Placement != nil {
		return nil
	}
	chosen := policy.Choose(policy.TemplateOf(templates[0], o.Kind(ref.GroupKind)), policy.ClaimOn(templates[0]), o.surroundingsIn(ref.Namespace).Policies)
	if policy.StrategyOf(chosen) == "" {
		return nil
	}
	if missing := policy.MissingStrategy(chosen, o.References(chosen)); missing != "" {
		return &Rollout{Problem: fmt.Sprintf("%s: %s", policy.ClaimBy(chosen), missing)}
	}
	return nil
}

func problemIn(shown *rolloutv1alpha1.StagedRollout) string {
	return falseCondition(shown, rolloutv1alpha1.ConditionReady)
}

// falseCondition returns its message, or nothing. The object may be nil.
func falseCondition(shown *rolloutv1alpha1.StagedRollout, conditionType string) string {
	if shown == nil {
		return ""
	}
	if c := meta.FindStatusCondition(shown.Status.Conditions, conditionType); c != nil && c.Status == metav1.ConditionFalse {
		return c.Message
	}
	return ""
}

func (o *outlook) stagesOf(ref model.Ref, p *rollout.Progress, status rolloutv1alpha1.StagedRolloutStatus, strategy *rolloutv1alpha1.StrategySpec) (stages []RolloutStage) {
	shares, byName := map[string]int32{}, o.sharesEditedDependency(ref, p)
	for _, target := range o.BindingOf(ref).Spec.Clusters {
		shares[target.Name] = target.Replicas
	}
	for i, shown := range status.Stages {
		stage := RolloutStage{Name: shown.Name, Clusters: []string{}, MaxConcurrent: "1"}
		if i < len(strategy.Stages) {
			stage.take(strategy.Stages[i])
		}
		for _, c := range status.Clusters {
			switch {
			case c.Stage != stage.Name:
			case c.State == rolloutv1alpha1.StateUnchanged:
				stage.Unchanged = append(stage.Unchanged, c.Name)
			default:
				stage.Clusters = append(stage.Clusters, c.Name)
			}
		}
		if !byName {
			slices.SortStableFunc(stage.Clusters, func(a, b string) int { return cmp.Compare(shares[a], shares[b]) })
		}
		stages = append(stages, stage)
	}
	return stages
}

func (s *RolloutStage) take(from rolloutv1alpha1.Stage) {
	s.Approval, s.Conditions = from.Approval, from.Conditions
	if from.MaxConcurrent != nil {
		s.MaxConcurrent = from.MaxConcurrent.String()
	}
	if from.Soak != nil && from.Soak.Duration > 0 {
		s.Soak = from.Soak.Duration.String()
	}
}

// sharesEditedDependency is true if another staged workload needs one that the candidate changes. Both then take their clusters by name.
func (o *outlook) sharesEditedDependency(ref model.Ref, p *rollout.Progress) bool {
	return slices.ContainsFunc(p.Revision(p.Candidate).Dependencies, func(d rollout.Dependency) bool {
		isEdited := d.Digest != "" && !slices.Contains(p.Revision(p.Stable).Dependencies, d)
		return isEdited && slices.ContainsFunc(o.stagedUsersOf(d.Ref(ref.Namespace)), func(user model.Ref) bool { return user != ref })
	})
}

// notesOnStandIns say what a plan cannot know without the revisions' content. was may be nil.
func (o *outlook) notesOnStandIns(ref model.Ref, was *rollout.Progress) (notes []string) {
	unread := o.revisions.unread[ref]
	if len(unread) == 0 || was == nil {
		return nil
	}
	notes = []string{fmt.Sprintf("you cannot read revision %s of %s, so its clusters are compared with the hub's present objects instead", strings.Join(unread, " or "), ref)}
	if p := o.progressOf(ref); p != nil && slices.Contains(unread, was.Stable) && slices.Equal(p.Revision(p.Latest()).Images, was.Revision(was.Stable).Images) {
		notes = append(notes, fmt.Sprintf("if the files make %s the stable revision %s again, every cluster returns to that at once, with no stages", ref, was.Stable))
	}
	return notes
}

// mostNamed is how many of a stage's clusters are printed.
const mostNamed = 10

// lines describe a Rollout, which may be nil.
func (r *Rollout) lines() (lines []string) {
	switch {
	case r == nil:
		return nil
	case r.Problem != "":
		return []string{"! edits are held back: " + r.Problem}
	case r.AtOnce != "":
		return []string{"> goes to every cluster at once, since " + r.AtOnce}
	case r.Replaces:
		lines = []string{"> starts a rollout, in place of one that has not completed"}
	default:
		lines = []string{"> starts a rollout"}
	}
	if r.Paused != "" {
		lines = append(lines, "    "+r.Paused)
	}
	for i, stage := range r.Stages {
		lines = append(lines, fmt.Sprintf("    %d. %s: %s", i+1, stage.Name, stage.summary()))
	}
	if r.Untested != "" {
		lines = append(lines, "    not fully tested: "+r.Untested)
	}
	return lines
}

func (s RolloutStage) summary() string {
	var parts []string
	if len(s.Clusters) > 0 {
		parts = s.steps()
	}
	if len(s.Unchanged) > 0 {
		parts = append(parts, "passes over "+inShort(s.Unchanged))
	}
	return cmp.Or(strings.Join(parts, "; "), "has no cluster")
}

func (s RolloutStage) steps() (steps []string) {
	if s.Approval {
		steps = append(steps, "waits for tidectl rollout approve")
	}
	if len(s.Clusters) == 1 {
		steps = append(steps, "updates "+s.Clusters[0])
	} else {
		steps = append(steps, fmt.Sprintf("updates %s, %s at a time", inShort(s.Clusters), s.MaxConcurrent))
	}
	if len(s.Conditions) > 0 {
		steps = append(steps, "waits for "+strings.Join(s.Conditions, ", "))
	}
	if s.Soak != "" {
		steps = append(steps, "soaks for "+s.Soak)
	}
	return steps
}

func inShort(clusters []string) string {
	if len(clusters) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(clusters[:mostNamed], ", "), len(clusters)-mostNamed)
	}
	return strings.Join(clusters, ", ")
}
