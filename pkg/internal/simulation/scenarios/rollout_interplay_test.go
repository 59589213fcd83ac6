package scenarios

import (
	"strings"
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

func TestAKindWithoutAHealthRulePassesOnItsSoak(t *testing.T) {
	s := newScope(t)
	const rollout = "stagedrollouts/settings-configmap"
	s.apply(hub, strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 2m}", ""), staged(policy("all", configMaps, duplicated)), configMap("settings", "one"))
	s.await(hub, rollout, phase+" "+condition("FullyTested", "reason"), "Complete NoHealthRule")
	s.apply(hub, configMap("settings", "two"))
	s.advance(time.Minute)
	s.checkEach(settings, "{.data.key}", "two", "one", "one")
	s.awaitEach(settings, "{.data.key}", "two", "two", "two")
}

func TestAClusterScopedKindIsStagedInTheHubsNamespace(t *testing.T) {
	s := newScope(t)
	const role, verbs = "clusterroles/reader", "{.rules[0].verbs[0]}"
	reader := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]}"
	s.apply(hub, strings.Replace(strategy(approvedRest, ""), "RolloutStrategy", "ClusterRolloutStrategy", 1), reader,
		staged(clusterPolicy("roles", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: reader}", duplicated)))
	system := s.in("tideway-system")
	system.await(hub, "stagedrollouts/reader-clusterrole", phase, "Complete")
	s.apply(hub, strings.Replace(reader, "[get]", "[list]", 1))
	system.await(hub, "stagedrollouts/reader-clusterrole", phase, "AwaitingApproval")
	s.checkEach(role, verbs, "list", "get", "get")
	system.patch(hub, "stagedrollouts/reader-clusterrole", `{"spec":{"abort":"`+system.get(hub, "stagedrollouts/reader-clusterrole", candidate)+`"}}`)
	s.await(member1, role, verbs, "get")
}

func TestAStatefulSetsRolloutEndsWithTheLastStage(t *testing.T) {
	s := newScope(t)
	const db = "statefulsets/db"
	s.apply(hub, strategy(canary+", {name: others, maxConcurrent: 100%, soak: 2m}", ""), staged(policy("db", statefulSets, evenly)), workload("StatefulSet", "db", 3))
	s.awaitRollout(db)
	s.patch(hub, db, withImage("app:2"))
	s.await(hub, "stagedrollouts/db-statefulset", states, "Passed Soaking Soaking")
	s.advance(time.Minute)
	s.checkRolloutWaits(db)
	s.awaitRollout(db)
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
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}"
	s.release(strategy("{name: all, approval: true}", ""), staged(policy("web", deployments, withDeps+evenly)), claim,
		withPod(deployment(3), "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	s.patch(hub, web, `{"spec":{"template":{"spec":{"volumes":null}}}}`)
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.check(hub, webBinding, `{.metadata.annotations.tideway\.io/progress}`, `*"claims":["data"]*`)
}
