package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	pulledCluster = "clusters/member2"
	toPulled      = "placement: {clusterAffinity: {clusterNames: [member2]}}"
)

// newPullScope has two members: member1 is pushed to, and member2 pulls.
func newPullScope(t *testing.T) scope {
	t.Helper()
	return newScope(t, withMembers(2), pulling(member2))
}

// workOfWeb reads a field of the pull member's Work for the object named web. It returns nothing if there is none.
func (s scope) workOfWeb(path string) string {
	s.Helper()
	all := s.in("karmada-es-member2").get(hub, "works", fmt.Sprintf(`{range .items[*]}{.spec.order.name} %s{"\n"}{end}`, path))
	for line := range strings.SplitSeq(all, "\n") {
		if value, found := strings.CutPrefix(line, "web "); found {
			return value
		}
	}
	return ""
}

func TestAnAgentRepairsDriftAndTheHubRepairsWorks(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, policy("all", deployments+", "+configMaps, inTwo), deployment(4), configMap("settings", "one"))
	s.awaitRollout(web)
	s.await(hub, webBinding, "{.status.aggregatedStatus[*].status.readyReplicas} {.status.aggregatedStatus[*].health}", "2 2 Healthy Healthy")
	s.until("the Work", "True", func() (string, error) { return s.workOfWeb(condition("Applied", "status")), nil })
	s.in("karmada-es-member1").check(hub, "works", "{.items}", "[]")

	s.await(member2, settings, "{.data.key}", "one")
	s.patch(member2, settings, `{"data":{"key":"drift"}}`)
	s.await(member2, settings, "{.data.key}", "one")

	// Neither a deleted Work nor an edited one harms the copy.
	works, copyID, workID := s.in("karmada-es-member2"), s.get(member2, web, uid), s.workOfWeb(uid)
	work := "works/" + s.workOfWeb("{.metadata.name}")
	works.kubectl(hub, "delete", work)
	s.untilTrue("that the Work is back", func() bool { return s.workOfWeb(uid) != workID && s.workOfWeb(uid) != "" })
	works.patch(hub, work, `{"spec":{"order":{"action":"Freeze"}}}`)
	works.await(hub, work, "{.spec.order.action}", "Apply")
	s.scale(hub, web, 6)
	s.awaitRollout(web)
	s.check(member2, web, uid+replicas, copyID+"3")

	works.apply(hub, "{apiVersion: work.karmada.io/v1alpha1, kind: Work, metadata: {name: stray}, spec: {workload: {manifests: ["+configMap("stray", "x")+"]}}}")
	works.await(hub, "works/stray", verdict("Applied"), "AppliedFailed: the hub did not write this Work*")

	s.kubectl(hub, "delete", web)
	s.await(member2, web, uid, absent)
	s.await(hub, webBinding, uid, absent)
	s.untilTrue("that the Work is gone", func() bool { return s.workOfWeb(uid) == "" })
}

func TestRestartsRewriteNothing(t *testing.T) {
	s := newScope(t, pulling(member2))
	s.apply(hub, policy("all", deployments+", {apiVersion: v1, kind: Service}, {apiVersion: v1, kind: Secret}", evenly), deployment(3),
		`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`, `{apiVersion: v1, kind: Secret, metadata: {name: web}}`,
		cron("hours", targetDeployment("web"), `{name: never, schedule: "0 0 1 1 * 2199", targetReplicas: 1}`))
	s.awaitRollout(web)
	s.await(hub, "resourcebindings", "{.items[*].status.conditions[*].status}", "True True True True True True")
	s.rest()

	writes := s.countWrites(nil)
	startAgent, startHub := s.killAgent(member2), s.killHub()
	s.advance(5 * time.Second)
	startAgent()
	startHub()
	s.advance(10 * time.Minute)
	if sent := writes(); len(sent) > 0 {
		t.Errorf("the new processes sent these writes: %q", sent)
	}
}

func TestAnAgentWithdrawsANamespace(t *testing.T) {
	s := newPullScope(t)
	s.await(member2, "namespaces/"+s.namespace, managed, "true")
	s.kubectl(hub, "delete", "namespace", s.namespace)
	s.await(member2, "namespaces/"+s.namespace, uid, absent)
}

func TestAnAgentsCopyFollowsARetentionScript(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, `{apiVersion: config.karmada.io/v1alpha1, kind: ResourceInterpreterCustomization, metadata: {name: settings}, spec: {
		target: {apiVersion: v1, kind: ConfigMap}, customizations: {
		retention: {luaScript: "function Retain(desired, observed) desired.data = observed.data return desired end"},
		healthInterpretation: {luaScript: "function InterpretHealth(object) return object.data.key == 'two' end"}}}}`)
	const binding, health = "resourcebindings/settings-configmap", "{.status.aggregatedStatus[0].health}"
	s.apply(hub, policy("all", configMaps, toPulled), configMap("settings", "one"))
	s.await(hub, binding, health, "Unhealthy")
	s.patch(member2, settings, `{"data":{"key":"two"}}`)
	s.kubectl(hub, "label", settings, "tier=back")
	s.await(member2, settings, "{.metadata.labels.tier} {.data.key}", "back two")
	s.await(hub, binding, health, "Healthy")
}

func TestTheHubFollowsAPullMembersCount(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(2)))
	s.awaitRollout(web)
	s.scale(member2, web, 3)
	s.await(hub, web, settledAt, "4 4")
	s.advance(time.Minute)
	s.check(member2, web, replicas, "3")
}

func TestFederatedHPAFollowsTheLoadOfAPullMember(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, policy("web", deployments, toPulled), deployment(1), federatedHPA("web", targetDeployment("web"), "maxReplicas: 8, "+byCPU+", "+promptly))
	s.load(web, "--member", "member2", "--cpu", "300m")
	s.await(member2, web, settledAt, "3 3")
	s.await(hub, webAutoscaler, utilization+" "+condition("MetricsComplete", "status"), "100 True")
}

func TestAPullMembersPodDrains(t *testing.T) {
	const delay = time.Minute
	s := newPullScope(t)
	h := s.record(member2, "statefulsets")
	s.apply(hub, policy("all", statefulSets, toPulled), replicaTemplate(3), set("ledger", 3, "rollout-group: ledger", mirroring, draining("1m")))
	s.awaitRollout(ledger)
	s.scale(hub, size, 2)
	began := s.preparedAt(member2, "ledger-2")
	h.awaitCounts("ledger", "3 2")
	s.notBefore("the decrease", began.Add(delay), h.reached("ledger", 2))
	s.check(member2, "events", calls, "ledger-2 POST :7070/drain")
	s.await(hub, size, "{.status.replicas}", "2")
}

func TestAWatchdogHoldsAPullMembersWorkload(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, policy("all", deployments, toPulled), deployment(2), workload("Deployment", "db", 1),
		watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.awaitRollout(web)
	s.scale(hub, "deployments/db", 0)
	s.await(member2, web, marks, "0 2 guard")
	s.await(hub, webBinding, verdict("FullyApplied"), "Waiting: member2: Watchdog guard holds it at 0, and will restore 2")
	s.kubectl(hub, "delete", guard)
	s.await(member2, web, marks, "2 2 ")

	s.apply(hub, watchdog("guard", "clusters: {}", dependent("web", "", "")))
	s.await(hub, guard, `{.status.clusters[?(@.name=="member2")].probe}`, "0 of 3 node leases have expired")
}

func TestAnAgentThatIsCutOffKeepsItsWorkloads(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, policy("all", deployments+", "+configMaps, inTwo), deployment(4), configMap("settings", "one"))
	s.awaitRollout(web)
	s.await(member2, settings, managed, "true")
	copyID := s.get(member2, web, uid)

	reconnect := s.outage(member2)
	s.kubectl(hub, "delete", settings)
	s.advance(31 * time.Second) // the agent has given up by now
	s.scale(member2, web, 5)
	s.killAgent(member2)()
	s.advance(14 * time.Second)
	s.check(hub, pulledCluster, condition("Ready", "status")+" "+condition("Ready", "reason"), "Unknown ClusterStatusUnknown")
	s.await(hub, web, "{.status.readyReplicas}", "2")
	s.advance(time.Minute)
	s.check(hub, webBinding, shares+" {.status.aggregatedStatus[*].health}", "member1=2,member2=2 Healthy Unknown")
	s.check(member2, web, uid+replicas, copyID+"5")
	s.check(member2, settings, managed, "true")

	reconnect()
	s.await(member2, web, uid+replicas, copyID+"2")
	s.await(member2, settings, uid, absent)
	s.await(hub, web, "{.status.readyReplicas}", "4")
}

func TestAPullMemberLeavesWithItsHoldsUndoneAndReturns(t *testing.T) {
	s := newPullScope(t)
	s.apply(hub, policy("all", deployments, toPulled), deployment(2), workload("Deployment", "db", 0),
		watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.await(member2, web, marks, "0 2 guard")
	copyID := s.get(member2, web, uid)

	s.unjoin(member2)
	s.check(member2, web, uid+marks, copyID+"2 2 ")

	s.kubectl(hub, "delete", guard)
	s.join(member2)
	s.await(hub, webBinding, shares+" "+condition("FullyApplied", "status")+" {.status.aggregatedStatus[*].status.readyReplicas}", "member2=2 True 2")
	s.check(member2, web, uid, copyID)
	s.unjoin(member2, "--remove-workloads")
	s.check(member2, web, uid, absent)
}
