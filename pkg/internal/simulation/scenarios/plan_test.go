package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	shopPlan = "scalingplans/shop"
	bounds   = "{.spec.minReplicas} {.spec.maxReplicas}"
	// suspension is whether a CronJob is suspended, and by which plan.
	suspension = `{.spec.suspend} {.metadata.annotations.tideway\.io/suspended-by}`

	everyDeployment = "{apiVersion: apps/v1, kind: Deployment, selector: {}}"
	// These are the times of a window that is open, and of one that is not.
	opened = `from: "2020-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z"`
	closed = `from: "2198-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z"`
)

func scalingPlan(name, targets string, windows ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: %s}, spec: {targets: [%s], windows: [%s]}}",
		name, targets, strings.Join(windows, ", "))
}

func window(name, times, rest string) string {
	return fmt.Sprintf("{name: %s, %s, %s}", name, times, rest)
}

func sleeping(times string) string { return window("night", times, "sleep: true") }

func tier(name string, level int) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, name: %s, level: %d}", name, level)
}

func cronJob(name string, suspended bool) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s}, spec: {suspend: %t, schedule: "0 0 29 2 *",
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}}}`, name, suspended)
}

// pause does to the plan shop what tidectl wake does, and returns when the pause ends.
func (s scope) pause(duration time.Duration) time.Time {
	s.Helper()
	until := s.now().Add(duration).Truncate(time.Second)
	s.patch(hub, shopPlan, fmt.Sprintf(`{"spec":{"pausedUntil":%q}}`, until.Format(time.RFC3339)))
	return until
}

func TestWorkloadDoesNotInheritTheBaseOfItsPredecessor(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(4), scalingPlan("shop", targetDeployment("web"), sleeping(opened)))
	s.await(hub, shopPlan, "{.status.targets[*].base} {.status.targets[*].replicas}", "4 0")

	restart := s.killHub()
	s.kubectl(hub, "delete", web)
	s.apply(hub, deployment(0))
	restart()
	s.await(hub, shopPlan, "{.status.targets[*].base} {.status.targets[*].replicas}", "0 0")
}

func TestPlanBoundsAFederatedHPA(t *testing.T) {
	s := newScope(t)
	hours := func(day string) string {
		return scalingPlan("shop", targetDeployment("web"), window("night", opened, "minReplicas: 2, maxReplicas: 5"), window("day", day, "minReplicas: 10, maxReplicas: 50"))
	}
	// The autoscaler wants a pod for each 10m of load.
	s.apply(hub, policy("web", deployments, evenly), strings.Replace(deployment(1), "100m", "10m", 1),
		federatedHPA("web", targetDeployment("web"), "maxReplicas: 60, "+byCPU+", "+promptly), hours(closed))
	s.awaitReady(hub, web, 2)
	s.await(hub, shopPlan, verdict("Ready")+", then {.status.nextChange.description}", "InEffect: night: 2 to 5, then day: 10 to 50")
	h := s.record(hub, "deployments")

	s.load(web, "--cpu", "5")
	s.awaitReady(hub, web, 5)
	s.await(hub, webAutoscaler, verdict("ScalingLimited"), "TooManyReplicas: * 5*")
	s.awaitWhy(hub, web, "2 to 5, by window night of ScalingPlan shop")

	s.apply(hub, hours(opened))
	s.awaitReady(hub, web, 50)
	s.await(hub, webAutoscaler, verdict("ScalingLimited"), "TooManyReplicas: * 50*")
	s.load(web, "--cpu", "10m")
	s.awaitReady(hub, web, 10)
	s.await(hub, webAutoscaler, verdict("ScalingLimited"), "TooFewReplicas: * 10*")
	s.load(web, "--cpu", "150m")
	s.awaitReady(hub, web, 15)

	s.apply(hub, hours(closed))
	s.awaitReady(hub, web, 5)
	s.load(web, "--cpu", "10m")
	s.awaitReady(hub, web, 2)
	s.awaitEvent(hub, "WindowClosed: day")
	for _, c := range h.of("web") {
		if c.count < 2 || c.count > 50 {
			t.Errorf("the count was %d, which neither window allows", c.count)
		}
	}

	// A sleep is no autoscaler's to end, and the autoscaler carries on after it.
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(opened)))
	s.await(hub, webAutoscaler, verdict("ScalingActive"), "ScalingDisabled: the workload is asleep, by window night of ScalingPlan shop")
	s.await(hub, web, "{.spec.replicas} {.status.readyReplicas}", "0 ")
	s.kubectl(hub, "delete", shopPlan)
	s.awaitReady(hub, web, 1)
	s.check(hub, webAutoscaler, "{.metadata.generation}", "1")
}

func TestTierThatFitsNowhereLetsALowerOneShrink(t *testing.T) {
	s := newScope(t)
	const db = "deployments/db"
	hours := func(times string) string {
		return scalingPlan("shop", tier("db", 0)+", "+tier("web", 1), window("day", times, "minReplicas: 7"))
	}
	s.apply(hub, policy("db", targetDeployment("db"), inMember1), workload("Deployment", "db", 2),
		policy("web", targetDeployment("web"), "placement: {clusterAffinity: {clusterNames: [nowhere]}}"), deployment(2), hours(opened))
	s.awaitReady(hub, db, 7)
	s.await(hub, web, replicas, "7")

	s.apply(hub, hours(closed))
	s.awaitReady(hub, db, 2)
}

func TestPlanTakesTiersInOrderThroughARestart(t *testing.T) {
	s := newScope(t)
	const api, batch = "deployments/api", "deployments/batch"
	tiers := tier("db", 0) + ", " + tier("api", 1) + ", " + tier("web", 2)
	traces := []*trace{s.record(member1, "deployments"), s.record(member2, "deployments")}
	s.apply(hub, policy("all", deployments, inTwo), workload("Deployment", "db", 2), workload("Deployment", "api", 4), deployment(6), workload("Deployment", "batch", 2))
	s.await(hub, "deployments", "{.items[*].status.readyReplicas}", "4 2 2 6")

	s.apply(hub, scalingPlan("shop", tiers, sleeping(opened)), scalingPlan("other", targetDeployment("batch"), sleeping(opened)))
	for _, h := range traces {
		h.awaitCounts("db", "1 0")
		h.awaitCounts("batch", "1 0")
		stopped := func(c change) bool { return c.ready == 0 }
		s.inOrder("api's sleep", h.last("web", stopped), h.reached("api", 0))
		s.inOrder("db's sleep", h.last("api", stopped), h.reached("db", 0))
	}
	s.await(hub, shopPlan, "{.status.targets[*].base}, {.status.targets[*].replicas}", "4 2 6, 0 0 0")

	// The wake gets as far as the tier that does not turn ready.
	s.patch(hub, api, startup("never"))
	s.apply(hub, scalingPlan("shop", tiers, sleeping(closed)))
	s.awaitEach(api, replicas, "2", "2")
	s.awaitWhy(hub, web, "level 1 goes first: Deployment api has 0 of 2 ready in member1")

	restart := s.killHub()
	s.kubectl(hub, "delete", "scalingplans/other", "--wait=false")
	restart()
	s.await(hub, "scalingplans/other", uid, absent)
	s.awaitEach(batch, replicas, "1", "1")
	s.advance(30 * time.Second)
	s.check(hub, web, replicas, "0")

	s.patch(hub, api, startup("1s"))
	for _, h := range traces {
		h.awaitCounts("web", "3 0 3")
		h.awaitCounts("api", "2 0 2")
		h.awaitCounts("db", "1 0 1")
		s.inOrder("api's wake", h.last("db", func(c change) bool { return c.ready >= 1 }), h.reached("api", 2))
		s.inOrder("web's wake", h.last("api", func(c change) bool { return c.ready >= 2 }), h.reached("web", 3))
	}
	s.await(hub, shopPlan, "{.status.targets[*].replicas}{.status.targets[*].waiting}", "4 2 6")
}

func TestPlanKeepsAPipelineFromTheMembers(t *testing.T) {
	s := newScope(t)
	sync := func(count int) {
		s.applyAs("pipeline", hub, deployment(count))
	}
	s.apply(hub, policy("web", deployments, inTwo))
	sync(4)
	s.awaitReady(hub, web, 4)
	h := s.record(member1, "deployments")
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(opened)))
	s.awaitEach(web, replicas+" {.status.observedGeneration} {.status.replicas}", "0 * ", "0 * ")
	s.await(hub, web, replicas, "0")
	s.await(hub, webBinding, condition("FullyApplied", "status"), "True")
	// The members' own controllers write the status, which is none of this.
	const written = "{.metadata.generation} {.metadata.labels} {.metadata.annotations}"
	before := []string{s.get(member1, web, written), s.get(member2, web, written)}

	for range 2 {
		sync(4)
		s.await(hub, web, replicas, "0")
	}
	sync(4)
	s.await(hub, shopPlan, verdict("Conflict"), "Reverted: Deployment web: pipeline keeps setting the count to 4 against window night of ScalingPlan shop, and the members keep*")
	s.awaitWhy(hub, web, "pipeline keeps setting the count to 4")
	s.await(hub, web, "{.status.observedGeneration}", s.get(hub, web, "{.metadata.generation}"))
	s.advance(10 * time.Second)
	s.check(hub, web, replicas, "4")
	for i, want := range before {
		s.check(members[i], web, written, want)
	}

	// What the pipeline asks for last is what wakes.
	sync(6)
	s.await(hub, shopPlan, "{.status.targets[0].base} {.status.targets[0].replicas}", "6 0")
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(closed)))
	h.awaitCounts("web", "2 0 3")
	s.await(hub, shopPlan, condition("Conflict", "status"), "False")
}

func TestPlanFollowsTheSun(t *testing.T) {
	s := newScope(t)
	// None of these has summer time.
	zones, offsets := []string{"Asia/Tokyo", "Africa/Nairobi", "America/Bogota"}, []time.Duration{9, 3, -5}
	for i, zone := range zones {
		s.kubectl(hub, "annotate", "clusters/"+members[i].name, "tideway.io/time-zone="+zone)
	}
	// lunchIn has lunch begin at the time of day that one member's clocks show at a moment.
	lunchIn := func(i int, at time.Time) string {
		start := at.UTC().Add(offsets[i] * time.Hour).Format(`"5 4 15 * * *"`)
		return scalingPlan("shop", targetDeployment("web"), window("lunch", "start: "+start+", duration: 2h", "minReplicas: 4, perCluster: {}"))
	}
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.awaitReady(hub, web, 3)
	traces := []*trace{s.record(member1, "deployments"), s.record(member2, "deployments"), s.record(member3, "deployments")}

	noon := s.now().Add(3 * time.Second).Truncate(time.Second)
	s.apply(hub, lunchIn(0, noon))
	s.awaitEach(web, settledAt, "4 4", "1 1", "1 1")
	if began := traces[0].reached("web", 4).at; !began.Equal(noon) {
		t.Errorf("lunch began at %s, want %s", began, noon)
	}
	s.await(hub, shopPlan, "{.status.openWindows[*]}", "lunch in member1")
	s.await(hub, shopPlan, "{.status.targets[0].timeToReady}", "*s")
	s.awaitWhy(hub, web, "at least 4 in member1, by window lunch of ScalingPlan shop")
	s.apply(hub, lunchIn(1, noon))
	s.awaitEach(web, settledAt, "1 1", "4 4", "1 1")
	s.apply(hub, lunchIn(2, noon))
	s.awaitEach(web, settledAt, "1 1", "1 1", "4 4")
	s.check(hub, web, replicas, "3")

	// A zone that cannot be read leaves its cluster as it is.
	s.kubectl(hub, "annotate", "--overwrite", "clusters/member3", "tideway.io/time-zone=America/Bogata")
	s.await(hub, shopPlan, verdict("Ready"), "InvalidTarget: annotation tideway.io/time-zone of Cluster member3: *")
	s.advance(time.Minute)
	s.check(member3, web, replicas, "4")

	s.kubectl(hub, "delete", shopPlan)
	for _, h := range traces {
		h.awaitCounts("web", "1 4 1")
	}
}

func TestPlanSleepsANamespaceUntilWokenOrDeleted(t *testing.T) {
	s := newScope(t)
	const report, retired, cronJobs = "cronjobs/report", "cronjobs/retired", "{apiVersion: batch/v1, kind: CronJob"
	s.apply(hub, policy("all", deployments+", "+cronJobs+"}", inMember1), deployment(2), workload("Deployment", "idle", 0), cronJob("report", false), cronJob("retired", true))
	s.awaitReady(member1, web, 2)
	h := s.record(member1, "deployments")
	s.apply(hub, scalingPlan("shop", everyDeployment+", "+cronJobs+", selector: {}}", sleeping(opened)))
	expect := func(count, onHub, inMember string) {
		t.Helper()
		s.await(member1, web, replicas, count)
		s.await(hub, report, suspension, onHub)
		s.await(member1, report, "{.spec.suspend}", inMember)
	}
	expect("0", "true shop", "true")

	// A workload that arrives during the sleep starts no pod.
	s.apply(hub, workload("Deployment", "late", 3))
	h.awaitCounts("late", "0")

	s.pause(2 * time.Hour)
	expect("2", "false ", "false")
	s.await(hub, shopPlan, verdict("Ready"), "Suspended: paused until *")
	h.awaitCounts("late", "0 3")
	// The pause ends by itself.
	end := s.pause(time.Minute)
	expect("0", "true shop", "true")
	s.notBefore("the sleep after the pause", end, h.reached("web", 0))

	s.kubectl(hub, "delete", shopPlan)
	s.check(hub, "deployments", "{.items[*].spec.replicas}", "0 3 2")
	expect("2", "false ", "false")
	h.awaitCounts("web", "2 0 2 0 2")
	s.check(hub, retired, suspension, "true ")
	s.await(member1, web, marks, "2 * ")
}

func TestPlanBoundsTheMembersHPAs(t *testing.T) {
	s := newScope(t)
	const hpa = "horizontalpodautoscalers/web"
	s.apply(hub, policy("all", deployments+", "+hpas, inTwo), deployment(2), nativeHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly))
	s.await(hub, web, retained, "true")
	s.awaitEach(hpa, bounds, "1 9", "1 9")

	day := window("day", opened, "minReplicas: 4, maxReplicas: 6")
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), day))
	s.awaitEach(hpa, bounds, "2 3", "2 3")
	s.awaitEach(web, settledAt, "2 2", "2 2")
	one, two := s.record(member1, "deployments"), s.record(member2, "deployments")
	// The odd total on the way does not tilt the bounds.
	s.load(web, "--member", "member1", "--cpu", "5")
	s.await(hub, web, settledAt, "5 5")
	s.awaitEach(hpa, bounds, "2 3", "2 3")
	s.load(web, "--member", "member2", "--cpu", "5")
	s.awaitEach(web, settledAt, "3 3", "3 3")
	s.await(hub, web, replicas, "6")
	s.check(hub, hpa, bounds, "1 9")

	// Each member wakes to the count that it had, and its autoscaler carries on.
	s.load(web, "--member", "member1", "--cpu", "300m")
	s.load(web, "--member", "member2", "--cpu", "300m")
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), day, sleeping(opened)))
	s.awaitEach(web, replicas, "0", "0")
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), day, sleeping(closed)))
	one.awaitCounts("web", "2 3 0 3")
	two.awaitCounts("web", "2 3 0 3")
	s.awaitEach(hpa, bounds, "2 3", "2 3")

	s.kubectl(hub, "delete", shopPlan)
	s.awaitEach(hpa, bounds, "1 9", "1 9")
}

func TestPlanNamesItsMistakes(t *testing.T) {
	s := newScope(t)
	one := targetDeployment("web")
	calendar := func(dates string) string {
		return "{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: $NS}, spec: {dates: [" + dates + "]}}"
	}

	// A missing Calendar is not taken for one without holidays.
	h := s.record(hub, "deployments")
	s.apply(hub, deployment(2), scalingPlan("shop", one, sleeping(opened+", except: {calendars: [$NS]}")), scalingPlan("typo", targetDeployment("wed"), sleeping(opened)))
	s.await(hub, "scalingplans/typo", verdict("Ready"), "InvalidTarget: spec.targets[0]: there is no Deployment wed*")
	const missing = "InvalidSpec: spec.windows[0].except.calendars[0]: *there is no such Calendar*"
	s.await(hub, shopPlan, verdict("Ready"), missing)
	s.awaitEvent(hub, missing)
	s.awaitWhy(hub, web, "there is no such Calendar")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "2")

	s.apply(hub, calendar("2019-12-24..2020-01-01"))
	s.await(hub, "calendars/"+s.namespace, condition("Ready", "status"), "True")
	s.await(hub, shopPlan, verdict("Ready"), "InEffect: no window is open")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "2")
	s.apply(hub, calendar("2019-12-24"))
	h.awaitCounts("web", "2 0")

	// One that goes missing moves nothing either, but a pause still wakes.
	s.kubectl(hub, "delete", "calendars/"+s.namespace)
	s.await(hub, shopPlan, verdict("Ready"), missing)
	s.advance(time.Minute)
	s.check(hub, web, replicas, "0")
	s.pause(time.Hour)
	h.awaitCounts("web", "2 0 2")
}

func TestPlanBoundsANativeHPA(t *testing.T) {
	s := newScope(t, standalone)
	const shop, hpa = "deployments/shop", "horizontalpodautoscalers/shop"
	hours := func(night string) string {
		return scalingPlan("shop", targetDeployment("shop"), window("day", opened, "minReplicas: 3, maxReplicas: 4"), sleeping(night))
	}
	s.apply(hub, workload("Deployment", "shop", 1), nativeHPA("shop", targetDeployment("shop"), "maxReplicas: 9, "+byCPU), hours(closed))
	s.await(hub, hpa, bounds, "3 4")
	s.awaitReady(hub, shop, 3)
	s.awaitWhy(hub, shop, "3 to 4, by window day of ScalingPlan shop")

	h := s.record(hub, "deployments")
	s.apply(hub, hours(opened))
	h.awaitCounts("shop", "3 0")
	s.apply(hub, hours(closed))
	h.awaitCounts("shop", "3 0 3")
	s.await(hub, hpa, bounds, "3 4")

	// A bound that is edited during the window is the one to come back to.
	s.patch(hub, hpa, `{"spec":{"maxReplicas":7}}`)
	s.await(hub, hpa, bounds, "3 4")
	s.kubectl(hub, "delete", shopPlan)
	s.check(hub, hpa, bounds, "1 7")
}

// A rollback puts back annotations from before the window.
func TestPlanRemembersTheCountThroughARollback(t *testing.T) {
	s := newScope(t, standalone)
	const old = "deployments/old"
	s.apply(hub, workload("Deployment", "old", 3))
	s.settle()
	s.patch(hub, old, startup("0s"))
	s.settle()
	s.apply(hub, scalingPlan("shop", targetDeployment("old"), window("night", opened, "maxReplicas: 1")))
	s.await(hub, shopPlan, "{.status.targets[0].base} {.status.targets[0].replicas}", "3 1")
	s.rollBack(hub, old)
	s.await(hub, old, `{.metadata.annotations.tideway\.io/replicas}`, `*"base":3*`)
	s.kubectl(hub, "delete", shopPlan)
	s.check(hub, old, replicas, "3")
}

func TestDeletedPlanWakesAWorkloadThatItsStatusNeverListed(t *testing.T) {
	for name, night := range map[string]string{"fleet": "sleep: true", "per cluster": "sleep: true, perCluster: {}"} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, policy("web", deployments, inMember1), scalingPlan("shop", everyDeployment, window("night", opened, night)))
			s.await(hub, shopPlan, condition("Ready", "status"), "True")
			s.settle()

			s.apply(hub, deployment(4))
			s.settle()
			s.check(member1, web, replicas, "0")
			s.check(hub, shopPlan, "{.status.targets[*].name}", "")
			s.kubectl(hub, "delete", shopPlan)
			s.awaitReady(member1, web, 4)
		})
	}
}
