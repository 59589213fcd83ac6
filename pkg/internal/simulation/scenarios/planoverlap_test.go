package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPlansOverlapLeadAndLetGo(t *testing.T) {
	s := newScope(t)
	const sale, api = "scalingplans/sale", "deployments/api"
	h := s.record(member1, "deployments")
	s.apply(hub, policy("all", deployments, inMember1), deployment(2), workload("Deployment", "api", 1))
	s.awaitReady(hub, web, 2)
	s.apply(hub, scalingPlan("shop", everyDeployment, sleeping(opened)))
	s.await(hub, "deployments", "{.items[*].spec.replicas}", "0 0")

	// A rule that fires during a sleep changes what wakes.
	s.apply(hub, cron("morning", targetDeployment("web"), `{name: up, schedule: "@every 1s", targetReplicas: 3}`))
	s.await(hub, shopPlan, "{.status.targets[*].base}", "1 3")
	s.kubectl(hub, "delete", "cronfederatedhpas/morning")

	// The higher priority wins, and its lead time has it begin now.
	soon := fmt.Sprintf(`from: %q, until: "2199-01-01T00:00:00Z"`, s.now().Add(time.Hour).UTC().Format(time.RFC3339))
	saleWith := func(lead string) string {
		return strings.Replace(scalingPlan("sale", targetDeployment("web"), window("rush", soon, "minReplicas: 5, leadTime: "+lead)), "spec: {", "spec: {priority: 1, ", 1)
	}
	s.apply(hub, saleWith("2h"))
	s.awaitReady(hub, web, 5)
	s.await(hub, shopPlan, "{.status.targets[1].waiting}", "window rush of ScalingPlan sale wins")
	s.await(hub, sale, "{.status.targets[0].timeToReady}", "*s")
	s.apply(hub, saleWith("Auto"))
	s.await(hub, sale, "{.status.autoLeadTime}", "*s")
	h.awaitCounts("web", "2 0 5 0")

	// A workload that the plan no longer selects is put back.
	s.apply(hub, scalingPlan("shop", targetDeployment("api"), sleeping(opened)))
	h.awaitCounts("web", "2 0 5 0 3")
	s.await(hub, shopPlan, "{.status.targets[*].name}", "api")
	s.check(hub, api, replicas, "0")

	// Nor does a plan keep its namespace from going.
	s.kubectl(hub, "delete", "namespace", s.namespace, "--wait=false")
	s.await(hub, "scalingplans", "{.items[*].metadata.name}", "")
}

func TestPlanSleepsOneMember(t *testing.T) {
	s := newScope(t)
	const db, sets = "statefulsets/db", "{apiVersion: apps/v1, kind: StatefulSet"
	hours := func(times string) string {
		return scalingPlan("shop", sets+", name: db}, "+tier("web", 1), window("night", times, "sleep: true, perCluster: {clusterNames: [member2]}"))
	}
	s.apply(hub, policy("all", deployments+", "+sets+"}", inTwo), deployment(4), workload("StatefulSet", "db", 2))
	s.awaitReady(hub, web, 4)
	s.awaitReady(hub, db, 2)
	h, elsewhere := s.record(member2, "deployments"), s.record(member1, "deployments")

	s.apply(hub, hours(opened))
	s.awaitEach(db, replicas, "1", "0")
	s.check(member2, web, replicas, "0")
	s.check(hub, web, replicas, "4")
	s.scale(hub, web, 6)
	elsewhere.awaitCounts("web", "2 3")

	s.apply(hub, hours(closed))
	h.awaitCounts("web", "2 0 3")
	s.check(member2, db, settledAt, "1 1")

	s.apply(hub, hours(opened))
	s.awaitEach(db, replicas, "1", "0")
	s.kubectl(hub, "delete", shopPlan)
	h.awaitCounts("web", "2 0 3 0 3")
	s.await(member2, db, marks, "1  ")
	elsewhere.awaitCounts("web", "2 3")
}

func TestPlanSaysWhatItCannotBound(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("all", deployments, inTwo), deployment(0), workload("Deployment", "own", 2),
		"{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, metadata: {name: web}, spec: {scaleTargetRef: "+targetDeployment("web")+", maxReplicas: 9, "+byCPU+"}}")
	s.kubectl(hub, "label", "deployments/own", "resourcetemplate.karmada.io/retain-replicas=true")
	s.apply(hub, scalingPlan("shop", tier("web", 0)+", "+tier("own", 0), window("day", opened, "minReplicas: 2"), window("typo", opened, "minReplicas: 3, perCluster: {clusterNames: [membr1]}")))
	s.await(hub, shopPlan, verdict("Ready"), "InvalidTarget: Deployment own can only sleep*perCluster selects no cluster*")
	s.await(hub, "federatedhpas/web", verdict("ScalingActive"), "*own count is zero, so it stays at the floor of window day*")
}
