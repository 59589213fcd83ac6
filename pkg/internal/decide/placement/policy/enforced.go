package policy

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// Tier ranks propagation policies, and override policies too, before anything in their specs does.
type Tier int

// From the weakest to the strongest.
const (
	ClusterTier Tier = iota
	NamespaceTier
	EnforcedTier
)

// TierOf takes a policy of any kind.
func TierOf(p metav1.Object) Tier {
	switch {
	case p.GetNamespace() != "":
		return NamespaceTier
	case p.GetAnnotations()[policyv1alpha1.EnforcedAnnotation] == "true":
		return EnforcedTier
	}
	return ClusterTier
}

// Enforced says whether a policy of any kind is cluster-wide and marked to beat the namespaced ones.
func Enforced(p metav1.Object) bool { return TierOf(p) == EnforcedTier }

// Eligible keeps the policies that may claim a template, and modifies the list. The label claimed-by keeps an object on
// the hub, but cannot take one that is already propagated away from an Enforced policy, nor from the cluster-wide one that
// its binding names.
func (s Skip) Eligible(t Template, propagated bool, bound Claim, policies []*Policy) []*Policy {
	if !s.Template(t) {
		return policies
	}
	t.Labels = maps.Clone(t.Labels)
	delete(t.Labels, policyv1alpha1.ClaimedByLabel)
	if !propagated || s.Template(t) {
		return nil
	}
	return slices.DeleteFunc(policies, func(p *Policy) bool {
		return !Enforced(p) && (p.Namespace != "" || ClaimBy(p).Policy != bound.Policy)
	})
}

// MayFollow says whether a dependency whose policy is own, which may be nil, also goes to the clusters of a workload with
// some claim. Under an Enforced policy it does only if a cluster-wide policy chose those clusters.
func MayFollow(own *Policy, workload Claim) bool {
	return own == nil || !Enforced(own) || workload.Policy.Name != "" && workload.Policy.Namespace == ""
}
