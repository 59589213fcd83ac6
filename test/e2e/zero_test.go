package e2e

import (
	"strings"
	"testing"
)

func TestAQueueWakesAWorkloadFromZeroInTwoMembers(t *testing.T) {
	s := parallelScope(t)
	const (
		needsQueue = "minReplicas 0 needs an External or Object metric"
		byQueue    = "metrics: [{type: External, external: {metric: {name: orders}, target: {type: AverageValue, averageValue: 100}}}]"
		autoscaler = "federatedhpas/web"
	)
	toZero := cron("night", "{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, name: web}", `{name: stop, schedule: "@yearly", targetMinReplicas: 0}`)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2), federatedHPA("web", targetDeployment("web"), "minReplicas: 2, maxReplicas: 2"))
	s.isRefusal(needsQueue, s.tryPatch(hub, autoscaler, `{"spec":{"minReplicas":0}}`))
	s.awaitRefusal(hub, toZero, needsQueue)
	s.awaitRefusal(hub, cron("night", "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}", `{name: stop, schedule: "@yearly", targetMinReplicas: 0}`),
		"only a FederatedHPA's minimum may be 0")

	s.load(web, "--queue", "orders=0")
	fromZero := federatedHPA("web", targetDeployment("web"), "minReplicas: 0, maxReplicas: 8, "+byQueue+", "+promptly)
	s.apply(hub, strings.Replace(fromZero, "metadata: {", "metadata: {annotations: {tideway.io/shared-metrics: orders}, ", 1), toZero)
	s.await(hub, autoscaler, condition("ScaledToZero", "status"), "True")
	s.awaitEach(web, replicas, "0", "0")

	s.load(web, "--queue", "orders=400")
	s.awaitEach(web, "{.status.readyReplicas}", "2", "2")

	s.load(web, "--queue", "orders=0")
	s.awaitEach(web, replicas, "0", "0")
}
