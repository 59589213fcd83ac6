package rules

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// SetsNoMinimum is true if a rule that is not suspended gives a FederatedHPA a minReplicas of 0.
func SetsNoMinimum(object *autoscalingv1alpha1.CronFederatedHPA) bool {
	return firstWithoutMinimum(object) >= 0
}

func firstWithoutMinimum(object *autoscalingv1alpha1.CronFederatedHPA) int {
	if targets.Of(object).GroupKind != targets.FederatedHPA {
		return -1
	}
	for i, rule := range object.Spec.Rules {
		if ptr.Deref(rule.TargetMinReplicas, 1) == 0 && !ptr.Deref(rule.Suspend, false) {
			return i
		}
	}
	return -1
}

// CheckMinimums returns why the rules' target cannot have the minReplicas of 0 that one of them sets, or nil.
func CheckMinimums(object *autoscalingv1alpha1.CronFederatedHPA, target *unstructured.Unstructured) *field.Error {
	i := firstWithoutMinimum(object)
	if i < 0 {
		return nil
	}
	var autoscaler autoscalingv1alpha1.FederatedHPA
	path := rulesPath(object).Index(i).Child("targetMinReplicas")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(target.Object, &autoscaler); err != nil {
		return field.InternalError(path, fmt.Errorf("reading FederatedHPA %s: %w", target.GetName(), err))
	}
	if autoscale.CanWake(autoscaler.Spec) {
		return nil
	}
	return field.Invalid(path, 0, autoscale.NeedsWakingMetric+"; add one to FederatedHPA "+autoscaler.Name)
}
