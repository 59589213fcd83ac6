package placement

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

func (in Input) filter(affinity *policyv1alpha1.ClusterAffinity) (candidates []*clusterv1alpha1.Cluster, rejected []Rejection) {
	for _, cluster := range in.Clusters {
		if reason := in.objection(cluster, affinity); reason != "" {
			rejected = append(rejected, Rejection{cluster.Name, reason})
		} else {
			candidates = append(candidates, cluster)
		}
	}
	return candidates, rejected
}

// objection returns why a cluster is no candidate, or nothing.
func (in Input) objection(cluster *clusterv1alpha1.Cluster, affinity *policyv1alpha1.ClusterAffinity) string {
	if cluster.DeletionTimestamp != nil {
		return "is leaving the fleet"
	}
	if reason := mismatch(affinity, cluster); reason != "" {
		return reason
	}
	for _, constraint := range in.Placement.SpreadConstraints {
		if key := constraint.SpreadByField; key != "" && key != policyv1alpha1.SpreadByCluster && len(fieldValues(cluster, string(key))) == 0 {
			return "has no " + string(key) + " to spread by"
		}
	}
	// What follows may be a passing state, which must not take a workload away.
	if in.isIncumbent(cluster.Name) {
		return ""
	}
	for _, taint := range taintsOf(cluster) {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerated(taint, in.Placement.ClusterTolerations) {
			return "has the untolerated taint " + taint.ToString()
		}
	}
	if !serves(cluster, in.GVK) {
		return "does not serve " + in.GVK.GroupVersion().String() + " " + in.GVK.Kind
	}
	return ""
}

// taintsOf does not wait for the hub to taint a cluster that is not Ready: status and taints are two writes.
func taintsOf(cluster *clusterv1alpha1.Cluster) []corev1.Taint {
	tainted := slices.ContainsFunc(cluster.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable
	})
	if tainted || cluster.Ready() {
		return cluster.Spec.Taints
	}
	return append(slices.Clip(cluster.Spec.Taints), corev1.Taint{Key: clusterv1alpha1.TaintNotReady, Effect: corev1.TaintEffectNoSchedule})
}

func tolerated(taint corev1.Taint, tolerations []corev1.Toleration) bool {
	return slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
		return toleration.ToleratesTaint(logr.Discard(), &taint, false)
	})
}

func serves(cluster *clusterv1alpha1.Cluster, gvk schema.GroupVersionKind) bool {
	groupVersion := gvk.GroupVersion().String()
	for _, api := range cluster.Status.APIEnablements {
		if api.GroupVersion == groupVersion {
			return slices.ContainsFunc(api.Resources, func(r clusterv1alpha1.APIResource) bool { return r.Kind == gvk.Kind })
		}
	}
	return false
}

// mismatch returns the part of a valid affinity that a cluster fails, or nothing.
func mismatch(affinity *policyv1alpha1.ClusterAffinity, cluster *clusterv1alpha1.Cluster) string {
	if slices.Contains(affinity.Exclude, cluster.Name) {
		return "is excluded"
	}
	if len(affinity.ClusterNames) > 0 && !slices.Contains(affinity.ClusterNames, cluster.Name) {
		return "is not in clusterNames"
	}
	if affinity.LabelSelector != nil {
		selector, err := metav1.LabelSelectorAsSelector(affinity.LabelSelector)
		if err != nil || !selector.Matches(labels.Set(cluster.Labels)) {
			return "does not match the labelSelector"
		}
	}
	if affinity.FieldSelector != nil {
		for _, requirement := range affinity.FieldSelector.MatchExpressions {
			listed := slices.ContainsFunc(fieldValues(cluster, requirement.Key), func(value string) bool {
				return slices.Contains(requirement.Values, value)
			})
			if listed != (requirement.Operator == corev1.NodeSelectorOpIn) {
				return "does not match the fieldSelector on " + requirement.Key
			}
		}
	}
	return ""
}

// Selects says whether a cluster matches an affinity.
func Selects(affinity *policyv1alpha1.ClusterAffinity, cluster *clusterv1alpha1.Cluster) bool {
	return mismatch(affinity, cluster) == ""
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
