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
		problems = append(problems, ValidateAffinity(affinity, path)...)
	}
	check(placement.ClusterAffinity, path.Child("clusterAffinity"))
	for i, term := range placement.ClusterAffinities {
		check(&term.ClusterAffinity, path.Child("clusterAffinities").Index(i))
		for j, tier := range term.OverflowAffinities {
			check(&tier.ClusterAffinity, path.Child("clusterAffinities").Index(i).Child("overflowAffinities").Index(j))
		}
	}
	if scheduling := placement.ReplicaScheduling; scheduling != nil && scheduling.WeightPreference != nil {
		for i, rule := range scheduling.WeightPreference.StaticWeightList {
			check(&rule.TargetCluster, path.Child("replicaScheduling", "weightPreference", "staticWeightList").Index(i).Child("targetCluster"))
		}
	}
	return problems
}

// ValidateAffinity is Validate for one affinity, which may be nil.
func ValidateAffinity(affinity *policyv1alpha1.ClusterAffinity, path *field.Path) field.ErrorList {
	if affinity == nil {
		return nil
	}
	return metav1validation.ValidateLabelSelector(affinity.LabelSelector, metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))
}
