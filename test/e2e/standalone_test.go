package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var servingNothing = []string{"--metrics-bind-address", "0", "--health-probe-bind-address", "0", "--leader-elect=false"}

// standalone runs tideway on a member until the function that it returns kills it, or the test ends. No two tests may
// share a member for that.
func (s scope) standalone(c *cluster) (kill func()) {
	s.Helper()
	var log strings.Builder
	process := exec.Command(filepath.Join(binDir, "tideway"), append([]string{
		"standalone", "--kubeconfig", c.kubeconfig(), "--horizontal-pod-autoscaler-sync-period=1s", "--cronhpa-time-zone=Asia/Shanghai",
	}, servingNothing...)...)
	process.Stderr = &log
	if err := process.Start(); err != nil {
		s.Fatal(err)
	}
	kill = func() { _, _ = process.Process.Kill(), process.Wait() }
	s.Cleanup(func() {
		if kill(); s.Failed() {
			s.Log(log.String())
		}
	})
	s.await(c, "serviceaccounts/default", "{.metadata.name}", "default")
	for _, crd := range []string{"cronfederatedhpas", "federatedhpas", "cronhpas", "replicatemplates", "watchdogs", "scalingplans", "calendars"} {
		s.await(c, "customresourcedefinitions.apiextensions.k8s.io/"+crd+"."+groups[crd], condition("Established", "status"), "True")
	}
	return kill
}

func TestStandalone(t *testing.T) {
	s := parallelScope(t)
	kill := s.standalone(member3)
	s.check(member3, "customresourcedefinitions.apiextensions.k8s.io/clusters.cluster.karmada.io", uid, absent)

	const hours, inherited = "cronhpas/hours", "cronhpas/inherited"
	shanghai := time.FixedZone("", 8*60*60)
	entry := func(at time.Time, count int) string {
		return fmt.Sprintf("{schedule: %s, targetReplicas: %d}", at.In(shanghai).Format(`"5 4 15 2 1 *"`), count)
	}
	s.apply(member3, deployment(1), workload("Deployment", "old", 1), workload("Deployment", "api", 1), workload("Deployment", "busy", 1),
		nativeHPA("api", targetDeployment("api"), "maxReplicas: 2"), federatedHPA("busy", targetDeployment("busy"), "maxReplicas: 3, "+byCPU),
		cron("floor", "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: api}", `{name: up, schedule: "@every 1s", targetMinReplicas: 3, targetMaxReplicas: 4}`),
		cronHPA("lost", targetDeployment("nothing"), `{schedule: "@every 1s"}`))
	s.load("deployments/busy", "--cpu", "1")
	s.apply(member3, workload("Deployment", "left", 1), strings.Replace(workload("Deployment", "left", 1), "{name: left}", "{name: right}", 1),
		federatedHPA("left", targetDeployment("left"), "maxReplicas: 9, "+byCPU), federatedHPA("right", targetDeployment("right"), "maxReplicas: 9, "+byCPU))
	s.await(member3, "federatedhpas/left", condition("ScalingActive", "reason"), "AmbiguousSelector")
	s.await(member3, "federatedhpas/right", condition("ScalingActive", "reason"), "AmbiguousSelector")
	s.load("deployments/left", "--cpu", "1")
	s.await(member3, "deployments/api", replicas, "3")
	s.await(member3, "deployments/busy", replicas, "3")
	s.awaitEvent(member3, "FailedGetScale: *does not exist*")
	contains(t, must(t)(s.why(member3, "deploy/api")), "3 to 4, from HorizontalPodAutoscaler api", "maxReplicas 4 was set by rule up")
	planBoundsANativeHPA(s, member3)

	// Two entries fall due in an outage, beside one that cannot be read. The latest wins, though it is not listed first.
	kill()
	var entries string
	first := s.schedule(member3, func(first time.Time) string {
		entries = entry(first, 20) + `, {schedule: noon}, {schedule: "0 0 1 1 7 2199"}, ` + entry(first.Add(time.Second), 2)
		return cronHPA("hours", "{apiVersion: apps/v1beta2, kind: Deployment, name: web}", entries)
	})
	second := first.Add(time.Second)
	// TKE's controller last ran two hours ago. It handled the entry before that, and missed the one after.
	s.apply(member3, cronHPA("inherited", targetDeployment("old"), entry(first.Add(-time.Hour), 4)+", "+entry(first.Add(-3*time.Hour), 9)))
	s.kubectl(member3, "patch", inherited, "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, first.Add(-2*time.Hour).UTC().Format(time.RFC3339)))
	s.untilTrue("that both entries are overdue", func() bool { return time.Now().After(second) })
	s.standalone(member3)

	s.await(member3, hours, "{.status.executionHistories[*].successfulExecutions[*].appliedReplicas} {.status.lastScheduleTime}", "2 2*Z")
	s.check(member3, web, replicas, "2")
	s.check(member3, hours, verdict("Ready"), "InvalidRule: spec.crons[1].schedule: *")
	s.awaitEvent(member3, `SuccessfulRescale: scaled by rule "*" to 2, *`)
	s.await(member3, "deployments/old", replicas, "4")

	// Neither a replacement, which has no status and none of our annotations, nor a new entry fires in the past.
	s.scale(member3, web, 5)
	must(t)(s.try(member3, s.manifests(cronHPA("hours", targetDeployment("web"), entries+", "+entry(second, 7))), "replace", "-f", "-"))
	s.await(member3, hours, condition("Ready", "observedGeneration"), "2")
	s.check(member3, web, replicas, "5")
	contains(t, must(t)(s.why(member3, hours)), "5, as written by kubectl, over the 2 that Tideway wrote")

	// Whichever of two rivals was sampled first after the restart has not acted.
	s.load("deployments/busy", "--clear")
	s.await(member3, "federatedhpas/busy", utilization, "0")
	s.check(member3, "deployments/left", replicas, "1")
	s.check(member3, "deployments/right", replicas, "1")
}

func TestHubRefusesAnOrdinaryCluster(t *testing.T) {
	share(t)
	s := shared.in(t, "tideway-system")
	refused(t, "run: tideway standalone")(run("", filepath.Join(binDir, "tideway"), append([]string{"hub", "--kubeconfig", member2.kubeconfig()}, servingNothing...)...))
	s.check(member2, "customresourcedefinitions.apiextensions.k8s.io/clusters.cluster.karmada.io", uid, absent)
	s.check(member2, "deployments", "{.items[*].metadata.name}", "")
}
