package v1alpha1

import corev1 "k8s.io/api/core/v1"

// TaintDrain marks a drained Cluster, with the effect NoSchedule. Workloads that do not tolerate it move to other clusters,
// and come back when it is removed.
const TaintDrain = "tideway.io/drain"

// Cordoned reports whether the cluster has the taint that `tidectl cordon` sets.
func (c *Cluster) Cordoned() bool { return c.noScheduleTaint(TaintUnschedulable) != nil }

// Draining reports whether the cluster has the taint that `tidectl drain` sets. It stays true once the workloads have left.
func (c *Cluster) Draining() bool { return c.DrainTaint() != nil }

// DrainTaint returns nil unless the cluster is Draining.
func (c *Cluster) DrainTaint() *corev1.Taint { return c.noScheduleTaint(TaintDrain) }

// Maintenance is "Drain", "Cordon", "Cordon,Drain" or empty, for a table.
func (c *Cluster) Maintenance() string {
	switch {
	case c.Cordoned() && c.Draining():
		return "Cordon,Drain"
	case c.Cordoned():
		return "Cordon"
	case c.Draining():
		return "Drain"
	}
	return ""
}

func (c *Cluster) noScheduleTaint(key string) *corev1.Taint {
	for i, taint := range c.Spec.Taints {
		if taint.Key == key && taint.Effect == corev1.TaintEffectNoSchedule {
			return &c.Spec.Taints[i]
		}
	}
	return nil
}
