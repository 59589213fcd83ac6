package audit

import clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"

// noteMaintenance lets a drain take a workload out of a member. That excuses no dip, and moves nothing that has claims.
func (a *Auditor) noteMaintenance(t *template, member string) {
	if cluster := a.clusters[member]; cluster != nil && cluster.Draining() && t.followsDrains() {
		t.allowLeaving(member)
		t.recent.moved = true
		t.recent.stirred = true
	}
}

// noteEndOfMaintenance takes a Cluster as it was before an edit, or nil. If that ends a drain, replicas may move back.
func (a *Auditor) noteEndOfMaintenance(before *clusterv1alpha1.Cluster) {
	if before == nil || !before.Draining() {
		return
	}
	for _, t := range a.ordered {
		t.recent.moved = t.recent.moved || t.followsDrains()
	}
}

func (t *template) followsDrains() bool {
	return t.object != nil && (t.hasCount() || t.kind == "CronJob") && !t.hasClaims() && t.kind != "Job" && t.kind != "Pod"
}
