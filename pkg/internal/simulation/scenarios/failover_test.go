package scenarios

import "testing"

const (
	tasks = "{.spec.gracefulEvictionTasks[*].fromCluster} {.spec.gracefulEvictionTasks[*].reason}"
	// settledAt is a copy's count and its ready pods.
	settledAt = replicas + " {.status.readyReplicas}"
	// neverStarts is an overrider that keeps a member's pods from turning Ready.
	neverStarts = "plaintext: [{path: /spec/template/metadata/annotations, operator: add, value: {sandbox.tideway.io/startup: never}}]"
	inOrder     = "clusterAffinities: [{affinityName: first, clusterNames: [member1]}, {affinityName: second, clusterNames: [member2]}]"
)

func failingOver(rest string) string {
	return "propagateDeps: true, placement: {" + inOrder + "}, failover: {application: {decisionConditions: {tolerationSeconds: 3}, " + rest + "}}"
}

func TestUnhealthyCopyStaysUntilItIsReplaced(t *testing.T) {
	s := newScope(t)
	s.apply(hub, override("broken", deployments, in("member1, member2", neverStarts)), configMap("settings", "a"))
	s.await(hub, "overridepolicies/broken", condition("Ready", "status"), "True")
	s.apply(hub, policy("web", deployments, failingOver("gracePeriodSeconds: 1")), withPod(deployment(2), "volumes: [{name: v, configMap: {name: settings}}]"))
	s.await(hub, webBinding, shares+" "+tasks, "member2=2 member1 ApplicationFailure")
	s.await(hub, webBinding, condition("Scheduled", "message"), "*member1: its copy is kept past the grace period, because no replacement is running*")
	s.awaitEach(settings, managed, "true", "true", absent)
	s.check(member1, web, replicas, "2")

	s.apply(hub, override("broken", deployments, in("member1", neverStarts)))
	s.awaitEach(web, settledAt, absent, "2 2")
	s.awaitEach(settings, managed, absent, "true")
	s.check(hub, webBinding, "{.status.schedulerObservingAffinityName} "+tasks, "second  ")
}

func TestPurgeModes(t *testing.T) {
	s := newScope(t)
	const kept, stateful = "resourcebindings/kept-deployment", "deployments/stateful"
	one, two := s.record(member1, "deployments"), s.record(member2, "deployments")
	s.apply(hub, override("broken", deployments, in("member1", neverStarts)))
	s.await(hub, "overridepolicies/broken", condition("Ready", "status"), "True")
	s.apply(hub, policy("kept", targetDeployment("kept"), failingOver("purgeMode: Never")), workload("Deployment", "kept", 1), workload("Deployment", "stateful", 3),
		policy("stateful", targetDeployment("stateful"), "placement: {"+inOrder+"}"))
	s.await(hub, "resourcebindings/stateful-deployment", "{.status.aggregatedStatus[0].status.replicas}", "3")
	s.apply(hub, policy("stateful", targetDeployment("stateful"), failingOver(`purgeMode: Directly, statePreservation: {rules: [{aliasLabelName: example.com/had, jsonPath: "{.replicas}"}]}`)))

	s.await(member2, stateful, `{.metadata.labels.example\.com/had} {.status.readyReplicas}`, "3 3")
	one.awaitCounts("stateful", "3 -1")
	s.inOrder("the replacement", one.reached("stateful", -1), two.reached("stateful", 3))

	s.awaitReady(member2, "deployments/kept", 1)
	s.await(hub, kept, "{.status.aggregatedStatus[*].health} {.spec.gracefulEvictionTasks[0].suppressDeletion}", "Unhealthy Healthy true")
	s.kubectl(hub, "patch", kept, "--type=json", "-p", `[{"op": "replace", "path": "/spec/gracefulEvictionTasks/0/suppressDeletion", "value": false}]`)
	one.awaitCounts("kept", "1 -1")
}

func TestLastCopyIsNotPurgedForOneThatCannotBeWritten(t *testing.T) {
	s := newScope(t)
	unwritable := in("member2", "plaintext: [{path: /spec/nope/x, operator: replace, value: 1}]")
	s.apply(hub, override("broken", deployments, in("member1", neverStarts)), override("failing", targetDeployment("web"), unwritable))
	s.await(hub, "overridepolicies/broken", condition("Ready", "status"), "True")
	s.await(hub, "overridepolicies/failing", condition("Ready", "status"), "True")
	s.apply(hub, policy("web", targetDeployment("web"), failingOver("purgeMode: Directly")), deployment(1), workload("Deployment", "held", 1),
		policy("held", targetDeployment("held"), failingOver("purgeMode: Directly")+", suspension: {dispatchingOnClusters: {clusterNames: [member2]}}"))
	for name, obstacle := range map[string]string{"web": "*nope*", "held": "*suspension*"} {
		s.await(hub, "resourcebindings/"+name+"-deployment", condition("Scheduled", "message"), "*member2 would get none: "+obstacle)
		s.check(member1, "deployments/"+name, replicas, "1")
	}
}

func TestSecondFailoverGoesBack(t *testing.T) {
	s := newScope(t)
	const stuck = "resourcebindings/stuck-deployment"
	taint := func(member *cluster, taints string) {
		s.patch(hub, "clusters/"+member.name, `{"spec":{"taints":`+taints+`}}`)
	}
	const down = `[{"key": "example.com/down", "effect": "NoExecute"}]`
	s.apply(hub, override("broken", targetDeployment("stuck"), in("member2", neverStarts)))
	s.await(hub, "overridepolicies/broken", condition("Ready", "status"), "True")
	s.apply(hub, deployment(4), policy("web", targetDeployment("web"), "placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {returnAfterSeconds: 3600}}"),
		workload("Deployment", "stuck", 2), policy("stuck", targetDeployment("stuck"), "placement: {clusterAffinity: {clusterNames: [member1]}}"))
	s.awaitRollout(web)
	s.awaitRollout("deployments/stuck")
	first := s.get(member1, "deployments/stuck", uid)
	s.apply(hub, policy("stuck", targetDeployment("stuck"), "placement: {clusterAffinity: {clusterNames: [member1, member2]}, spreadConstraints: [{maxGroups: 1}]}"))
	s.await(hub, stuck, "{.spec.placement.spreadConstraints[0].maxGroups} "+shares, "1 member1=2")

	taint(member1, down)
	s.await(hub, webBinding, shares+" "+tasks, "member2=4  ")
	s.await(hub, stuck, shares+" "+tasks, "member2=2 member1 TaintUntolerated")
	taint(member1, "null")
	taint(member2, down)
	s.await(hub, webBinding, shares+" "+tasks, "member1=4  ")
	s.await(hub, stuck, shares+" "+tasks, "member1=2  ")
	s.check(member1, "deployments/stuck", uid, first)
}

func TestFailoverIsCalledOffWhenItsReplacementLeavesTheFleet(t *testing.T) {
	s := newScope(t)
	s.apply(hub, override("broken", deployments, in("member2", neverStarts)))
	s.await(hub, "overridepolicies/broken", condition("Ready", "status"), "True")
	s.apply(hub, deployment(2), policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1]}}"))
	s.awaitRollout(web)
	first := s.get(member1, web, uid)
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1, member2]}, spreadConstraints: [{maxGroups: 1}]}"))
	s.await(hub, webBinding, "{.spec.placement.spreadConstraints[0].maxGroups} "+shares, "1 member1=2")

	s.patch(hub, "clusters/member1", `{"spec":{"taints":[{"key": "example.com/down", "effect": "NoExecute"}]}}`)
	s.await(hub, webBinding, shares+" "+tasks, "member2=2 member1 TaintUntolerated")
	s.unjoin(member2, "--remove-workloads")
	s.await(hub, webBinding, condition("Scheduled", "status")+" "+tasks, "False member1 TaintUntolerated")

	s.patch(hub, "clusters/member1", `{"spec":{"taints":null}}`)
	s.await(hub, webBinding, shares+" "+tasks, "member1=2  ")
	s.check(member1, web, uid, first)
}
