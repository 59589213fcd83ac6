package override

import (
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

// Variant says which of the policies' rules are for a cluster. Apply does the same for all clusters of one variant.
func Variant(policies []*Policy, cluster *clusterv1alpha1.Cluster) string {
	var variant []byte
	for _, p := range policies {
		for _, rule := range rulesOf(p) {
			if placement.Selects(rule.TargetCluster, cluster) {
				variant = append(variant, 'y')
			} else {
				variant = append(variant, 'n')
			}
		}
	}
	return string(variant)
}

// LabelsRead returns the keys of the clusters' labels that the policies go by. Some may be repeated.
func LabelsRead(policies []*Policy) (keys []string) {
	for _, p := range policies {
		for _, rule := range rulesOf(p) {
			keys = append(keys, placement.LabelsSelected(rule.TargetCluster)...)
		}
	}
	return keys
}
