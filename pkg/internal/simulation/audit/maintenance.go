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

// noteEndOfMaintenance takes a Cluster as it was before an edit, or nil. The edit may end a drain, or a cordon that has outlasted
// one. Workloads then go back to their earlier shares, in which any member may have had none.
func (a *Auditor) noteEndOfMaintenance(before *clusterv1alpha1.Cluster) {
	for _, t := range a.ordered {
		isAway := t.binding != nil && t.binding.GetAnnotations()["tideway.io/drained"] != ""
		if before == nil || !t.followsDrains() || !before.Draining() && !isAway {
			continue
		}
		t.recent.moved = true
		if before.Draining() || len(before.Spec.Taints) > 0 || !before.Ready() {
			for _, member := range a.members {
				t.allowLeaving(member)
			}
		}
	}
}

func (t *template) followsDrains() bool {
	return t.object != nil && (t.hasCount() || t.kind == "CronJob") && !t.hasClaims() && t.kind != "Job" && t.kind != "Pod"
}
