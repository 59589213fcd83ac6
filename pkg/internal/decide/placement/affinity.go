package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// matcher is an affinity that is ready to be held against many clusters.
type matcher struct {
	*policyv1alpha1.ClusterAffinity
	labels labels.Selector
	// named and excluded are nil unless it is indexed.
	named, excluded sets.Set[string]
}

// newMatcher makes a selector that is invalid match nothing.
func newMatcher(affinity *policyv1alpha1.ClusterAffinity) matcher {
	m := matcher{ClusterAffinity: affinity}
	if affinity.LabelSelector != nil {
		var err error
		if m.labels, err = metav1.LabelSelectorAsSelector(affinity.LabelSelector); err != nil {
			m.labels = labels.Nothing()
		}
	}
	return m
}

// indexed is for a matcher that is held against many clusters, so that long lists of names cost no more than short ones.
func (m matcher) indexed() matcher {
	const short = 16
	if len(m.ClusterNames) > short {
		m.named = sets.New(m.ClusterNames...)
	}
	if len(m.Exclude) > short {
		m.excluded = sets.New(m.Exclude...)
	}
	return m
}

func isListed(name string, list []string, index sets.Set[string]) bool {
	if index != nil {
		return index.Has(name)
	}
	return slices.Contains(list, name)
}

// mismatch returns the part that a cluster fails, or nothing.
func (m matcher) mismatch(cluster *clusterv1alpha1.Cluster) string {
	switch {
	case isListed(cluster.Name, m.Exclude, m.excluded):
		return "is excluded"
	case len(m.ClusterNames) > 0 && !isListed(cluster.Name, m.ClusterNames, m.named):
		return "is not in clusterNames"
	case m.labels != nil && !m.labels.Matches(labels.Set(cluster.Labels)):
		return "does not match the labelSelector"
	case m.FieldSelector == nil:
		return ""
	}
	for _, requirement := range m.FieldSelector.MatchExpressions {
		listed := slices.ContainsFunc(fieldValues(cluster, requirement.Key), func(value string) bool {
			return slices.Contains(requirement.Values, value)
		})
		if listed != (requirement.Operator == corev1.NodeSelectorOpIn) {
			return "does not match the fieldSelector on " + requirement.Key
		}
	}
	return ""
}

// tiers are a term's own affinity, and then those that it overflows to.
type tiers []matcher

func tiersOf(term policyv1alpha1.ClusterAffinityTerm) tiers {
	all := tiers{newMatcher(&term.ClusterAffinity).indexed()}
	for i := range term.OverflowAffinities {
		all = append(all, newMatcher(&term.OverflowAffinities[i].ClusterAffinity).indexed())
	}
	return all
}

// match returns the first tier that has a cluster, or else the part of the term's own affinity that the cluster fails.
func (t tiers) match(cluster *clusterv1alpha1.Cluster) (tier int, mismatch string) {
	for i, m := range t {
		if m.mismatch(cluster) == "" {
			return i, ""
		}
	}
	return 0, t[0].mismatch(cluster)
}

// Selects says whether a cluster matches an affinity. Every cluster matches nil.
func Selects(affinity *policyv1alpha1.ClusterAffinity, cluster *clusterv1alpha1.Cluster) bool {
	return affinity == nil || newMatcher(affinity).mismatch(cluster) == ""
}

func fieldValues(cluster *clusterv1alpha1.Cluster, key string) []string {
	var value string
	switch policyv1alpha1.SpreadField(key) {
	case policyv1alpha1.SpreadByProvider:
		value = cluster.Spec.Provider
	case policyv1alpha1.SpreadByRegion:
		value = cluster.Spec.Region
	case policyv1alpha1.SpreadByZone:
		if len(cluster.Spec.Zones) > 0 {
			return cluster.Spec.Zones
		}
		value = cluster.Spec.Zone
	}
	if value == "" {
		return nil
	}
	return []string{value}
}

// TermOf names the first term of a placement's clusterAffinities that has all of some clusters, if there is one.
func TermOf(placement *policyv1alpha1.Placement, clusters []*clusterv1alpha1.Cluster) string {
	for _, term := range placement.ClusterAffinities {
		tiers := tiersOf(term)
		outside := func(cluster *clusterv1alpha1.Cluster) bool {
			_, mismatch := tiers.match(cluster)
			return mismatch != ""
		}
		if !slices.ContainsFunc(clusters, outside) {
			return term.AffinityName
		}
	}
	return ""
}
