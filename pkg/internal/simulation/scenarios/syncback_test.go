package scenarios

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// countRecord is Tideway's record of what last set a template's count.
const countRecord = `{.metadata.annotations.tideway\.io/replicas}`

func TestHubFollowsTheMembersHPAs(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("all", deployments+", "+hpas, inTwo), deployment(2), nativeHPA("web", targetDeployment("web"), "maxReplicas: 5, "+byCPU))
	s.await(hub, web, retained, "true")
	s.load(web, "--cpu", "5")
	s.awaitEach(web, settledAt, "5 5", "5 5")
	s.await(hub, web, settledAt, "10 10")
	s.awaitEvent(hub, "ReplicasSynced: *")

	s.scale(hub, web, 14)
	s.awaitEvent(hub, "ReplicasOverruled: the count was set to 14 on the hub and is back at 10: *member1=5, member2=5*")
	s.await(hub, webBinding, shares, "member1=5,member2=5")
	s.checkWhy(hub, web, "10, synced back at", "1 to 5 in each member", "the hub follows their sum")

	// A rollout has surge pods, and they are no demand.
	synced := s.get(hub, web, countRecord)
	s.patch(hub, web, `{"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":0,"maxSurge":2}},"template":{
		"metadata":{"annotations":{"sandbox.tideway.io/startup":"never"}},
		"spec":{"containers":[{"name":"app","image":"app:2","resources":{"requests":{"cpu":"100m"}}}]}}}}`)
	s.await(hub, web, "{.status.replicas}", "14")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "10")
	s.patch(hub, web, startup("0s"))
	s.awaitRollout(web)
	s.awaitEach(web, "{.spec.template.spec.containers[0].image} "+replicas, "app:2 5", "app:2 5")
	s.check(hub, web, replicas+countRecord, "10"+synced)

	// Nor does a pipeline that replaces the Deployment, and drops the label with that, reach the members' counts.
	s.await(member1, "pods", "{.items[*].spec.containers[0].image}{.items[*].metadata.deletionTimestamp}", "app:2 app:2 app:2 app:2 app:2")
	pods := s.get(member1, "pods", "{.items[*].metadata.name}")
	_, err := apiserver.Edit(s.user(hub), s.namespace, "web", func(replaced *appsv1.Deployment) {
		delete(replaced.Labels, retainLabel)
		replaced.Labels["unrelated"] = "x"
		replaced.Spec.Replicas = new(int32(2))
	})
	s.must(err)
	s.await(hub, web, replicas+retained, "10true")
	s.await(member1, web, "{.metadata.labels.unrelated}", "x")
	s.awaitRollout(web)
	s.advance(time.Minute)
	s.check(member1, "pods", "{.items[*].metadata.name}", pods)
}

func TestHubEditsHoldWhenTheyChangeTheClusters(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(1)))
	s.awaitRollout(web)
	s.scale(hub, web, 2)
	s.awaitRollout(web)
	s.check(hub, webBinding, shares, "member1=1,member2=1")
	s.scale(hub, web, 1)
	s.awaitRollout(web)
	s.advance(time.Minute)
	s.check(hub, web, settledAt+countRecord, "1 1")
	s.awaitEvent(hub, "RetainedCopyRemoved: member* has no share of 1, so its copy goes, with the 1 replicas*")

	// A member at zero blocks nothing, and following it removes no copy, whichever of the two has the replica.
	s.scale(hub, web, 2)
	s.awaitRollout(web)
	copies := []string{s.get(member1, web, uid), s.get(member2, web, uid)}
	for i, member := range members[:2] {
		s.scale(member, web, 0)
		s.await(hub, webBinding, replicas+"{.spec.clusters[*].name}", "1member1 member2")
		s.advance(time.Minute)
		s.scale(member, web, 1)
		s.await(hub, web, replicas, "2")
		s.check(members[1-i], web, uid, copies[1-i])
	}
}

func TestPropagatedHPAsMarkTheirTarget(t *testing.T) {
	s := newScope(t)
	const mine = "deployments/mine"
	const selected = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, labelSelector: {matchExpressions: [{key: local, operator: DoesNotExist}]}}"
	autoscaler := func(name, target string) string {
		return nativeHPA(name, targetDeployment(target), "minReplicas: 2, maxReplicas: 2")
	}
	s.apply(hub, policy("all", deployments+", "+selected, inTwo), autoscaler("first", "web"), autoscaler("mine", "mine"))
	s.awaitEach("horizontalpodautoscalers/first", managed, "true", "true")

	// The workload comes after its HPA, whose minimum then brings in the second cluster.
	s.apply(hub, deployment(1), retaining(workload("Deployment", "mine", 4)), workload("Deployment", "other", 2))
	s.await(hub, web, settledAt+retained, "4 4true")
	s.awaitEach(web, replicas, "2", "2")

	const markedFor = retained + `{.metadata.annotations.tideway\.io/retained-for}`
	s.apply(hub, autoscaler("second", "web"))
	s.await(hub, web, markedFor, "truefirst,second")
	s.kubectl(hub, "delete", "horizontalpodautoscalers/mine", "horizontalpodautoscalers/first")
	s.await(hub, web, markedFor, "truesecond")

	s.apply(hub, autoscaler("second", "other"))
	s.await(hub, web, markedFor, "")
	s.await(hub, "deployments/other", markedFor, "truesecond")
	s.kubectl(hub, "label", "horizontalpodautoscalers/second", "local=yes")
	s.await(hub, "resourcebindings/second-horizontalpodautoscaler", `{.metadata.annotations.propagationpolicy\.karmada\.io/name}`, "")
	s.patch(hub, "deployments/other", `{"metadata":{"labels":{"edited":"yes"}}}`)
	s.await(member1, "deployments/other", "{.metadata.labels.edited}"+retained, "yestrue") // the HPA's copies still run
	s.checkWhy(hub, "hpa/second", "Deployment "+s.namespace+"/other", "its copies still run in the members")
	s.kubectl(hub, "delete", "horizontalpodautoscalers/second")
	s.await(hub, "deployments/other", markedFor, "")
	s.advance(time.Minute)
	s.check(hub, mine, markedFor, "true")

	// Without the label, the hub's count rules again.
	s.await(member1, "horizontalpodautoscalers/first", uid, absent)
	s.scale(hub, web, 6)
	s.awaitEach(web, replicas, "3", "3")
}

func TestTheLabelGoesWithTheLastCopyOfAnHPAThatHasNoPolicy(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), policy("hpas", hpas, inMember2),
		deployment(2), nativeHPA("web", targetDeployment("web"), "minReplicas: 2, maxReplicas: 2"))
	s.await(member2, "horizontalpodautoscalers/web", managed, "true")
	s.kubectl(hub, "delete", "propagationpolicies/hpas")
	s.rest()
	s.check(hub, web, retained, "true")
	s.unjoin(member2)
	s.await(hub, web, retained, "")
}

func TestDuplicatedMembersKeepTheirCounts(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, duplicated), retaining(deployment(1)))
	s.awaitRollout(web)
	s.scale(member1, web, 3)
	s.await(hub, web, "{.status.readyReplicas}", "5")
	s.scale(hub, web, 2)
	s.await(hub, webBinding, shares, "member1=2,member2=2,member3=2")
	s.awaitRollout(web)
	s.advance(time.Minute)
	s.awaitEach(web, replicas, "3", "1", "1")
	s.check(hub, web, replicas+countRecord, "2")
	s.checkWhy(hub, webBinding, "has 2 replicas.")
}

func TestOverruledFiringWarnsAndNothingOutlivesTheLabel(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(2)))
	s.awaitRollout(web)
	s.apply(hub, cron("hours", targetDeployment("web"), `{name: up, schedule: "@every 2s", targetReplicas: 8}`))
	s.awaitEvent(hub, "ReplicasOverruled: the count was set to 8 on the hub and is back at 2*")
	s.awaitWhy(hub, web, "rule up can only add or drop clusters")
	s.kubectl(hub, "delete", webRules)

	// Sync-back is left waiting for a frozen member, and the label goes meanwhile.
	s.patch(hub, "propagationpolicies/web", `{"spec":{"suspension":{"dispatchingOnClusters":{"clusterNames":["member2"]}}}}`)
	s.await(hub, webBinding, "{.spec.suspension}", "*member2*")
	s.scale(member1, web, 5)
	s.advance(time.Minute)
	s.kubectl(hub, "label", web, retainLabel+"-")
	s.scale(hub, web, 4)
	s.patch(hub, "propagationpolicies/web", `{"spec":{"suspension":null}}`)
	s.awaitRollout(web)
	s.awaitEach(web, replicas, "2", "2")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "4")
}

func TestSyncBackOfACustomKind(t *testing.T) {
	s := newScope(t)
	for _, member := range members[:2] {
		s.apply(member, widgetCRD)
	}
	widget := s.installWidgets()
	for _, member := range members[:2] {
		s.await(hub, "clusters/"+member.name, "{.status.apiEnablements[*].groupVersion}", "*"+s.namespace+".example/v1*")
	}
	s.apply(hub, policy("all", "{apiVersion: $NS.example/v1, kind: Widget}", inTwo), retaining("{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}, spec: {size: 2}}"))
	s.awaitEach(widget, "{.spec.size}", "1", "1")
	s.patch(member2, widget, `{"spec":{"size":6}}`)
	s.await(hub, widget, "{.spec.size}", "7")
	s.await(hub, "resourcebindings/one-widget", replicas+condition("FullyApplied", "status"), "7True")
	s.awaitEach(widget, "{.spec.size}", "1", "6")
}
