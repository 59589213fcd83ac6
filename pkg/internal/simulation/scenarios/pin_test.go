package scenarios

import (
	"strings"
	"testing"
	"time"
)

func TestPinBeatsAWindowAndARuleUntilItExpires(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(10), scalingPlan("shop", targetDeployment("web"), window("day", opened, "minReplicas: 9, maxReplicas: 15")))
		s.awaitReady(hub, web, 10)
		h := s.record(hub, "deployments")

		end := s.now().Add(10 * time.Minute).Truncate(time.Second)
		s.apply(hub, s.scalingPin(50, 10*time.Minute), cron("web", targetDeployment("web"), ruleAt("noon", s.now().Add(time.Minute), 12)))
		s.awaitReady(hub, web, 50)
		s.await(hub, webPin, verdict("Ready"), "InEffect: the count is 50 until *")
		s.awaitEvent(hub, "Pinned: the count is to be 50 until *, by ScalingPin web: a test")
		s.await(hub, shopPlan, "{.status.targets[0].waiting}", "ScalingPin web wins")
		s.await(hub, webPin, "{.status.base}", "12")

		s.advance(10 * time.Minute)
		h.awaitCounts("web", "10 50 12")
		s.notBefore("the pin's end", end, h.reached("web", 12))
		s.await(hub, webPin, condition("Ready", "reason")+" {.metadata.finalizers}", "Expired ")
		s.awaitEvent(hub, "Unpinned: ScalingPin web has ended, and the count is 12")
		s.awaitReady(hub, web, 12)
		s.expectNoWrites()
	})
}

func TestPinEndsThoughNoProcessRanThen(t *testing.T) {
	for name, end := range map[string]func(s scope){
		"expired": func(s scope) { s.advance(time.Hour) },
		"deleted": func(s scope) { s.kubectl(hub, "delete", webPin, "--wait=false") },
	} {
		t.Run(name, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(3), s.scalingPin(9, 30*time.Minute))
				s.awaitReady(hub, web, 9)
				s.expectNoWrites()
				start := s.killHub()
				end(s)
				start()
				s.awaitReady(hub, web, 3)
				s.await(hub, "scalingpins", "{.items[*].metadata.finalizers}", "")
			})
		})
	}
}

func TestPinWakesAWorkloadFromEverySleep(t *testing.T) {
	for name, night := range map[string]string{"fleet": "sleep: true", "per cluster": "sleep: true, perCluster: {}"} {
		t.Run(name, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(3), scalingPlan("shop", targetDeployment("web"), window("night", opened, night)))
				s.rest()
				s.check(hub, web, "{.status.readyReplicas}", "")
				s.apply(hub, s.scalingPin(6, time.Hour))
				s.awaitReady(hub, web, 6)

				s.kubectl(hub, "delete", webPin)
				s.await(hub, web, "{.status.readyReplicas}", "")
				s.kubectl(hub, "delete", shopPlan)
				s.awaitReady(hub, web, 3)
			})
		})
	}
}

func TestPinAtZeroStopsAnAutoscaledWorkloadAndLeavesItsBase(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(1), federatedHPA("web", targetDeployment("web"), "maxReplicas: 6, "+byCPU+", "+promptly))
		s.load(web, "--cpu", "400m")
		s.awaitReady(hub, web, 4)
		h := s.record(hub, "deployments")

		s.apply(hub, s.scalingPin(0, time.Hour))
		s.await(hub, webAutoscaler, verdict("ScalingActive"), "ScalingDisabled: ScalingPin web has the workload at 0")
		s.await(hub, web, "{.status.readyReplicas}", "")
		s.apply(hub, s.scalingPin(20, time.Hour))
		s.awaitReady(hub, web, 20)
		s.rest()
		s.kubectl(hub, "delete", webPin)
		s.rest()
		h.awaitCounts("web", "4 0 20 4")
		s.check(hub, webAutoscaler, condition("ScalingActive", "status"), "True")
	})
}

func TestEditUnderAPinOrAWindowSetsTheBaseAndSaysSo(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(10), scalingPlan("shop", targetDeployment("web"), window("day", opened, "minReplicas: 9, maxReplicas: 15")))
		s.rest()
		s.scale(hub, web, 50)
		s.awaitEvent(hub, "WindowApplied: the count is 15 in place of 50: 9 to 15, by window day of ScalingPlan shop; it goes to 50 when that ends. "+
			"To have 50 now: tidectl pin deployment/web 50 --for 1h -n test")

		s.apply(hub, s.scalingPin(20, time.Hour))
		s.awaitReady(hub, web, 20)
		s.scale(hub, web, 11)
		s.awaitEvent(hub, "PinApplied: the count is 20 in place of 11: pinned at 20, by ScalingPin web; it goes to 11 when that ends*")
		s.kubectl(hub, "delete", webPin)
		s.awaitReady(hub, web, 11)
	})
}

func TestMembersKeepToAPinWhileAPipelinePutsItsCountBack(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(2), s.scalingPin(8, time.Hour))
	s.awaitReady(hub, web, 8)
	h := s.record(member1, "deployments")
	for range 4 {
		s.scale(hub, web, 2)
		s.advance(time.Second)
	}
	s.await(hub, webPin, verdict("Ready"), "CountReverted: * keeps setting the count to 2 against ScalingPin web*")
	h.awaitCounts("web", "8")
}

func TestBaseOutlastsARollbackOfThePinnedRecord(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(3), s.scalingPin(9, time.Hour))
		s.await(hub, webPin, "{.status.base}", "3")
		s.kubectl(hub, "annotate", web, "tideway.io/replicas-")
		s.rest()
		s.kubectl(hub, "delete", webPin)
		s.awaitReady(hub, web, 3)
	})
}

func TestEditToTheCountOfTheNextPinIsNoRollback(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(7), s.scalingPin(4, time.Hour))
		s.await(hub, webPin, "{.status.base}", "7")
		start := s.killHub()
		s.scale(hub, web, 3)
		s.apply(hub, s.scalingPin(3, time.Hour))
		start()
		s.rest()
		s.kubectl(hub, "delete", webPin)
		s.check(hub, web, replicas, "3")
	})
}

func TestHighestOfSeveralPinsWins(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(1), s.scalingPin(4, time.Hour), pinOf("sale", targetDeployment("web"), 7, s.now().Add(time.Minute)))
	s.await(hub, webPin, verdict("Ready"), "OtherPinWins: ScalingPin sale has the workload at 7")
	s.await(hub, "scalingpins/sale", condition("Ready", "reason"), "Expired")
	s.check(hub, web, replicas, "4")
	s.kubectl(hub, "delete", webPin)
	s.check(hub, web, replicas, "1")
}

func TestPinThatCannotActSaysWhyAndMovesNothing(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), retaining(deployment(3)), federatedHPA("api", targetDeployment("api"), "maxReplicas: 6"), configMap("settings", "one"))
	s.awaitReady(hub, web, 3)
	later := s.now().Add(time.Hour)
	for name, c := range map[string]struct {
		target string
		until  time.Time
		want   string
	}{
		"typo":       {targetDeployment("wed"), later, "TargetNotFound: *Deployment test/wed does not exist*"},
		"no-count":   {"{apiVersion: v1, kind: ConfigMap, name: settings}", later, "InvalidTarget: *ConfigMap has no scale subresource*"},
		"autoscaler": {"{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, name: api}", later, "InvalidTarget: * is an autoscaler; pin its workload"},
		"retained":   {targetDeployment("web"), later, "InvalidTarget: * can only be pinned at 0*"},
		"past":       {targetDeployment("web"), s.now().Add(-time.Second), "Expired: it expired at *"},
	} {
		s.apply(hub, pinOf(name, c.target, 9, c.until))
		s.await(hub, "scalingpins/"+name, verdict("Ready"), c.want)
		s.rest()
		s.check(hub, web, replicas, "3")
		s.kubectl(hub, "delete", "scalingpins/"+name)
	}
}

func TestHoldAppliesToAPinnedCount(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(2), workload("Deployment", "db", 1), watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")), s.scalingPin(6, time.Hour))
	s.awaitReady(hub, web, 6)
	s.scale(hub, "deployments/db", 0)
	s.await(hub, webPin, verdict("Ready"), "InEffect: the count is to be 6 until *: Watchdog guard holds it at 0*")
	s.check(hub, web, replicas, "0")
	s.scale(hub, "deployments/db", 1)
	s.awaitReady(hub, web, 6)
	s.kubectl(hub, "delete", webPin)
	s.check(hub, web, replicas, "2")
}

func TestPinBoundsAStandaloneHPA(t *testing.T) {
	s := newScope(t, standalone)
	const hpa = "horizontalpodautoscalers/web"
	s.apply(hub, deployment(2), nativeHPA("web", targetDeployment("web"), "minReplicas: 2, maxReplicas: 5, "+byCPU), s.scalingPin(9, 10*time.Minute))
	s.await(hub, hpa, bounds, "9 9")
	s.awaitReady(hub, web, 9)
	s.restartHub()
	s.advance(10 * time.Minute)
	s.await(hub, hpa, bounds, "2 5")
	s.awaitReady(hub, web, 2)
}

func TestCopiedRecordPinsNoOtherWorkload(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(2), s.scalingPin(0, time.Hour))
	s.await(hub, webPin, "{.status.base}", "2")
	h := s.record(member1, "deployments")
	stored := s.get(hub, web, `{.metadata.annotations.tideway\.io/replicas}`)
	s.apply(hub, strings.Replace(workload("Deployment", "clone", 3), "}, spec: {", ", annotations: {tideway.io/replicas: '"+stored+"'}}, spec: {", 1))
	s.rest()
	h.awaitCounts("clone", "3")
}
