package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Returnable names the clusters in which a workload that has no copy yet may start beside claims that are already there.
// They are those that would take a new workload, but for a cordon or an outage, and that would not evict it later.
func Returnable(in Input) (names []string) {
	in.Current = nil
	in.prepare()
	tolerations := slices.DeleteFunc(slices.Clone(in.Placement.ClusterTolerations), func(toleration corev1.Toleration) bool {
		return toleration.TolerationSeconds != nil
	})
	for _, key := range []string{clusterv1alpha1.TaintUnschedulable, clusterv1alpha1.TaintNotReady, clusterv1alpha1.TaintUnreachable} {
		tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
	in.Placement.ClusterTolerations = tolerations
	candidates, _ := in.filter(in.terms()[0])
	for _, c := range candidates {
		names = append(names, c.Name)
	}
	return names
}
