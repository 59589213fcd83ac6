package scenarios

import "testing"

func TestACopyThatIsBeingFailedOverFromWakesWhenThePolicyIsLost(t *testing.T) {
	s := newScope(t, withMembers(2))
	s.apply(hub, override("broken", deployments, in("member2", neverStarts)))
	s.await(hub, "overridepolicies/broken", condition("Ready", "status"), "True")
	s.apply(hub, deployment(2), policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1]}}"))
	s.awaitRollout(web)
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1, member2]}, spreadConstraints: [{maxGroups: 1}]}"))
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("night", opened, "sleep: true")))
	s.await(member1, web, replicas, "0")
	s.rest()

	s.outage(member2)
	s.patch(hub, "clusters/member1", `{"spec":{"taints":[{"key": "example.com/down", "effect": "NoExecute"}]}}`)
	s.await(hub, webBinding, tasks, "member1 TaintUntolerated")
	s.kubectl(hub, "delete", "propagationpolicies/web")
	s.await(member1, web, countAndMark, "2 ")
}
