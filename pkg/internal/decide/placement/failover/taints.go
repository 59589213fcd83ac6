package failover

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

// ApplyTaintPolicies returns a cluster's taints as the policies, oldest first, leave them.
func ApplyTaintPolicies(cluster *clusterv1alpha1.Cluster, policies []policyv1alpha1.ClusterTaintPolicy) []corev1.Taint {
	holds := func(tests []policyv1alpha1.ConditionMatch) bool {
		return len(tests) > 0 && !slices.ContainsFunc(tests, func(test policyv1alpha1.ConditionMatch) bool {
			c := meta.FindStatusCondition(cluster.Status.Conditions, test.ConditionType)
			return c == nil || slices.Contains(test.StatusValues, c.Status) != (test.Operator == string(metav1.LabelSelectorOpIn))
		})
	}
	wanted := slices.Clone(cluster.Spec.Taints)
	for _, p := range slices.SortedFunc(slices.Values(policies), func(a, b policyv1alpha1.ClusterTaintPolicy) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}) {
		if p.DeletionTimestamp != nil || !placement.Selects(p.Spec.TargetClusters, cluster) {
			continue
		}
		for _, t := range p.Spec.Taints {
			taint := corev1.Taint{Key: t.Key, Effect: t.Effect, Value: t.Value}
			same := func(other corev1.Taint) bool { return other.MatchTaint(&taint) }
			if holds(p.Spec.RemoveOnConditions) {
				wanted = slices.DeleteFunc(wanted, same)
			} else if holds(p.Spec.AddOnConditions) && !slices.ContainsFunc(wanted, same) {
				wanted = append(wanted, taint)
			}
		}
	}
	// One that a policy removes and a later one adds has been there all along.
	var taints []corev1.Taint
	for _, taint := range slices.Concat(cluster.Spec.Taints, wanted) {
		same := func(other corev1.Taint) bool { return other.MatchTaint(&taint) }
		if slices.ContainsFunc(wanted, same) && !slices.ContainsFunc(taints, same) {
			taints = append(taints, taint)
		}
	}
	return taints
}
