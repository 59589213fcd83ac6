package e2e

import "testing"

func TestAMemberWhosePodsCannotBeListedStaysReady(t *testing.T) {
	ownLane(t)
	f := ownFleet(t, 1)
	s, member := f.newScope(t), f.members[0]
	const sums = "{.status.resourceSummary.allocatable.pods}"
	health := condition("Ready", "status") + " " + condition("StatusCollected", "status") + " " + sums
	s.await(f.hub, "clusters/member1", health, "True True 750")

	s.patch(member, "clusterroles/karmada-controller-manager:karmada-member1", `{"rules":[{"nonResourceURLs":["*"],"verbs":["get"]},
		{"apiGroups":["apps"],"resources":["*"],"verbs":["*"]},{"apiGroups":[""],"resources":["namespaces","nodes"],"verbs":["*"]}]}`)
	s.await(f.hub, "clusters/member1", verdict("StatusCollected"), "ReadFailed: listing the member's nodes and pods: pods is forbidden*")
	s.apply(f.hub, policy("all", deployments, duplicated), deployment(2))
	s.awaitReady(f.hub, web, 2)
	s.check(f.hub, "clusters/member1", health, "True False 750")
}
