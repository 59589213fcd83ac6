package scenarios

import (
	"fmt"
	"testing"
	"time"
)

func TestARiseOfWhatIsMirroredShrinksNothingDuringAFreeze(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, replicaTemplate(3), set("ledger", 3, "rollout-group: ledger", mirroring), s.scalingFreeze("Decreases", 10*time.Minute),
		pinOf("ledger", "{apiVersion: apps/v1, kind: StatefulSet, name: ledger}", 9, s.now().Add(2*time.Minute)),
		cron("size", toSize, s.ruleIn("up", 4*time.Minute, 4)))
	s.advance(5 * time.Minute)
	s.check(hub, ledger, replicas, "9")
	s.advance(10 * time.Minute)
	s.check(hub, ledger, replicas, "4")
}

func TestALowPinEndsDuringAFreezeThoughAClusterHasACeiling(t *testing.T) {
	for _, pinned := range []int{0, 2} {
		t.Run(fmt.Sprint(pinned), func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, policy("web", deployments, inTwo), deployment(10), s.scalingPin(pinned, 2*time.Minute),
				scalingPlan("shop", targetDeployment("web"), window("day", opened, "maxReplicas: 4, perCluster: {}")))
			s.rest()
			s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
			s.advance(3 * time.Minute)
			s.check(hub, web, "{.status.readyReplicas}", "8")
		})
	}
}

func TestAFreezeKeepsBackARuleOnAWorkloadWhoseMembersKeepTheirCounts(t *testing.T) {
	s := newScope(t, withMembers(2))
	s.apply(hub, policy("all", deployments+", "+hpas, evenly), deployment(2), nativeHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly))
	s.awaitEach(web, retained, "true", "true")
	s.rest()
	s.apply(hub, s.scalingFreeze("Decreases", 5*time.Minute), cron("hours", targetDeployment("web"), s.ruleIn("night", time.Minute, 1)+","+s.ruleIn("day", 12*time.Minute, 2)))
	s.advance(2 * time.Minute)
	s.checkEachLater(web, replicas, "1", "1")
	s.advance(5 * time.Minute)
	s.check(hub, web, replicas, "1")

	s.apply(hub, s.scalingFreeze("All", 10*time.Minute))
	s.advance(6 * time.Minute)
	s.check(hub, web, replicas, "1")
	s.advance(5 * time.Minute)
	s.checkEachLater(web, replicas, "1", "1")
}

func TestAnHPAGetsValidBoundsBackAfterOneOfThemWasEdited(t *testing.T) {
	for name, c := range map[string]struct {
		pinned      int
		edit, after string
	}{
		"a minimum above its own maximum": {50, `{"spec":{"minReplicas":20}}`, "20 20"},
		"a maximum below its own minimum": {2, `{"spec":{"maxReplicas":3}}`, "3 3"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, standalone)
			s.apply(hub, deployment(5), nativeHPA("web", targetDeployment("web"), "minReplicas: 5, maxReplicas: 9, "+byCPU), s.scalingPin(c.pinned, 5*time.Minute))
			s.rest()
			s.patch(hub, membersHPA, c.edit)
			s.advance(6 * time.Minute)
			s.check(hub, membersHPA, bounds, c.after)
		})
	}
}

func TestStandaloneModeFinishesWhatNoSourceNamesAfterARestart(t *testing.T) {
	t.Run("an autoscaler's zero", func(t *testing.T) {
		s := newScope(t, standalone)
		s.queue(0)
		s.apply(hub, deployment(2), fromZero(targetDeployment("web"), sharedQueue))
		s.awaitStopped()
		start := s.killHub()
		s.kubectl(hub, "delete", webAutoscaler)
		start()
		s.staysAt("1")
	})
	t.Run("a count of a custom kind that a freeze keeps", func(t *testing.T) {
		s := newScope(t, standalone)
		const size = "replicatemplates/size"
		s.apply(hub, replicaTemplate(6), s.scalingFreeze("Decreases", 10*time.Minute), cron("hours", toSize, s.ruleIn("down", time.Minute, 2)))
		s.advance(2 * time.Minute)
		s.kubectl(hub, "delete", webRules)
		s.restartHub()
		s.rest()
		s.check(hub, size, replicas, "6")
		s.advance(10 * time.Minute)
		s.check(hub, size, replicas, "2")
	})
}

func TestAWindowThatOpensAdvisesNoPin(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(20), scalingPlan("shop", targetDeployment("web"), window("early", s.between(2, 4), "maxReplicas: 5"), window("late", s.between(8, 10), "maxReplicas: 7")))
		s.advance(6 * time.Minute)
		s.scale(hub, web, 30)
		s.advance(3 * time.Minute)
		s.awaitEvent(hub, "WindowApplied: the count is 5 in place of 20: at most 5, by window early of ScalingPlan shop")
		s.awaitEvent(hub, "WindowApplied: the count is 7 in place of 30: at most 7, by window late of ScalingPlan shop")
	})
}

func TestAThawLeavesAnAutoscalerTheCountOfAnExpiredPin(t *testing.T) {
	for kind, autoscaler := range map[string]func(name, target, rest string) string{"FederatedHPA": federatedHPA, "HorizontalPodAutoscaler": nativeHPA} {
		t.Run(kind, func(t *testing.T) {
			s := newScope(t, standalone)
			s.apply(hub, deployment(2), autoscaler("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly))
			s.load(web, "--cpu", "200m")
			s.rest()
			s.apply(hub, s.scalingFreeze("Decreases", 10*time.Minute), s.scalingPin(8, 2*time.Minute))
			s.advance(time.Minute)
			h := s.record(hub, "deployments")
			s.load(web, "--cpu", "800m")
			s.advance(12 * time.Minute)
			h.awaitCounts("web", "8")
		})
	}
}

func TestAnAutoscalerSaysThatItIsOffWhileAFreezeKeepsItsWorkloadFromZero(t *testing.T) {
	onAHubAndStandalone(t, func(s scope) {
		s.apply(hub, deployment(0), federatedHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly),
			s.scalingFreeze("Decreases", 10*time.Minute), s.scalingPin(3, 2*time.Minute))
		s.load(web, "--cpu", "800m")
		s.advance(5 * time.Minute)
		s.check(hub, webAutoscaler, verdict("ScalingActive"), "ScalingDisabled: the workload's own count is zero, and it returns to that after ScalingFreeze incident; *")
		s.scale(hub, web, 4)
		s.advance(10 * time.Minute)
		s.check(hub, web, replicas, "8")
	})
}

func TestTheBaseOfAnExpiredPinOutlastsARollbackDuringAFreeze(t *testing.T) {
	for name, times := range map[string]string{"alone": closed, "against a ceiling": opened} {
		t.Run(name, func(t *testing.T) {
			onAHubAndStandalone(t, func(s scope) {
				s.apply(hub, deployment(3), s.scalingPin(9, 2*time.Minute), scalingPlan("shop", targetDeployment("web"), window("day", times, "maxReplicas: 5")))
				s.rest()
				h := s.record(hub, "deployments")
				end := s.now().Add(10 * time.Minute).Truncate(time.Second)
				s.apply(hub, s.scalingFreeze("Decreases", 10*time.Minute))
				s.advance(4 * time.Minute)
				s.kubectl(hub, "annotate", web, recordOfSize+"-")
				s.advance(10 * time.Minute)
				h.awaitCounts("web", "9 3")
				s.notBefore("the decrease", end, h.reached("web", 3))
				s.check(hub, webPin, "{.status.base}{.metadata.finalizers}", "")
			})
		})
	}
}
