package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

func TestStandaloneRuleMovesANativeHPAsBounds(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, workload("Deployment", "api", 1), nativeHPA("api", targetDeployment("api"), "maxReplicas: 2"),
		cron("floor", "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: api}", `{name: up, schedule: "1 12 * * *", targetMinReplicas: 3, targetMaxReplicas: 4}`),
		cronHPA("lost", targetDeployment("nothing"), `{schedule: "1 12 * * *"}`))
	s.await(hub, "deployments/api", replicas, "3")
	s.awaitEvent(hub, "FailedGetScale: *does not exist*")
}

func TestAutoscalersOfOneSelectorStandStillThroughARestart(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, workload("Deployment", "left", 1), strings.Replace(workload("Deployment", "left", 1), "{name: left}", "{name: right}", 1),
		federatedHPA("left", targetDeployment("left"), "maxReplicas: 9, "+byCPU), federatedHPA("right", targetDeployment("right"), "maxReplicas: 9, "+byCPU),
		workload("Deployment", "busy", 1), federatedHPA("busy", targetDeployment("busy"), "maxReplicas: 3, "+byCPU))
	s.await(hub, "federatedhpas/left", condition("ScalingActive", "reason"), "AmbiguousSelector")
	s.await(hub, "federatedhpas/right", condition("ScalingActive", "reason"), "AmbiguousSelector")
	s.load("deployments/left", "--cpu", "1")
	s.load("deployments/busy", "--cpu", "1")
	s.await(hub, "deployments/busy", replicas, "3")

	// Whichever of the two is sampled first after the restart does not act.
	s.restartHub()
	s.load("deployments/busy", "--clear")
	s.await(hub, "federatedhpas/busy", utilization, "0")
	s.advance(time.Minute)
	s.check(hub, "deployments/left", replicas, "1")
	s.check(hub, "deployments/right", replicas, "1")
}

func TestCronHPAsCatchUpAfterAnOutage(t *testing.T) {
	s := newScope(t, standalone, func(o *fleet.Options) { o.Settings.CronHPAZone = "Asia/Shanghai" })
	const hours = "cronhpas/hours"
	shanghai := time.FixedZone("", 8*60*60)
	entry := func(at time.Time, count int) string {
		return fmt.Sprintf("{schedule: %s, targetReplicas: %d}", at.In(shanghai).Format(`"5 4 15 2 1 *"`), count)
	}
	s.apply(hub, deployment(1), workload("Deployment", "old", 1))
	s.settle()

	// Two entries fall due in an outage, beside one that cannot be read. The latest wins, though it is not listed first.
	start := s.killHub()
	first := s.now().Add(time.Minute)
	second := first.Add(time.Second)
	entries := entry(first, 20) + `, {schedule: noon}, {schedule: "0 0 1 1 7 2199"}, ` + entry(second, 2)
	s.apply(hub, cronHPA("hours", "{apiVersion: apps/v1beta2, kind: Deployment, name: web}", entries))
	// TKE's controller last ran two hours ago. It handled the entry before that, and missed the one after.
	s.apply(hub, cronHPA("inherited", targetDeployment("old"), entry(first.Add(-time.Hour), 4)+", "+entry(first.Add(-3*time.Hour), 9)))
	s.kubectl(hub, "patch", "cronhpas/inherited", "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, first.Add(-2*time.Hour).UTC().Format(time.RFC3339)))
	s.advance(2 * time.Minute)
	start()

	s.await(hub, hours, "{.status.executionHistories[*].successfulExecutions[*].appliedReplicas} {.status.lastScheduleTime}", "2 2*Z")
	s.check(hub, web, replicas, "2")
	s.check(hub, hours, verdict("Ready"), "InvalidRule: spec.crons[1].schedule: *")
	s.awaitEvent(hub, `SuccessfulRescale: scaled by rule "*" to 2, *`)
	s.await(hub, "deployments/old", replicas, "4")

	// Neither a replacement, which has none of our annotations, nor a new entry fires in the past.
	s.scale(hub, web, 5)
	s.apply(hub, cronHPA("hours", targetDeployment("web"), entries+", "+entry(second, 7)))
	s.patch(hub, hours, `{"metadata":{"annotations":null}}`)
	s.await(hub, hours, condition("Ready", "observedGeneration"), "2")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "5")
	s.awaitWhy(hub, hours, "5, as written by kubectl, over the 2 that Tideway wrote")
}
