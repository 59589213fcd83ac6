package scenarios

import (
	"testing"
	"time"
)

func TestDriftIsRepairedToEachClustersRevision(t *testing.T) {
	s := newScope(t, pulling(member3))
	s.stopAtApproval()
	s.kubectl(member1, "set", "image", web, "app=other")
	s.kubectl(member2, "set", "image", web, "app=other")
	s.kubectl(member3, "delete", web, "--wait=false")
	s.restartHub()
	s.rest()
	s.checkEach(web, image, "app:2", "app:1", "app:1")
}

func TestACountChangesNoSoak(t *testing.T) {
	s := newScope(t)
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 10m}", rollingBack), staged(policy("web", deployments, evenly)), deployment(6))
	s.patch(hub, web, startup("20s"))
	s.await(hub, webRollout, phase, "Soaking")
	const soak = "{.status.clusters[0].state} {.status.clusters[0].until} {.status.candidate}"
	before := s.get(hub, webRollout, soak)
	for _, count := range []int{30, 3, 12} {
		s.scale(hub, web, count)
		s.advance(time.Minute)
		s.check(hub, webRollout, soak, before)
	}
	s.advance(10 * time.Minute)
	s.check(hub, webRollout, phase, "Complete")
}

func TestAStageThatRunsNoPodWaitsForOne(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, duplicated)), deployment(1))
	s.scale(hub, web, 0)
	s.awaitEach(web, replicas, "0", "0", "0")
	s.patch(hub, web, withImage("app:missing"))
	s.advance(time.Hour)
	s.check(hub, webRollout, states+": "+message, "Idle Waiting Waiting: stage canary runs no pod that could test the revision; *")
	s.checkEach(web, image, "app:missing", "app:1", "app:1")
	s.scale(hub, web, 1)
	s.await(hub, webRollout, phase, "RolledBack")
}

func TestAReceiverGetsTheStableRevisionUnlessItsStageHasPassed(t *testing.T) {
	for stages, want := range map[string]string{
		"{name: canary, clusters: {clusterNames: [member1]}}":          "app:1",
		"{name: canary, clusters: {clusterNames: [member1, member3]}}": "app:2",
	} {
		t.Run(want, func(t *testing.T) {
			s := newScope(t)
			s.release(strategy(stages+", {name: others, approval: true}", ""), staged(policy("web", deployments, inTwo)), deployment(6))
			s.patch(hub, web, withImage("app:2"))
			s.await(hub, webRollout, phase, "AwaitingApproval")
			s.apply(hub, staged(policy("web", deployments, duplicated)))
			s.await(member3, web, uid, "*-*")
			s.check(member3, web, image, want)
			s.rest()
			s.checkEach(web, image, "app:2", "app:1", want)
		})
	}
}

func TestAnUnreachableClusterIsSkippedOnlyIfAllowed(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, duplicated)), deployment(1))
	end := s.outage(member2)
	s.await(hub, "clusters/member2", condition("Ready", "status"), "False")
	s.patch(hub, web, withImage("app:2"))
	s.advance(time.Hour)
	s.check(hub, webRollout, phase+": "+message, "Progressing: stage rest waits, since maxSkipped is 0, for member2: the cluster is not Ready")

	s.apply(hub, strategy(canary, "maxSkipped: 1"))
	s.await(hub, webRollout, phase+" "+states, "Complete Current Skipped Current")
	end()
	s.await(member2, web, image, "app:2")
	s.await(hub, webRollout, states, "Current Current Current")
}

func TestAClusterThatLeavesIsDroppedFromItsStage(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary+", {name: second, clusters: {clusterNames: [member2]}, soak: 1h}", ""), staged(policy("web", deployments, duplicated)), deployment(1))
	s.patch(hub, web, withImage("app:2"))
	s.await(hub, webRollout, phase, "Soaking")
	s.unjoin(member2)
	s.awaitRollout(web)
	s.check(member3, web, image, "app:2")
}

func TestARefusedCopyFailsItsCluster(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, evenly)), deployment(3))
	s.refuse(member1, web, "images must be signed")
	s.patch(hub, web, withImage("app:2"))
	s.await(hub, webRollout, phase+": "+message, "Failed: it has failed in member1: it refuses the copy: *images must be signed*")
	s.checkEach(web, image, "app:1", "app:1", "app:1")
}

func TestApplicationFailoverLeavesACandidateAlone(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, "deadline: 2m"), deployment(3),
		staged(policy("web", deployments, withDeps+evenly+", failover: {application: {decisionConditions: {tolerationSeconds: 30}}}")))
	s.patch(hub, web, withImage("app:missing"))
	s.advance(10 * time.Minute)
	s.check(hub, webRollout, phase, "Failed")
	s.check(hub, webBinding, shares+"{.spec.gracefulEvictionTasks}", "member1=1,member2=1,member3=1")
}

func TestRequestsThatNoClusterHasRoomForStopNoScale(t *testing.T) {
	s := newScope(t)
	const byRoom = "placement: {replicaScheduling: {replicaSchedulingType: Divided, weightPreference: {dynamicWeight: AvailableReplicas}}}"
	s.release(strategy(canary, ""), staged(policy("web", deployments, byRoom)), deployment(3))
	s.patch(hub, web, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:1","resources":{"requests":{"cpu":"6400"}}}]}}}}`)
	s.scale(hub, web, 6)
	s.awaitEach(web, replicas, "2", "2", "2")
}

func TestAnOverrideIsStagedWhereItChangesACopy(t *testing.T) {
	s := newScope(t)
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 1h}", rollingBack), staged(policy("web", deployments, evenly)), deployment(3))
	stable := s.get(hub, webRollout, "{.status.stable}")
	s.apply(hub, override("other", "{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchLabels: {not: web}}}", in("member1", "labelsOverrider: [{operator: add, value: {a: b}}]")))
	s.rest()
	s.check(hub, webRollout, "{.status.revisions[*].name}", stable)

	s.apply(hub, override("tag", deployments, "{targetCluster: {clusterNames: [member2, member3]}, overriders: {imageOverrider: [{component: Tag, operator: replace, value: missing}]}}"))
	s.await(hub, webRollout, states, "Unchanged Updating Waiting")
	s.await(hub, webRollout, phase+" {.status.revisions[1].changes[*]}", "RolledBack OverridePolicy tag")
	s.awaitEach(web, image, "app:1", "app:1", "app:1")
}

func TestAnEnforcedOverrideWaitsForNoStage(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	s.apply(hub, `{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy, metadata: {name: $NS-mirror, annotations: {tideway.io/enforced: "true"}},
		spec: {resourceSelectors: [`+deployments+`], overrideRules: [{overriders: {imageOverrider: [{component: Registry, operator: replace, value: mirror.example}]}}]}}`)
	s.awaitEach(web, image, "mirror.example/app:2", "mirror.example/app:1", "mirror.example/app:1")
}

func TestAStageWaitsForItsConditions(t *testing.T) {
	s := newScope(t)
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, conditions: [SmokeTested]}", ""), staged(policy("web", deployments, evenly)), deployment(3))
	s.patch(hub, web, withImage("app:2"))
	s.rest()
	s.check(hub, webRollout, message, "stage canary waits for member1: the condition SmokeTested is not True")
	s.kubectl(member1, "patch", web, "--subresource=status", "--type=strategic", "-p", `{"status":{"conditions":[{"type":"SmokeTested","status":"True"}]}}`)
	s.awaitRollout(web)
}

func TestAPausedDeploymentPausesItsRollout(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, evenly)), deployment(3))
	s.patch(hub, web, `{"spec":{"paused":true}}`)
	s.awaitEach(web, "{.spec.paused}", "true", "true", "true")
	s.patch(hub, web, withImage("app:2"))
	s.advance(time.Hour)
	s.check(hub, webRollout, phase, "Paused")
	s.patch(hub, web, `{"spec":{"paused":false}}`)
	s.awaitRollout(web)
}

func TestAWorkloadStaysWithTheVolumesOfItsStableRevision(t *testing.T) {
	s := newScope(t)
	s.release(strategy("{name: all, approval: true}", ""), staged(policy("web", deployments, withDeps+evenly)), sharedClaim,
		withPod(deployment(3), "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	s.patch(hub, web, `{"spec":{"template":{"spec":{"volumes":null}}}}`)
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.check(hub, webBinding, `{.metadata.annotations.tideway\.io/progress}`, `*"claims":["data"]*`)
}

func TestASkippedCanaryIsJudgedWhenItReturns(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, rollingBack+", maxSkipped: 1"), staged(policy("web", deployments, duplicated)), deployment(1))
	end := s.outage(member1)
	s.await(hub, "clusters/member1", condition("Ready", "status"), "False")
	s.patch(hub, web, withImage("app:missing"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	end()
	s.advance(time.Hour)
	s.check(member1, web, image, "app:1")
}

func TestNoRevisionIsStableThatNoClusterHasPassed(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, rollingBack+", maxSkipped: 1"), staged(policy("web", deployments, duplicated)), deployment(1))
	end := s.outage(member1)
	s.await(hub, "clusters/member1", condition("Ready", "status"), "False")
	s.patch(hub, web, withImage("app:missing"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	end()
	s.await(hub, "clusters/member1", condition("Ready", "status"), "True")
	s.apply(hub, staged(policy("web", deployments, inMember1)))
	s.advance(10 * time.Minute)
	s.apply(hub, staged(policy("web", deployments, duplicated)))
	s.advance(10 * time.Minute)
	s.check(member3, web, image, "app:1")
}

func TestASleepRestartsNoSoak(t *testing.T) {
	s := newScope(t)
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 24m}", ""), staged(policy("web", deployments, duplicated)), deployment(1))
	s.patch(hub, web, withImage("app:2"))
	for range 5 {
		s.advance(16 * time.Minute)
		s.scale(hub, web, 0)
		s.advance(8 * time.Minute)
		s.scale(hub, web, 1)
	}
	s.advance(time.Minute)
	s.check(hub, webRollout, phase, "Complete")
}

func TestAFailoverDuringARolloutEnds(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(6), "settings"))
	s.apply(hub, configMap("settings", "two"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	end := s.taint(member3, "NoExecute")
	s.advance(20 * time.Minute)
	s.checkEach(web, replicas, "3", "3", absent)
	end()
	s.scale(hub, web, 9)
	s.expectNoWrites()
	s.checkEach(settings, key, "two", "one", "one")
}

func TestRetainedCountsDuringASoak(t *testing.T) {
	s := newScope(t, pulling(member1))
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 10m}", rollingBack), staged(policy("web", deployments, evenly)), retaining(deployment(6)))
	s.patch(hub, web, startup("20s"))
	s.await(hub, webRollout, phase, "Soaking")
	for _, count := range []int{12, 1, 8} {
		s.scale(member1, web, count)
		s.scale(member2, web, count)
		s.advance(time.Minute)
	}
	s.advance(20 * time.Minute)
	s.check(hub, webRollout, phase+": "+message, "Complete: *")
	s.checkEach(web, replicas, "8", "8", "2")
}

func TestAnOverrideWhoseOnlyClusterLeavesIsNotStable(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, "onFailure: Rollback, deadline: 1h"), staged(policy("web", deployments, duplicated)), deployment(1))
	s.apply(hub, override("tag", deployments, in("member3", "imageOverrider: [{component: Tag, operator: replace, value: missing}]")))
	s.await(member3, web, image, "app:missing")
	end := s.taint(member3, "NoExecute")
	s.advance(20 * time.Minute)
	end()
	s.advance(2 * time.Hour)
	s.check(member3, web, image, "app:1")
}

func TestASleepingDividedWorkloadIsTestedWhenItWakes(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, evenly)), deployment(3))
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(opened)))
	s.awaitEach(web, replicas, "0", "0", "0")
	s.patch(hub, web, withImage("app:missing"))
	s.expectNoWrites()
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(closed)))
	s.await(hub, webRollout, phase, "RolledBack")
	s.awaitEach(web, image+" "+replicas, "app:1 1", "app:1 1", "app:1 1")
}
