package rollout

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// NameOf names the StagedRollout of a binding, whose namespace is empty if it is a ClusterResourceBinding.
func NameOf(bindingNamespace, bindingName string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(bindingNamespace, revision.Namespace), Name: bindingName}
}

// WorkloadOf names the template of a StagedRollout. It is zero until the status has been written.
func WorkloadOf(object *rolloutv1alpha1.StagedRollout) model.Ref {
	workload := object.Status.Workload
	return model.NewRef(workload.APIVersion, workload.Kind, workload.Namespace, workload.Name)
}

// HasFailed is true for a phase that only an edit or a retry ends.
func HasFailed(phase rolloutv1alpha1.Phase) bool {
	return phase == rolloutv1alpha1.PhaseFailed || phase == rolloutv1alpha1.PhaseRolledBack
}
