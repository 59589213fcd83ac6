package override

import (
	"slices"
	"strings"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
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

// MayChangeLabels is false if a policy leaves an object's labels as they are.
func MayChangeLabels(p *Policy) bool {
	inMetadata := func(o policyv1alpha1.PlaintextOverrider) bool {
		return o.Path == "" || o.Path == "/metadata" || strings.HasPrefix(o.Path, "/metadata/labels")
	}
	return slices.ContainsFunc(rulesOf(p), func(rule policyv1alpha1.OverrideRule) bool {
		return len(rule.Overriders.LabelsOverrider) > 0 || slices.ContainsFunc(rule.Overriders.Plaintext, inMetadata)
	})
}
