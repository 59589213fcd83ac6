package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const autoscalerRef = "{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, name: web}"

func TestFederatedHPAFollowsTheLoadWhenDivided(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2), federatedHPA("web", targetDeployment("web"), "maxReplicas: 8, "+byCPU+", "+promptly))
	// An idle stranger with the same labels, in a cluster outside the placement, must not dilute the average.
	s.apply(member3, deployment(5))
	s.load(web, "--member", "member1", "--cpu", "300m")
	s.load(web, "--member", "member2", "--cpu", "300m")
	s.await(hub, web, settledAt, "6 6")
	s.await(hub, webAutoscaler, "{.status.currentReplicas} "+utilization+" "+condition("MetricsComplete", "status"), "6 100 True")
	s.advance(time.Minute)
	s.check(hub, webBinding, shares, "member1=3,member2=3")
	s.awaitEvent(hub, "SuccessfulRescale: scaled from * cpu is *")

	s.kubectl(member3, "delete", web)
	s.load(web, "--cpu", "200m")
	s.await(hub, web, settledAt, "2 2")

	// A rule lifts the floor above the old maximum, and the autoscaler stays free above it.
	s.apply(hub, cron("hours", autoscalerRef, `{name: open, schedule: "@every 1s", targetMinReplicas: 9, targetMaxReplicas: 12},
		{name: close, schedule: "0 0 1 1 * 2199", targetMinReplicas: 1}`))
	s.await(hub, web, settledAt, "9 9")
	s.await(hub, webAutoscaler, verdict("ScalingLimited"), "TooFewReplicas: *minReplicas is 9")
	s.load(web, "--cpu", "5")
	s.await(hub, web, settledAt, "12 12")
	s.checkWhy(hub, "fhpa/web", "has 12 replicas", "12, set by FederatedHPA web", "9 to 12, from FederatedHPA web",
		"minReplicas 9 was set by rule open of CronFederatedHPA hours", "member3   is not in clusterNames", "sets minReplicas to 9 and maxReplicas to 12")
}

// A StatefulSet's pods have the same names in every cluster.
func TestFederatedHPAFollowsTheLoadWhenDuplicated(t *testing.T) {
	s := newScope(t)
	const db = "statefulsets/db"
	s.apply(hub, policy("db", "{apiVersion: apps/v1, kind: StatefulSet}", duplicated), workload("StatefulSet", "db", 1),
		federatedHPA("web", "{apiVersion: apps/v1, kind: StatefulSet, name: db}", "maxReplicas: 5, "+byCPU+", "+promptly))
	s.awaitRollout(db)
	s.load(db, "--member", "member1", "--cpu", "900m")
	s.await(hub, webAutoscaler, "{.status.currentReplicas} "+utilization, "3 100")
	s.awaitEach(db, settledAt, "3 3", "3 3", "3 3")
	s.advance(time.Minute)
	s.check(hub, db, replicas, "3")
	s.load(db, "--clear")
	s.awaitEach(db, replicas, "1", "1", "1")
}

func TestEveryKindOfMetric(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.awaitRollout(web)
	s.load(web, "--memory", "400Mi", "--metric", "requests=500", "--metric", "sessions=600", "--metric", "queue=700")
	const service = "describedObject: {apiVersion: v1, kind: Service, name: web}"
	for i, metric := range []string{
		"type: ContainerResource, containerResource: {name: memory, container: app, target: {type: AverageValue, averageValue: 100Mi}}",
		"type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 100}}",
		"type: Object, object: {" + service + ", metric: {name: sessions}, target: {type: AverageValue, averageValue: 100}}",
		"type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 100}}",
	} {
		s.apply(hub, federatedHPA("web", targetDeployment("web"), "maxReplicas: 8, metrics: [{"+metric+"}], "+promptly))
		s.await(hub, web, settledAt, fmt.Sprint(4+i, " ", 4+i))
	}

	// One metric says to shrink and the other has no data.
	s.apply(hub, federatedHPA("web", targetDeployment("web"), "minReplicas: 7, maxReplicas: 7, "+promptly+`, metrics: [
		{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}},
		{type: Pods, pods: {metric: {name: unheard}, target: {type: AverageValue, averageValue: 1}}}]`))
	s.patch(hub, webAutoscaler, `{"spec":{"minReplicas":1}}`)
	generation := s.get(hub, webAutoscaler, "{.metadata.generation}")
	s.await(hub, webAutoscaler, "{.status.observedGeneration} "+verdict("ScalingActive"), generation+" FailedGetPodsMetric: unheard: member1: *")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "7")
	s.awaitEvent(hub, "FailedComputeMetricsReplicas: unheard*")

	s.load(web, "--metric", "unheard=2")
	s.await(hub, web, replicas, "2")
}

func TestUnusableTargetsGetAConditionAndNoWrite(t *testing.T) {
	s := newScope(t)
	autoscaler := func(name, target string) string {
		return federatedHPA(name, targetDeployment(target), "maxReplicas: 9, "+promptly)
	}
	overlapping := strings.Replace(workload("Deployment", "left", 1), "{name: left}", "{name: right}", 1)
	s.apply(hub, policy("some", "{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchExpressions: [{key: local, operator: DoesNotExist}]}}, "+hpas, inMember1),
		configMap("settings", "a"), workload("Deployment", "twice", 3), workload("Deployment", "native", 3), workload("Deployment", "asleep", 0),
		strings.Replace(workload("Deployment", "bare", 3), "resources: {requests: {cpu: 100m}}, ", "", 1),
		strings.Replace(workload("Deployment", "local", 3), "{name: local}", "{name: local, labels: {local: here}}", 1),
		workload("Deployment", "left", 1), overlapping,
		nativeHPA("native", targetDeployment("native"), "minReplicas: 3, maxReplicas: 3"),
		federatedHPA("first", targetDeployment("twice"), "maxReplicas: 9"), autoscaler("second", "twice"))
	s.await(hub, "deployments/native", retained, "true")
	s.apply(hub, autoscaler("missing", "nothing"), autoscaler("native", "native"), autoscaler("asleep", "asleep"), autoscaler("bare", "bare"),
		autoscaler("local", "local"), autoscaler("left", "left"), autoscaler("right", "right"),
		federatedHPA("settings", "{apiVersion: v1, kind: ConfigMap, name: settings}", "maxReplicas: 9"))
	for name, want := range map[string]string{
		"missing":  "FailedGetScale: *does not exist*",
		"settings": "FailedGetScale: *has no scale subresource*",
		"local":    "FailedGetBinding: *is not propagated*",
		"bare":     "FailedGetResourceMetric: cpu: container app has no request for cpu*",
		"first":    "AmbiguousSelector: *claimed by FederatedHPA first and FederatedHPA second*",
		"second":   "AmbiguousSelector: *claimed by FederatedHPA first and FederatedHPA second*",
		"native":   "AmbiguousSelector: *and HorizontalPodAutoscaler native*",
		"left":     "AmbiguousSelector: *FederatedHPA right*",
		"right":    "AmbiguousSelector: *FederatedHPA left*",
		"asleep":   "ScalingDisabled: *",
	} {
		s.await(hub, "federatedhpas/"+name, verdict("ScalingActive"), want)
	}
	s.advance(time.Minute)
	s.check(hub, "federatedhpas/asleep", condition("AbleToScale", "status"), "True")
	s.check(hub, "deployments", "{.items[*].spec.replicas}", "0 3 1 3 3 1 3")

	s.kubectl(hub, "delete", "federatedhpas/first")
	s.await(hub, "deployments/twice", replicas, "1")

	s.kubectl(hub, "delete", "propagationpolicy/some")
	s.await(hub, "federatedhpas/second", verdict("ScalingActive"), "FailedGetBinding: no member would get a new count: no policy selects*")
}

func TestRuleLosesToAFederatedHPA(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(1), federatedHPA("web", targetDeployment("web"), "minReplicas: 2, maxReplicas: 3"))
	s.await(hub, web, replicas, "2")
	s.apply(hub, cron("hours", targetDeployment("web"), `{name: up, schedule: "@every 1s", targetReplicas: 3}`))
	s.await(hub, webRules, verdict("Ready")+history("up", "failedExecutions[0].message"), "Overruled: FederatedHPA web decides*FederatedHPA web decides*")
	s.advance(5 * time.Second)
	s.check(hub, web, replicas, "2")

	s.kubectl(hub, "delete", webAutoscaler)
	s.await(hub, webRules, condition("Ready", "status"), "True")
	s.await(hub, web, replicas, "3")
}

func TestAutoscalingResumesAfterARestart(t *testing.T) {
	s := newScope(t)
	const kept, freed = "deployments/kept", "deployments/freed"
	s.apply(hub, policy("all", deployments+", "+hpas, inTwo), deployment(6), retaining(workload("Deployment", "kept", 2)),
		workload("Deployment", "freed", 2), nativeHPA("freed", targetDeployment("freed"), "maxReplicas: 1"))
	s.awaitRollout(web)
	s.awaitRollout(kept)
	s.await(hub, freed, retained, "true")
	s.apply(hub, federatedHPA("web", targetDeployment("web"), "maxReplicas: 6, behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}, "+byCPU))
	s.await(hub, webAutoscaler, verdict("AbleToScale"), "ScaleDownStabilized: the metrics call for 0, *")
	_, hold, _ := strings.Cut(s.get(hub, webAutoscaler, verdict("AbleToScale")), ", ")

	start := s.killHub()
	s.load(web, "--cpu", "200m")
	s.scale(member1, kept, 4)
	s.kubectl(hub, "delete", "horizontalpodautoscalers/freed")
	s.advance(time.Minute)
	start()

	// The window ends when it would have: it is neither lost nor begun again.
	s.await(hub, webAutoscaler, verdict("AbleToScale"), "ScaleDownStabilized: the metrics call for 2, "+hold)
	s.await(hub, kept, replicas, "5")
	s.await(hub, freed, retained, "")
}
