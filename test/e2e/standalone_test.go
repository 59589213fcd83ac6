package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var servingNothing = []string{"--metrics-bind-address", "0", "--health-probe-bind-address", "0", "--leader-elect=false"}

// standaloneReleases holds the release of the chart for each scope and cluster, which a restart uses again.
var standaloneReleases sync.Map

// standalone runs tideway on a member as the chart would, and with only the chart's rights, until the function that it
// returns kills it or the test ends. No two tests may share a member for that. Values count at the first start only.
func (s scope) standalone(c *cluster, values ...string) (kill func()) {
	s.Helper()
	s.await(c, "serviceaccounts/default", "{.metadata.name}", "default")
	key := s.namespace + "/" + c.name
	stored, installed := standaloneReleases.Load(key)
	if !installed {
		// Simulated pods would do nothing but take room from other tests.
		stored = s.in(s.T, "tideway-system").installChart(c, "standalone", append(values, "replicas=0",
			"standalone.probeSecrets[0].name=probe", "standalone.probeSecrets[0].namespace="+s.namespace,
			"standalone.cronHPATimeZone=Asia/Shanghai", "extraArgs={--horizontal-pod-autoscaler-sync-period=1s}")...)
		standaloneReleases.Store(key, stored)
	}
	release := stored.(*chartRelease)
	release.kubectl(c, "delete", "lease", "tideway-hub", "--ignore-not-found") // so as not to wait for it to run out
	return release.start()
}

func TestStandalone(t *testing.T) {
	s := parallelScope(t)
	s.await(member3, "serviceaccounts/default", "{.metadata.name}", "default")
	s.applyGlobal(member3, widgetCRD)
	s.awaitEstablished(member3, "widgets."+s.namespace+".example")
	kill := s.standalone(member3, "standalone.webhookURL=https://"+freeAddress(),
		"standalone.extraKinds[0].group="+s.namespace+".example", "standalone.extraKinds[0].resource=widgets")
	s.check(member3, definitions+"/clusters.cluster.karmada.io", uid, absent)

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
	awaitOtherKinds := scaleOtherKinds(s, member3)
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
	awaitOtherKinds()
	s.awaitRefusal(member3, cronHPA("bad", targetDeployment("web"), "{schedule: noon}"), "denied the request")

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

// scaleOtherKinds sets going what needs a right of the chart that no other test uses. What it returns waits for the outcome.
func scaleOtherKinds(s scope, c *cluster) (await func()) {
	const everySecond = `{name: up, schedule: "@every 1s", targetReplicas: 2}`
	s.apply(c, "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}, spec: {size: 1}}", workload("ReplicaSet", "bare", 1),
		strings.NewReplacer("apps/v1", "v1", "{matchLabels: {app: legacy}}", "{app: legacy}").Replace(workload("ReplicationController", "legacy", 1)),
		cron("widget", "{apiVersion: $NS.example/v1, kind: Widget, name: one}", everySecond),
		cron("bare", "{apiVersion: apps/v1, kind: ReplicaSet, name: bare}", everySecond),
		cron("legacy", "{apiVersion: v1, kind: ReplicationController, name: legacy}", everySecond),
		cronJob("report", false), scalingPlan("jobs", "{apiVersion: batch/v1, kind: CronJob, name: report}", sleeping(opened+", except: {calendars: [$NS]}")),
		workload("Deployment", "queued", 1), federatedHPA("queued", targetDeployment("queued"), `maxReplicas: 2, metrics: [
			{type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 100}}},
			{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 100}}}]`))
	s.applyGlobal(c, "{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: $NS}, spec: {dates: [2019-01-01]}}")
	s.load("deployments/queued", "--metric", "requests=200", "--metric", "queue=200")
	return func() {
		s.await(c, "widgets."+s.namespace+".example/one", "{.spec.size}", "2")
		s.await(c, "replicasets/bare", replicas, "2")
		s.await(c, "replicationcontrollers/legacy", replicas, "2")
		s.await(c, "deployments/queued", replicas, "2")
		s.await(c, "federatedhpas/queued", "{.status.currentMetrics[*].type}", "Pods External")
		s.await(c, "calendars/"+s.namespace, condition("Ready", "status"), "True")
		s.await(c, "cronjobs/report", suspension, "true jobs")
		s.kubectl(c, "delete", "scalingplans/jobs", "--timeout", patience.String())
	}
}

func TestHubRefusesAnOrdinaryCluster(t *testing.T) {
	share(t)
	s := shared.in(t, "tideway-system")
	refused(t, "run: tideway standalone")(run("", filepath.Join(binDir, "tideway"), append([]string{"hub", "--kubeconfig", member2.kubeconfig()}, servingNothing...)...))
	s.check(member2, definitions+"/clusters.cluster.karmada.io", uid, absent)
	s.check(member2, "deployments", `{.items[?(@.metadata.name!="tideway-standalone")].metadata.name}`, "")
}
