package placement

import (
	"slices"

	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// Reach is the part of a fleet that a placement could choose from. No other cluster bears on a decision, unless it holds the template.
type Reach struct {
	// Everywhere is true if an affinity matches every cluster.
	Everywhere bool
	// Names are those that the affinities list, whether or not such clusters exist.
	Names []string
	// selectors are the affinities that list none.
	selectors []matcher
}

// ReachOf covers every term of a placement, and what each overflows to.
func ReachOf(placement *policyv1alpha1.Placement) (r Reach) {
	for _, affinity := range affinitiesOf(placement) {
		switch {
		case len(affinity.ClusterNames) > 0:
			r.Names = append(r.Names, affinity.ClusterNames...)
		case affinity.LabelSelector == nil && affinity.FieldSelector == nil && len(affinity.Exclude) == 0:
			return Reach{Everywhere: true}
		default:
			r.selectors = append(r.selectors, newMatcher(affinity).indexed())
		}
	}
	return r
}

// HasSelectors is true if the reach may have clusters that it does not name.
func (r Reach) HasSelectors() bool { return len(r.selectors) > 0 }

// Selects says whether one of the affinities that list no names matches a cluster, which may be nil.
func (r Reach) Selects(cluster *clusterv1alpha1.Cluster) bool {
	return cluster != nil && slices.ContainsFunc(r.selectors, func(m matcher) bool { return m.mismatch(cluster) == "" })
}

func affinitiesOf(placement *policyv1alpha1.Placement) (all []*policyv1alpha1.ClusterAffinity) {
	terms := termsOf(placement)
	for i := range terms {
		all = append(all, &terms[i].ClusterAffinity)
		for j := range terms[i].OverflowAffinities {
			all = append(all, &terms[i].OverflowAffinities[j].ClusterAffinity)
		}
	}
	return all
}

// LabelsRead returns the keys of the clusters' labels that a placement goes by. Some may be repeated.
func LabelsRead(placement *policyv1alpha1.Placement) (keys []string) {
	for _, affinity := range affinitiesOf(placement) {
		keys = append(keys, LabelsSelected(affinity)...)
	}
	for _, constraint := range placement.SpreadConstraints {
		if constraint.SpreadByLabel != "" {
			keys = append(keys, constraint.SpreadByLabel)
		}
	}
	preference := ptr.Deref(placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{}).WeightPreference
	if preference != nil {
		for i := range preference.StaticWeightList {
			keys = append(keys, LabelsSelected(&preference.StaticWeightList[i].TargetCluster)...)
		}
	}
	return keys
}

// LabelsSelected is LabelsRead for one affinity, which may be nil.
func LabelsSelected(affinity *policyv1alpha1.ClusterAffinity) (keys []string) {
	if affinity == nil || affinity.LabelSelector == nil {
		return nil
	}
	for key := range affinity.LabelSelector.MatchLabels {
		keys = append(keys, key)
	}
	for _, requirement := range affinity.LabelSelector.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	return keys
}

// LabelsRead returns the keys of the clusters' labels that the limit goes by.
func (a Allowed) LabelsRead() (keys []string) {
	if a.Err != nil || a.parsed == nil {
		return nil
	}
	requirements, _ := a.parsed.Requirements()
	for _, requirement := range requirements {
		keys = append(keys, requirement.Key())
	}
	return keys
}

// InReach says whether the namespace allows a cluster, and any term of the placement could choose it.
func (in *Input) InReach(cluster *clusterv1alpha1.Cluster) bool {
	reach := ReachOf(&in.Placement)
	return in.Allowed.Has(cluster) && (reach.Everywhere || slices.Contains(reach.Names, cluster.Name) || reach.Selects(cluster))
}
