package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Eligible names, in order, the clusters that could get a share of a Divided workload at some count. A cluster that is down,
// or that replicas have been moved away from, is among them, since that passes.
func Eligible(in Input) (names []string) {
	if !Divided(&in.Placement) {
		return nil
	}
	in.prepare()
	in.Free, in.Caps, in.Evicting = nil, nil, nil
	in.Placement.ClusterTolerations = append(slices.Clip(in.Placement.ClusterTolerations),
		corev1.Toleration{Key: clusterv1alpha1.TaintNotReady, Operator: corev1.TolerationOpExists},
		corev1.Toleration{Key: clusterv1alpha1.TaintUnreachable, Operator: corev1.TolerationOpExists})
	candidates, _ := in.filter(in.terms()[0])
	for _, s := range in.shares(candidates) {
		if s.most > 0 {
			names = append(names, s.Name)
		}
	}
	return names
}
