package audit

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// checkDeletion judges Tideway's deletion of anything but a claim.
func (a *Auditor) checkDeletion(t *template, change Change) {
	held := t.copies[change.Cluster]
	if t.kind == "ResourceQuota" && !t.existed {
		return // it stands for a FederatedResourceQuota
	}
	if label(change.Old, managedLabel) != "true" {
		a.check(DeletionHasCause, false, "%s was deleted in %s, where it is not the hub's", t.key, change.Cluster)
		return
	}
	// Only the volumes of pods are followed here, so another kind of dependency is not judged.
	unfollowed := len(a.policiesOf(t.key, t.object)) == 0 && !t.isWorkload() && t.kind != "Namespace" && !a.isMounted(t.key)
	justified := held.templateDeleted || held.mayGo || unfollowed
	a.check(DeletionHasCause, justified, "%s was deleted in %s, though no edit and no outage called for that", t.key, change.Cluster)

	if held.templateDeleted || a.isLeaving(change.Cluster) {
		return
	}
	for _, user := range a.ordered {
		running := user.copies[change.Cluster]
		if running.rested && label(running.object, managedLabel) == "true" && slices.Contains(user.recent.steadyMounts, t.key) && slices.Contains(volumesOf(running.object), t.key) {
			a.check(DeletionHasCause, false, "%s was deleted in %s, where %s still needs it", t.key, change.Cluster, user.key)
		}
	}
}

func (a *Auditor) isMounted(k key) bool {
	return slices.ContainsFunc(a.ordered, func(t *template) bool { return slices.Contains(t.everMounted, k) })
}

func (a *Auditor) isLeaving(member string) bool {
	return a.clusters[member] == nil || a.clusters[member].DeletionTimestamp != nil
}

// checkClaimDeletion judges the deletion of a claim, by Tideway or by a member's own controllers.
func (a *Auditor) checkClaimDeletion(claim *template, change Change) {
	member := change.Cluster
	if a.template(key{"Namespace", "", claim.namespace}).copies[member].templateDeleted {
		return
	}
	if claim.existed {
		a.check(ClaimIsKept, claim.copies[member].templateDeleted, "%s was deleted in %s, and its template was not", claim.key, member)
		return
	}
	for _, set := range a.ordered {
		if set.kind != statefulSetKind || !set.existed || set.namespace != claim.namespace || !strings.Contains(claim.name, "-"+set.name+"-") {
			continue
		}
		r := set.recent
		deleted := r.claimPolicies["whenDeleted"] && r.replaced
		fell := r.lowest < r.highest || r.duplicated && r.divided || r.replaced
		n := a.namespace(set.namespace)
		ordinal, _ := strconv.Atoi(claim.name[strings.LastIndex(claim.name, "-")+1:])
		shrunk := r.claimPolicies["whenScaled"] && (fell || r.retained || set.watched || n.lowers() || ordinal < n.highestFloorPerCluster())
		held := set.copies[member]
		isMembersOwn := held.shrunkByMember && change.Actor != Tideway && label(held.object, managedLabel) == "" &&
			ordinal >= replicasOf(held.object) && field(held.object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete"
		a.check(ClaimIsKept, deleted || shrunk || isMembersOwn, "%s was deleted in %s, though %s was neither deleted nor scaled down", claim.key, member, set.key)
	}
}

func (t *template) noteClaimPolicies(set *unstructured.Unstructured) {
	policies, _ := field(set, "spec", "persistentVolumeClaimRetentionPolicy").(map[string]any)
	for when, policy := range policies {
		if policy == "Delete" {
			t.recent.claimPolicies[when] = true
		}
	}
}

// checkPlaces judges a new count of a copy with claims. All the replicas that have run need no more places than the
// highest count that the workload has had, or would have without windows.
func (a *Auditor) checkPlaces(t *template, change Change) {
	policies := a.policiesOf(t.key, t.object)
	grows := replicasOf(change.New) > replicasOf(change.Old)
	if !grows || len(policies) != 1 || !isDivided(policies[0].Spec.Placement) || !t.hasClaims() {
		return
	}
	if t.recent.moved || t.recent.retained || a.isAltered(t) {
		return
	}
	var had, needs int
	for member, held := range t.copies {
		had += held.places
		needs += max(held.places, held.peak)
		if member == change.Cluster {
			needs += max(0, replicasOf(change.New)-max(held.places, held.peak))
		}
	}
	highest := max(had, t.count.highest, a.namespace(t.namespace).highestFloor())
	for _, r := range t.count.readings {
		highest = max(highest, r.base) // a rule may have fired under a window's maximum
	}
	a.check(ReplicaStaysWithClaim, needs <= highest, "%s grew to %d in %s, which makes %d places for at most %d replicas",
		t.key, replicasOf(change.New), change.Cluster, needs, highest)
}

// SeeFailedDelivery says that a request to a member, or about a Work, has failed.
func (a *Auditor) SeeFailedDelivery() {
	a.deliveryFailed = true
	a.noteCircumstancesOfAll()
}

// checkDependenciesCameFirst judges a write that has a copy mount something. A dependency that fails holds nothing up.
func (a *Auditor) checkDependenciesCameFirst(t *template, change Change) {
	if a.deliveryFailed {
		return
	}
	for _, k := range t.recent.steadyMounts {
		dependency := a.template(k)
		held := dependency.copies[change.Cluster]
		// One that was made after its workload follows it, and one that was on its way out may not be back yet.
		first := isLive(dependency.object) && dependency.created < t.mounted
		if !first || dependency.recent.replaced || held.lost || !slices.Contains(volumesOf(change.New), k) || slices.Contains(volumesOf(change.Old), k) {
			continue
		}
		a.check(DependencyComesFirst, held.object != nil, "%s is in %s before %s", t.key, change.Cluster, k)
	}
}
