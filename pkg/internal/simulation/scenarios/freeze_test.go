package scenarios

import (
	"fmt"
	"testing"
	"time"
)

// between is the times of a window that opens and closes after some minutes.
func (s scope) between(opens, closes time.Duration) string {
	return fmt.Sprintf("from: %q, until: %q", s.now().Add(opens*time.Minute).Format(time.RFC3339), s.now().Add(closes*time.Minute).Format(time.RFC3339))
}

func (s scope) ruleIn(name string, delay time.Duration, count int) string {
	return ruleAt(name, s.now().Add(delay), count)
}

func TestFreezeKeepsRulesBackUntilItEnds(t *testing.T) {
	for _, c := range []struct {
		stops  string
		base   int
		counts string
	}{{"Decreases", 6, "6 9 4"}, {"All", 6, "6 4"}, {"All", 0, "0 4"}} {
		t.Run(fmt.Sprint(c.stops, " from ", c.base), func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(c.base))
				h := s.record(hub, "deployments")
				end := s.now().Add(time.Hour).Truncate(time.Second)
				s.apply(hub, s.scalingFreeze(c.stops, time.Hour), cron("web", targetDeployment("web"),
					s.ruleIn("down", time.Minute, 2)+","+s.ruleIn("up", 2*time.Minute, 9)+","+s.ruleIn("last", 3*time.Minute, 4)))
				s.await(hub, incident, condition("Ready", "reason"), "InEffect")
				s.awaitEvent(hub, "Frozen: ScalingFreeze incident keeps the count from going to 4, until *")
				s.expectNoWrites()

				s.advance(time.Hour)
				h.awaitCounts("web", c.counts)
				s.notBefore("the last rule's count", end, h.reached("web", 4))
				s.awaitReady(hub, web, 4)
				s.await(hub, incident, condition("Ready", "reason"), "Expired")
			})
		})
	}
}

func TestFreezeKeepsWindowsFromShrinkingAnything(t *testing.T) {
	for name, windows := range map[string]func(s scope) []string{
		"a sleep": func(s scope) []string { return []string{sleeping(s.between(2, 60))} },
		"a sleep per cluster": func(s scope) []string {
			return []string{window("night", s.between(2, 60), "sleep: true, perCluster: {}")}
		},
		"a ceiling":          func(s scope) []string { return []string{window("low", s.between(2, 60), "maxReplicas: 3")} },
		"the end of a floor": func(s scope) []string { return []string{window("day", s.between(0, 2), "minReplicas: 9")} },
		"a lower floor": func(s scope) []string {
			return []string{window("day", opened, "minReplicas: 9"), window("dusk", s.between(2, 60), "minReplicas: 7")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(6), scalingPlan("shop", targetDeployment("web"), windows(s)...))
				s.rest()
				before := s.get(hub, web, "{.status.readyReplicas}")
				s.apply(hub, freezeOf("ClusterScalingFreeze", "Decreases", s.now().Add(time.Hour)))
				s.advance(3 * time.Minute)
				s.restartHub()
				s.rest()
				s.check(hub, web, "{.status.readyReplicas}", before)
				s.check(hub, shopPlan, "{.status.targets[0].waiting}", "ClusterScalingFreeze incident keeps its bounds until *")

				s.kubectl(hub, "delete", fleetsFreeze)
				s.advance(5 * time.Second)
				if after := s.get(hub, web, "{.status.readyReplicas}"); after == before {
					s.Errorf("%s pods are still ready after the thaw", after)
				}
			})
		})
	}
}

func TestFreezeKeepsOnePlanFromUncoveringOrReplacingAnother(t *testing.T) {
	for name, c := range map[string]struct {
		opens, closes  time.Duration
		better, lesser string
		counts         string
	}{
		"a floor that hid a sleep":        {0, 3, "minReplicas: 2", "sleep: true", "6 0"},
		"no bounds that hid a ceiling":    {0, 3, "leadTime: 0s", "maxReplicas: 2", "6 2"},
		"a floor that replaces a greater": {3, 60, "minReplicas: 7", "minReplicas: 9", "9 7"},
	} {
		t.Run(name, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				one := targetDeployment("web")
				s.apply(hub, deployment(6), scalingPlan("a", one, window("better", s.between(c.opens, c.closes), c.better)))
				s.settle()
				s.apply(hub, scalingPlan("b", one, window("lesser", opened, c.lesser)))
				s.rest()
				h := s.record(hub, "deployments")
				s.apply(hub, s.scalingFreeze("Decreases", 8*time.Minute))
				s.advance(7 * time.Minute)
				h.awaitCounts("web", c.counts[:1])
				h.awaitCounts("web", c.counts)
			})
		})
	}
}

func TestOnlyAFreezeOfAllChangesKeepsAWorkloadAsleep(t *testing.T) {
	for stops, want := range map[string]string{"Decreases": "3", "All": "0"} {
		t.Run(stops, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(3), cronJob("report", false),
					scalingPlan("shop", targetDeployment("web")+", {apiVersion: batch/v1, kind: CronJob, name: report}", sleeping(s.between(0, 2))))
				s.await(hub, web, replicas, "0")
				s.apply(hub, s.scalingFreeze(stops, time.Hour))
				s.advance(3 * time.Minute)
				s.check(hub, web, replicas, want)
				s.check(hub, "cronjobs/report", "{.spec.suspend}", fmt.Sprint(want == "0"))

				// To wake it is a person's edit.
				s.pause(10 * time.Minute)
				s.advance(5 * time.Second)
				s.check(hub, web, "{.status.readyReplicas}", "3")
			})
		})
	}
}

func TestFreezeKeepsAFederatedHPAFromShrinking(t *testing.T) {
	for stops, counts := range map[string]string{"Decreases": "4 6 1", "All": "4 1"} {
		t.Run(stops, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(1), federatedHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly))
				s.load(web, "--cpu", "400m")
				s.awaitReady(hub, web, 4)
				h := s.record(hub, "deployments")
				end := s.now().Add(5 * time.Minute).Truncate(time.Second)
				s.apply(hub, s.scalingFreeze(stops, 5*time.Minute))
				s.settle()
				for _, load := range []string{"100m", "600m", "100m"} {
					s.load(web, "--cpu", load)
					s.advance(time.Minute)
				}
				s.check(hub, webAutoscaler, verdict("ScalingLimited"), "Frozen: the count would be *, but ScalingFreeze incident keeps it at *")
				h.awaitCounts("web", counts)
				s.notBefore("the decrease", end, h.reached("web", 1))
			})
		})
	}
}

func TestFreezeBoundsAStandaloneHPAByItsWorkloadsCount(t *testing.T) {
	s := newScope(t, standalone)
	const hpa = "horizontalpodautoscalers/web"
	s.apply(hub, deployment(2), nativeHPA("web", targetDeployment("web"), "minReplicas: 1, maxReplicas: 9, "+byCPU+", "+promptly))
	s.load(web, "--cpu", "400m")
	s.awaitReady(hub, web, 4)
	s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
	s.await(hub, hpa, bounds, "4 9")
	s.load(web, "--cpu", "600m")
	s.await(hub, hpa, bounds, "6 9")
	s.load(web, "--cpu", "100m")
	s.apply(hub, s.scalingFreeze("All", time.Hour))
	s.await(hub, hpa, bounds, "6 6")
	s.rest()
	s.check(hub, web, replicas, "6")

	start := s.killHub()
	s.kubectl(hub, "delete", incident)
	start()
	s.await(hub, hpa, bounds, "1 9")
	s.awaitReady(hub, web, 1)
}

func TestEditsAndPinsActDuringAFreeze(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(6), s.scalingFreeze("All", time.Hour))
		h := s.record(hub, "deployments")
		s.rest()
		s.scale(hub, web, 5)
		s.apply(hub, cron("web", targetDeployment("web"), s.ruleIn("down", 5*time.Second, 1)))
		s.rest()
		s.apply(hub, s.scalingPin(2, time.Hour))
		s.awaitReady(hub, web, 2)
		// The rule is still kept back.
		s.kubectl(hub, "delete", webPin)
		s.awaitReady(hub, web, 5)
		s.scale(hub, web, 3)
		s.rest()
		s.kubectl(hub, "delete", incident)
		s.rest()
		h.awaitCounts("web", "6 5 2 5 3")
	})
}

func TestPinThatExpiresDuringAFreezeKeepsItsCount(t *testing.T) {
	for name, c := range map[string]struct{ window, reason, after string }{
		"alone":                  {window("day", closed, "maxReplicas: 5"), "Expired", "3"},
		"against a ceiling":      {window("day", opened, "maxReplicas: 2"), "Frozen", "2"},
		"against a sleep":        {sleeping(opened), "Frozen", ""},
		"against a member's own": {window("night", opened, "sleep: true, perCluster: {}"), "Frozen", ""},
	} {
		t.Run(name, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(3), scalingPlan("shop", targetDeployment("web"), c.window), s.scalingPin(9, 2*time.Minute))
				s.rest()
				s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
				s.advance(3 * time.Minute)
				s.check(hub, webPin, condition("Ready", "reason"), c.reason)
				s.expectNoWrites()
				s.check(hub, web, "{.status.readyReplicas}", "9")
				s.advance(time.Hour)
				s.check(hub, web, "{.status.readyReplicas}", c.after)
				s.await(hub, webPin, condition("Ready", "reason")+" {.metadata.finalizers}", "Expired ")
			})
		})
	}
}

func TestMirrorFollowsAnEditButNoRuleDuringAFreeze(t *testing.T) {
	s := newScope(t, standalone)
	const size, ledger = "replicatemplates/size", "statefulsets/ledger"
	s.apply(hub, replicaTemplate(5), set("ledger", 5, "rollout-group: ledger", mirroring), s.scalingFreeze("Decreases", 10*time.Minute))
	s.rest()
	h := s.record(hub, "statefulsets")
	s.scale(hub, size, 4)
	s.apply(hub, cron("size", "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}", s.ruleIn("down", 5*time.Second, 1)))
	s.rest()
	s.check(hub, ledger, replicas, "4")
	s.advance(10 * time.Minute)
	h.awaitCounts("ledger", "5 4 1")
}

func TestFreezeKeepsAWatchdogFromActing(t *testing.T) {
	s := newScope(t, standalone)
	const db = "deployments/db"
	s.apply(hub, deployment(2), workload("Deployment", "db", 1), watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")),
		s.scalingFreeze("Decreases", 5*time.Minute))
	s.rest()
	s.scale(hub, db, 0)
	s.await(hub, guard, verdict("Ready"), "Frozen: ScalingFreeze incident keeps the dependents from being stopped, until *")
	s.rest()
	s.check(hub, web, replicas, "2")
	s.await(hub, web, marks, "0 2 guard")

	s.apply(hub, s.scalingFreeze("All", 5*time.Minute))
	s.scale(hub, db, 1)
	s.await(hub, guard, verdict("Ready"), "Frozen: ScalingFreeze incident keeps the dependents from being restored, until *")
	s.check(hub, web, replicas, "0")
	s.apply(hub, s.scalingFreeze("Decreases", 5*time.Minute))
	s.advance(15 * time.Second)
	s.check(hub, web, replicas, "2")
}

func TestFreezeOfOneNamespaceLeavesTheOthers(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, "{apiVersion: v1, kind: Namespace, metadata: {name: other}}")
	s.in("other").apply(hub, s.scalingFreeze("All", time.Hour))
	s.apply(hub, deployment(6), cron("web", targetDeployment("web"), s.ruleIn("down", 5*time.Second, 2)))
	s.rest()
	s.check(hub, web, replicas, "2")
}

func TestPinThatExpiresDuringAFreezeKeepsAStandaloneHPAAboveACeiling(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(2), nativeHPA("web", targetDeployment("web"), "minReplicas: 2, maxReplicas: 20, "+byCPU),
		scalingPlan("shop", targetDeployment("web"), window("day", opened, "maxReplicas: 4")), s.scalingPin(9, 3*time.Minute))
	s.rest()
	s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
	s.advance(20 * time.Minute)
	s.check(hub, web, replicas, "9")
	s.kubectl(hub, "delete", incident)
	s.await(hub, "horizontalpodautoscalers/web", bounds, "2 4")
	s.awaitReady(hub, web, 2)
}
