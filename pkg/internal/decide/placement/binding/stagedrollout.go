package binding

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// StagingWrites are those beside the binding's. Save and Update come before that, and the rest after it. A failure of the
// rest keeps no member from its orders.
type StagingWrites struct {
	// Save is a revision for a new Secret.
	Save *SavedRevision
	// Update is the StagedRollout with its next spec and owner.
	Update *rolloutv1alpha1.StagedRollout

	// Show is the StagedRollout with its next status. It is to be created first if it has no resource version.
	Show *rolloutv1alpha1.StagedRollout
	// Delete is one that is no longer wanted, and Remove names such revisions.
	Delete *rolloutv1alpha1.StagedRollout
	Remove []string
}

// SavedRevision is what one Secret is to have.
type SavedRevision struct {
	Name string
	Data []byte
}

// ownStagedRollout returns nil if there is none, or only that of an earlier template of the same name.
func ownStagedRollout(s *Snapshot) *rolloutv1alpha1.StagedRollout {
	if s.StagedRollout == nil || s.Template == nil {
		return nil
	}
	if owner := metav1.GetControllerOfNoCopy(s.StagedRollout); owner != nil && owner.UID != s.Template.GetUID() {
		return nil
	}
	return s.StagedRollout
}

// removeStaging is for a template that is gone, or is not staged.
func removeStaging(s *Snapshot) StagingWrites {
	writes := StagingWrites{Remove: s.StoredRevisions}
	// One without a status is a user's, made ahead of the staging.
	if s.StagedRollout != nil && rollout.WorkloadOf(s.StagedRollout) == s.Ref {
		writes.Delete = s.StagedRollout
	}
	return writes
}

// writes takes a nil staging too. clusters are the workload's.
func (st *staging) writes(s *Snapshot, w *workload, d *draft, clusters []string) (writes StagingWrites) {
	p := d.record.Rollout
	if p == nil {
		return removeStaging(s)
	}
	writes.Remove = slices.DeleteFunc(slices.Clone(s.StoredRevisions), func(name string) bool { return p.Revision(name).Stored })
	if c := st.onHub; c != nil && c.data != nil && p.Revision(c.summary.Name).Stored {
		c.addConverted(s, clusters)
		writes.Save = &SavedRevision{Name: c.summary.Name, Data: c.data}
	}

	stored := ownStagedRollout(s)
	if stored == nil && s.StagedRollout != nil {
		writes.Delete = s.StagedRollout // its event brings the decision that makes a new one
		return writes
	}
	name := rollout.NameOf(d.Namespace, d.Name)
	next := cmp.Or(stored, &rolloutv1alpha1.StagedRollout{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}).DeepCopy()
	next.Spec = st.outcome.Requests
	if metav1.GetControllerOfNoCopy(next) == nil {
		// The template owns it, since a pause must outlast a binding that is deleted and made again.
		next.OwnerReferences = append(next.OwnerReferences, metav1.OwnerReference{
			APIVersion: s.Template.GetAPIVersion(), Kind: s.Template.GetKind(), Name: s.Ref.Name, UID: s.Template.GetUID(), Controller: new(true),
		})
	}
	if s.Template.GetDeletionTimestamp() != nil || s.Answers.NamespaceTerminating {
		return writes
	}
	if stored != nil && (!equality.Semantic.DeepEqual(stored.Spec, next.Spec) || len(stored.OwnerReferences) != len(next.OwnerReferences)) {
		writes.Update = next.DeepCopy()
	}

	next.Status.Workload = rolloutv1alpha1.WorkloadReference{
		APIVersion: s.Template.GetAPIVersion(), Kind: s.Template.GetKind(), Namespace: s.Ref.Namespace, Name: s.Ref.Name,
	}
	if holder := policy.ClaimOn(d.Binding).Policy; holder.Name != "" {
		next.Status.Strategy = rolloutv1alpha1.StrategyReference{Kind: policy.StrategyKind(holder.Namespace), Name: d.Annotations[rolloutv1alpha1.StrategyAnnotation]}
	}
	st.outcome.Show(next, s.Ref, cmp.Or(withoutHealthRule(s, w), st.configNotTested(s, d)))
	if stored == nil || !equality.Semantic.DeepEqual(stored.Status, next.Status) {
		writes.Show = next
	}
	return writes
}

func withoutHealthRule(s *Snapshot, w *workload) model.Wait {
	if w.rules.Has(interpreter.InterpretHealth) || aggregate.CanTellHealth(s.Kind) {
		return model.Wait{}
	}
	return model.Waitf(rolloutv1alpha1.ReasonNoHealthRule, "the kind %s has no health rule, so a cluster passes on its soak and its copy's conditions alone", s.Ref.GroupKind.Kind)
}

// configNotTested says why the pods' health would not test an edit to one of their ConfigMaps or Secrets, or returns no Wait.
func (st *staging) configNotTested(s *Snapshot, d *draft) model.Wait {
	latest := d.record.Rollout.Revision(d.record.Rollout.Latest())
	not := func(why string, need podspec.Dependency) model.Wait {
		return model.Waitf(rolloutv1alpha1.ReasonConfigNotTested, "an edit to %s %s %s", need.Kind, need.Name, why)
	}
	for _, need := range podspec.Dependencies(podspec.Of(s.Template), s.Ref.Namespace) {
		dependency, exists := latest.Dependency(bindings.DependencyRef(need))
		switch {
		case !revision.IsConfig(bindings.DependencyRef(need)):
		case !d.Spec.PropagateDeps:
			return not("is no part of a revision, since the policy lacks propagateDeps", need)
		case !exists:
		case dependency.Digest == "":
			return not("is no part of a revision, since it has a policy of its own", need)
		case !rollout.RestartsOnConfigChange(st.strategy) || !revision.CanRestart(s.Template):
			return not("restarts no pod", need)
		}
	}
	return model.Wait{}
}

// recoverProgress returns what the StagedRollout shows of a Progress that was lost with its binding or its record, or nil.
func recoverProgress(s *Snapshot) *rollout.Progress {
	object := ownStagedRollout(s)
	if object == nil || s.Binding != nil && !bindings.IsStaged(s.Binding) {
		return nil
	}
	return rollout.FromStatus(object.Status, func(r *rollout.Revision) {
		content, err := s.revision(s.Ref, r.Name)
		if err != nil {
			return
		}
		for _, kept := range content.Dependencies {
			r.Dependencies = append(r.Dependencies, rollout.Dependency{
				APIVersion: kept.Template.GetAPIVersion(), Kind: kept.Template.GetKind(), Name: kept.Template.GetName(), Digest: kept.Digest,
			})
		}
	})
}
