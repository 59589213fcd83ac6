package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	byCapacity = "replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}"
	scheduled  = `{.status.conditions[?(@.type=="Scheduled")].reason}`
)

// addSlots gives a member a node that has a resource of the test's own, and takes no other test's pods.
func (s scope) addSlots(c *cluster, count int) {
	s.Helper()
	name, room := fmt.Sprint("$NS-", count), fmt.Sprintf("{cpu: 9, memory: 9Gi, pods: 99, $NS.example/slot: %d}", count)
	s.applyGlobal(c, fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}},
		spec: {taints: [{key: $NS, effect: NoSchedule}]}, status: {capacity: %s, allocatable: %[2]s}}`, name, room))
}

func (s scope) awaitSlots(c *cluster, count int) {
	s.Helper()
	s.await(hub, "clusters/"+c.name, fmt.Sprintf(`{.status.resourceSummary.allocatable.%s\.example/slot}`, s.namespace), fmt.Sprint(count))
}

// slotted is a Deployment whose pods each take a slot.
func slotted(name string, count int) string {
	return withPod(strings.Replace(workload("Deployment", name, count), "requests: {cpu: 100m}", "limits: {$NS.example/slot: 1}", 1), "tolerations: [{key: $NS, operator: Exists}]")
}

func TestCapacityIsReservedAndGoesByPriority(t *testing.T) {
	s := parallelScope(t)
	s.addSlots(member1, 6)
	s.addSlots(member2, 2)
	s.awaitSlots(member1, 6)
	s.awaitSlots(member2, 2)
	s.applyGlobal(hub, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $NS}, value: 9}")
	s.apply(hub, policy("all", deployments, "placement: {"+byCapacity+"}"), slotted("web", 4),
		policy("urgent", targetDeployment("urgent"), "schedulePriority: {priorityClassSource: KubePriorityClass, priorityClassName: $NS}, placement: {"+byCapacity+"}"))
	s.await(hub, webBinding, shares, "member1=3,member2=1")

	// The clusters' status cannot show those four yet.
	s.apply(hub, slotted("early", 5), slotted("urgent", 5))
	s.await(hub, "resourcebindings", "{.items[*].status.conditions[0].reason}", "Unschedulable Unschedulable Success")
	s.addSlots(member3, 3)
	s.awaitRollout("deployments/urgent")
	s.check(hub, "resourcebindings/early-deployment", scheduled+shares, "Unschedulable")
	s.check(hub, webBinding, shares, "member1=3,member2=1")

	s.kubectl(hub, "delete", web)
	s.awaitRollout("deployments/early")
}

func TestStuckReplicasSpillAndReturn(t *testing.T) {
	s := parallelScope(t)
	s.addSlots(member1, 1)
	s.addSlots(member2, 9)
	s.awaitSlots(member1, 1)
	s.awaitSlots(member2, 9)
	s.apply(hub, slotted("web", 6), policy("web", deployments,
		"placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {spillAfterSeconds: 2, returnAfterSeconds: 1}}"))
	s.await(hub, webBinding, shares, "member1=1,member2=5")
	s.awaitRollout(web)
	// Pods that got stuck in different seconds move one by one.
	s.awaitEvent(hub, "DescheduleBindingSucceed: member1 cannot schedule *")
	s.awaitWhy(hub, web, "member1 gets at most 1, since 2 of its replicas were moved away")

	s.addSlots(member1, 2)
	s.awaitEach(web, settledAt, "3 3", "3 3")
}

func TestMoveNeverDipsBelowTheTotal(t *testing.T) {
	s := parallelScope(t)
	one, two := s.record(member1, "statefulsets"), s.record(member2, "statefulsets")
	// In member2 the pods start one after another, each when the test lets it.
	s.apply(hub, policy("web", statefulSets, inMember1), set("ledger", 10, ""), override("slow", statefulSets, in("member2",
		"plaintext: [{path: /spec/template/metadata/annotations, operator: add, value: {sandbox.tideway.io/startup: never}}, {path: /spec/podManagementPolicy, operator: replace, value: OrderedReady}]")))
	s.awaitRollout(ledger)
	s.apply(hub, policy("web", statefulSets, inTwo))
	s.await(hub, "resourcebindings/ledger-statefulset", verdict("FullyApplied"), "Waiting: member1: it keeps * until more replicas are ready*")
	for i := range 5 {
		pod := fmt.Sprint("pods/ledger-", i)
		s.await(member2, pod, "{.status.phase}", "Pending")
		s.kubectl(member2, "annotate", pod, "sandbox.tideway.io/startup-")
		one.reached("ledger", int64(9-i))
	}
	s.awaitEach(ledger, settledAt, "5 5", "5 5")
	one.awaitCounts("ledger", "10 9 8 7 6 5")
	two.last("ledger", func(c change) bool { return c.ready == 5 })

	var began bool
	for _, giver := range one.of("ledger") {
		if began = began || giver.ready == 10; !began {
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
	s := parallelScope(t)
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
	s := parallelScope(t)
	key, rebalancer := s.namespace+".example/in", "workloadrebalancers/"+s.namespace
	s.kubectl(hub, "label", "cluster", "member1", key+"=yes")
	s.apply(hub, deployment(4), policy("web", deployments, "placement: {replicaScheduling: {}, clusterAffinity: {labelSelector: {matchLabels: {"+key+`: "yes"}}}}`))
	s.awaitRollout(web)
	s.kubectl(hub, "label", "cluster", "member2", key+"=yes")
	s.awaitWhy(hub, web, "member2   fits, and gets a share when the count is next divided")

	s.applyGlobal(hub, `{apiVersion: apps.karmada.io/v1alpha1, kind: WorkloadRebalancer, metadata: {name: $NS}, spec: {workloads: [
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
	s := parallelScope(t)
	const team = "federatedresourcequotas/team"
	s.apply(hub, quota("{clusterName: member1, hard: {cpu: 200m}}, {clusterName: member2, hard: {cpu: 300m}}"))
	s.awaitEach("resourcequotas/team", "{.status.hard.cpu}", "200m", "300m", absent)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2))
	s.await(hub, team, "{.status.overallUsed.cpu} {.status.aggregatedStatus[*].used.cpu} "+condition("Ready", "status"), "200m 100m 100m True")
	s.apply(hub, quota("{clusterName: member2, hard: {cpu: 400m}}"))
	s.awaitEach("resourcequotas/team", "{.spec.hard.cpu}", absent, "400m")
	s.kubectl(hub, "delete", team)
	s.check(member2, "resourcequotas/team", uid, absent)
}

// enforcesQuotas runs while the hub has --enforce-federated-quotas.
func enforcesQuotas(t *testing.T) {
	s := shared.newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3), quota(""))
	s.await(hub, "federatedresourcequotas/team", "{.status.overallUsed.cpu}", "300m")
	s.scale(hub, web, 6)
	s.await(hub, webBinding, verdict("Scheduled")+" "+shares, "QuotaExceeded: the namespace would use 600m of cpu* member1=1,member2=1,member3=1")
	s.patch(hub, "federatedresourcequotas/team", `{"spec":{"overall":{"cpu":"600m"}}}`)
	s.awaitRollout(web)

	// Larger pods are refused like more of them, and shrinking never is.
	s.kubectl(hub, "set", "resources", web, "--requests=cpu=1")
	s.await(hub, webBinding, scheduled+" "+condition("FullyApplied", "reason"), "QuotaExceeded Frozen")
	s.kubectl(hub, "set", "resources", web, "--requests=cpu=100m")
	s.patch(hub, "federatedresourcequotas/team", `{"spec":{"overall":{"cpu":"100m"}}}`)
	s.scale(hub, web, 3)
	s.awaitEach(web, replicas, "1", "1", "1")
}
