package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const byCapacity = "replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}"

// setSlots gives a member's first node so much of an extended resource, and waits until the hub knows.
func (s scope) setSlots(c *cluster, count int) {
	s.Helper()
	s.kubectl(c, "patch", "nodes/"+c.name+"-node1", "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status":{"allocatable":{"example.com/slot":"%d"}}}`, count))
	s.await(hub, "clusters/"+c.name, `{.status.resourceSummary.allocatable.example\.com/slot}`, fmt.Sprint(count))
}

// slotted is a Deployment whose pods each take a slot.
func slotted(name string, count int) string {
	return strings.Replace(workload("Deployment", name, count), "requests: {cpu: 100m}", "limits: {example.com/slot: 1}", 1)
}

func TestCapacityIsReservedAndGoesByPriority(t *testing.T) {
	s := newScope(t)
	s.setSlots(member1, 6)
	s.setSlots(member2, 2)
	s.apply(hub, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $NS}, value: 9}")
	s.apply(hub, policy("all", deployments, "placement: {"+byCapacity+"}"), slotted("web", 4),
		policy("urgent", targetDeployment("urgent"), "schedulePriority: {priorityClassSource: KubePriorityClass, priorityClassName: $NS}, placement: {"+byCapacity+"}"))
	s.await(hub, webBinding, shares, "member1=3,member2=1")

	// The clusters' status cannot show those four yet.
	s.apply(hub, slotted("early", 5), slotted("urgent", 5))
	s.await(hub, "resourcebindings", "{.items[*].status.conditions[0].reason}", "Unschedulable Unschedulable Success")
	s.setSlots(member3, 3)
	s.awaitRollout("deployments/urgent")
	s.rest()
	s.check(hub, "resourcebindings/early-deployment", condition("Scheduled", "reason")+shares, "Unschedulable")
	s.check(hub, webBinding, shares, "member1=3,member2=1")

	s.kubectl(hub, "delete", web)
	s.awaitRollout("deployments/early")
}

func TestStuckReplicasSpillAndReturn(t *testing.T) {
	s := newScope(t)
	s.setSlots(member1, 1)
	s.setSlots(member2, 9)
	s.apply(hub, slotted("web", 6), policy("web", deployments,
		"placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {spillAfterSeconds: 2, returnAfterSeconds: 1}}"))
	s.await(hub, webBinding, shares, "member1=1,member2=5")
	s.awaitRollout(web)
	s.awaitEvent(hub, "DescheduleBindingSucceed: member1 cannot schedule *")
	s.awaitWhy(hub, web, "member1 gets at most 1, since 2 of its replicas were moved away")

	s.setSlots(member1, 3)
	s.awaitEach(web, settledAt, "3 3", "3 3")
}

func TestMoveNeverDipsBelowTheTotal(t *testing.T) {
	s := newScope(t)
	one, two := s.record(member1, "statefulsets"), s.record(member2, "statefulsets")
	const ledger = "statefulsets/ledger"
	// In member2 the pods start one after another, and each takes 20 s.
	s.apply(hub, policy("web", "{apiVersion: apps/v1, kind: StatefulSet}", inMember1), workload("StatefulSet", "ledger", 10),
		override("slow", "{apiVersion: apps/v1, kind: StatefulSet}", in("member2", "plaintext: [{path: /spec/template/metadata/annotations, operator: add, value: {sandbox.tideway.io/startup: 20s}}]")))
	s.awaitRollout(ledger)
	s.rest()
	s.apply(hub, policy("web", "{apiVersion: apps/v1, kind: StatefulSet}", inTwo))
	s.await(hub, "resourcebindings/ledger-statefulset", verdict("FullyApplied"), "Waiting: member1: it keeps * until more replicas are ready*")
	s.advance(10 * time.Second)
	for count := 10; count > 5; count-- {
		s.check(member1, ledger, replicas, fmt.Sprint(count))
		s.advance(20 * time.Second)
	}
	s.awaitEach(ledger, settledAt, "5 5", "5 5")
	one.awaitCounts("ledger", "10 9 8 7 6 5")
	s.rest()

	var began bool
	for _, giver := range one.of("ledger") {
		began = began || giver.ready == 10
		if !began {
			continue
		}
		var received int64
		for _, receiver := range two.of("ledger") {
			if receiver.revision < giver.revision {
				received = receiver.ready
			}
		}
		if min(giver.count, giver.ready)+received < 10 {
			t.Errorf("member1 went to %d with %d ready, when member2 had %d ready", giver.count, giver.ready, received)
		}
	}
}

func TestSpreadLimitsAndAffinity(t *testing.T) {
	s := newScope(t)
	rack := s.namespace + ".example/rack"
	for i, member := range members {
		s.kubectl(hub, "label", "cluster", member.name, fmt.Sprintf("%s=%d", rack, i/2))
	}
	labelled := func(name, labels string) string {
		return strings.Replace(workload("Deployment", name, 1), "}, spec: {", ", labels: {"+labels+"}}, spec: {", 1)
	}
	s.apply(hub, deployment(4), workload("Deployment", "small", 5), labelled("a", "twins: x"), labelled("b", "twins: x"), labelled("c", "twins: x"),
		policy("web", targetDeployment("web"), "placement: {"+byCapacity+", spreadConstraints: [{spreadByLabel: "+rack+", minGroups: 2}, {maxGroups: 2}]}"),
		policy("small", targetDeployment("small"), `placement: {replicaScheduling: {minReplicasPerCluster: 1, weightPreference: {staticWeightList: [
			{targetCluster: {clusterNames: [member1]}, weight: 99, maxReplicas: 2}, {targetCluster: {clusterNames: [member2]}, weight: 50}, {targetCluster: {}, weight: 1}]}}}`),
		policy("twins", "{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchLabels: {twins: x}}}",
			"placement: {spreadConstraints: [{maxGroups: 1}], workloadAffinity: {antiAffinity: {groupByLabelKey: twins}}}"))
	s.await(hub, webBinding, shares, "member*=2,member3=2")
	s.await(hub, "resourcebindings/small-deployment", shares, "member1=2,member2=2,member3=1")
	s.until("the twins' clusters", "member1 member2 member3", func() (string, error) {
		placed, err := s.read(hub, "resourcebindings", "{.items[?(@.spec.workloadAffinityGroups)].spec.clusters[*].name}")
		return strings.Join(slices.Sorted(strings.FieldsSeq(placed)), " "), err
	})
	s.scale(hub, "deployments/small", 2)
	s.await(hub, "resourcebindings/small-deployment", verdict("Scheduled"), "Success: *the clusters' minimums add up to 3*")
}

func TestRebalancerReportsWhatWasPlaced(t *testing.T) {
	s := newScope(t)
	key, rebalancer := s.namespace+".example/in", "workloadrebalancers/"+s.namespace
	s.kubectl(hub, "label", "cluster", "member1", key+"=yes")
	s.apply(hub, deployment(4), policy("web", deployments, "placement: {replicaScheduling: {}, clusterAffinity: {labelSelector: {matchLabels: {"+key+`: "yes"}}}}`))
	s.awaitRollout(web)
	s.kubectl(hub, "label", "cluster", "member2", key+"=yes")
	s.awaitWhy(hub, web, "member2   fits, and gets a share when the count is next divided")

	s.apply(hub, `{apiVersion: apps.karmada.io/v1alpha1, kind: WorkloadRebalancer, metadata: {name: $NS}, spec: {workloads: [
		{apiVersion: apps/v1, kind: Deployment, namespace: $NS, name: web}, {apiVersion: apps/v1, kind: Deployment, namespace: $NS, name: gone}]}}`)
	s.await(hub, rebalancer, "{.status.observedWorkloads[*].result} {.status.observedWorkloads[*].reason} {.status.finishTime}", "Failed Successful ReferencedBindingNotFound 2*")
	s.check(hub, webBinding, shares, "member1=2,member2=2")
	s.patch(hub, rebalancer, `{"spec":{"ttlSecondsAfterFinished":0}}`)
	s.await(hub, rebalancer, uid, absent)
}

func quota(assignments string) string {
	return "{apiVersion: policy.karmada.io/v1alpha1, kind: FederatedResourceQuota, metadata: {name: team}, spec: {overall: {cpu: 500m}, staticAssignments: [" + assignments + "]}}"
}

func TestQuotaGoesToTheMembers(t *testing.T) {
	s := newScope(t)
	const team = "federatedresourcequotas/team"
	s.apply(hub, quota("{clusterName: member1, hard: {cpu: 200m}}, {clusterName: member2, hard: {cpu: 300m}}"))
	s.awaitEach("resourcequotas/team", "{.spec.hard.cpu}", "200m", "300m", absent)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2))
	s.awaitRollout(web)
	s.report(member1, "resourcequotas/team", "{hard: {cpu: 200m}, used: {cpu: 100m}}")
	s.report(member2, "resourcequotas/team", "{hard: {cpu: 300m}, used: {cpu: 100m}}")
	s.await(hub, team, "{.status.overallUsed.cpu} {.status.aggregatedStatus[*].used.cpu} "+condition("Ready", "status"), "200m 100m 100m True")
	s.apply(hub, quota("{clusterName: member2, hard: {cpu: 400m}}"))
	s.awaitEach("resourcequotas/team", "{.spec.hard.cpu}", absent, "400m")
	s.kubectl(hub, "delete", team)
	s.check(member2, "resourcequotas/team", uid, absent)
}

func TestEnforcedQuotaRefusesGrowth(t *testing.T) {
	s := newScope(t, enforcingQuotas)
	request := func(cpu string) {
		s.kubectl(hub, "patch", web, "--type=json", "-p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/cpu", "value": "`+cpu+`"}]`)
	}
	s.apply(hub, policy("web", deployments, evenly), deployment(3), quota(""))
	s.await(hub, "federatedresourcequotas/team", "{.status.overallUsed.cpu}", "300m")
	s.scale(hub, web, 6)
	s.await(hub, webBinding, verdict("Scheduled")+" "+shares, "QuotaExceeded: the namespace would use 600m of cpu* member1=1,member2=1,member3=1")
	s.patch(hub, "federatedresourcequotas/team", `{"spec":{"overall":{"cpu":"600m"}}}`)
	s.awaitRollout(web)

	// Larger pods are refused like more of them, and shrinking never is.
	request("1")
	s.await(hub, webBinding, condition("Scheduled", "reason")+" "+condition("FullyApplied", "reason"), "QuotaExceeded Frozen")
	request("100m")
	s.patch(hub, "federatedresourcequotas/team", `{"spec":{"overall":{"cpu":"100m"}}}`)
	s.scale(hub, web, 3)
	s.awaitEach(web, replicas, "1", "1", "1")
}
