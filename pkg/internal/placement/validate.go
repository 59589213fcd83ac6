package placement

import (
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// Validate finds the mistakes that the CRD's schema cannot: those inside label selectors.
func Validate(placement policyv1alpha1.Placement, path *field.Path) field.ErrorList {
	var problems field.ErrorList
	check := func(affinity *policyv1alpha1.ClusterAffinity, path *field.Path) {
		if affinity != nil {
			problems = append(problems, metav1validation.ValidateLabelSelector(affinity.LabelSelector,
				metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))...)
		}
	}
	check(placement.ClusterAffinity, path.Child("clusterAffinity"))
	for i, term := range placement.ClusterAffinities {
		check(&term.ClusterAffinity, path.Child("clusterAffinities").Index(i))
	}
	if scheduling := placement.ReplicaScheduling; scheduling != nil && scheduling.WeightPreference != nil {
		for i, rule := range scheduling.WeightPreference.StaticWeightList {
			check(&rule.TargetCluster, path.Child("replicaScheduling", "weightPreference", "staticWeightList").Index(i).Child("targetCluster"))
		}
	}
	return problems
}

// Unsupported names the fields that Place cannot honour. It refuses to place by them, because any guess could put
// replicas where the policy does not allow them.
func Unsupported(placement policyv1alpha1.Placement, path *field.Path) []string {
	return unsupported(placement, true, path)
}

func unsupported(placement policyv1alpha1.Placement, hasReplicas bool, path *field.Path) []string {
	var fields []string
	divided := Divided(&placement)
	if scheduling := placement.ReplicaScheduling; divided && hasReplicas {
		if scheduling.ReplicaDivisionPreference == policyv1alpha1.DivisionAggregated {
			fields = append(fields, path.Child("replicaScheduling", "replicaDivisionPreference").String()+" Aggregated")
		} else if scheduling.WeightPreference != nil && scheduling.WeightPreference.DynamicWeight != "" {
			fields = append(fields, path.Child("replicaScheduling", "weightPreference", "dynamicWeight").String())
		}
	}
	// Static weights say by themselves where replicas go, and constraints then only filter.
	if static := divided && len(fields) == 0; len(placement.SpreadConstraints) > 0 && !static {
		fields = append(fields, path.Child("spreadConstraints").String())
	}
	if placement.WorkloadAffinity != nil {
		fields = append(fields, path.Child("workloadAffinity").String())
	}
	return fields
}
