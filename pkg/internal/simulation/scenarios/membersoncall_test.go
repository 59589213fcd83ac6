package scenarios

import (
	"testing"
	"time"
)

const (
	membersHPA  = "horizontalpodautoscalers/web"
	loweredMark = `{.metadata.annotations.tideway\.io/lowered}`
)

// newAutoscaledScope has web under HPAs of 1 to 9. Their loads call for 5 in member1, and for 2 in member2, which pulls.
func newAutoscaledScope(t *testing.T, placement string) scope {
	s := newScope(t, withMembers(2), pulling(member2))
	s.apply(hub, policy("all", deployments+", "+hpas, placement), deployment(2), nativeHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly))
	s.awaitEach(web, retained, "true", "true")
	s.loadEach("500m", "200m")
	s.awaitEach(web, settledAt, "5 5", "2 2")
	s.rest()
	return s
}

func (s scope) loadEach(cpus ...string) {
	s.Helper()
	for i, cpu := range cpus {
		s.load(web, "--member", s.members[i].name, "--cpu", cpu)
	}
}

// checkEachLater compares a value in each member after a minute.
func (s scope) checkEachLater(object, path string, wants ...string) {
	s.Helper()
	s.advance(time.Minute)
	for i, want := range wants {
		s.check(s.members[i], object, path, want)
	}
}

func TestAPinIsDividedAmongTheMembersHPAs(t *testing.T) {
	s := newAutoscaledScope(t, inTwo)
	s.scale(member2, web, 0) // which switches its HPA off
	s.await(hub, web, replicas, "5")
	s.apply(hub, s.scalingPin(40, time.Hour))
	s.awaitEach(membersHPA, bounds, "20 20", "20 20")
	s.await(hub, web, settledAt, "40 40")
	s.await(hub, webPin, verdict("Ready"), "InEffect: the count is 40 until *")
	s.check(hub, membersHPA, bounds, "1 9")
	s.checkRestartsWriteNothing()

	start := s.killHub()
	s.advance(time.Hour)
	start()
	s.awaitEach(membersHPA, bounds+loweredMark, "1 9", "1 9")
	s.awaitEach(web, replicas, "5", "2")
	s.await(hub, web, replicas, "7")
}

func TestAPinBelowTheNumberOfMembersHoldsTheOthersAtZero(t *testing.T) {
	const byCapacity = "placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, weightPreference: {dynamicWeight: AvailableReplicas}}}"
	for name, placement := range map[string]string{"by weight": inTwo, "by capacity": byCapacity} {
		t.Run(name, func(t *testing.T) {
			s := newAutoscaledScope(t, placement)
			first, second := s.get(member1, web, uid), s.get(member2, web, uid)
			s.apply(hub, s.scalingPin(1, time.Hour))
			s.await(hub, web, settledAt, "1 1")
			s.await(hub, webPin, verdict("Ready"), "InEffect: the count is 1 until *")
			s.checkRestartsWriteNothing()
			if counts := s.get(member1, web, replicas) + s.get(member2, web, replicas); counts != "10" && counts != "01" {
				t.Errorf("the members' counts are %s", counts)
			}

			s.kubectl(hub, "delete", webPin)
			s.checkEachLater(web, uid+replicas, first+"5", second+"2")
			s.check(hub, web, replicas, "7")
		})
	}
}

func TestAPinOfDuplicatedMembersIsEachOnesCount(t *testing.T) {
	s := newAutoscaledScope(t, duplicated)
	s.apply(hub, s.scalingPin(3, time.Hour))
	s.checkEachLater(web, replicas, "3", "3")
	s.check(hub, webPin, verdict("Ready"), "InEffect: the count is 3 until *")
	s.apply(hub, s.scalingPin(0, time.Hour))
	s.checkEachLater(web, replicas, "0", "0")
	s.kubectl(hub, "delete", webPin)
	s.checkEachLater(web, replicas, "5", "2")
}

func TestAPinSaysWhichMemberHasNoAutoscaler(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(2)), nativeHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU), s.scalingPin(8, time.Hour))
	s.await(hub, webPin, verdict("Ready"), "InvalidTarget: * can only be pinned at 0, *")
	s.apply(hub, policy("autoscaler", hpas, inMember1))
	s.await(hub, webPin, verdict("Ready"), "InvalidTarget: the members have 5 of 8, because its autoscaler is not propagated to member2")
	s.apply(hub, policy("autoscaler", hpas, inTwo))
	s.await(hub, webPin, verdict("Ready"), "InEffect: the count is 8 until *")
}

func TestAPinnedAutoscalerIsPutBackHoweverTheHubLetsGo(t *testing.T) {
	for name, letGo := range map[string]func(scope){
		"the policy is deleted": func(s scope) { s.kubectl(hub, "delete", "propagationpolicies/all") },
		"the members leave": func(s scope) {
			s.unjoin(member1)
			s.unjoin(member2)
		},
		"they leave unheard": func(s scope) {
			for _, member := range s.members {
				end := s.outage(member)
				s.unjoin(member, "--force")
				end()
				s.must(s.fleet.Member(member.name).Restore())
			}
		},
		"the workload is preserved": func(s scope) {
			s.patch(hub, "propagationpolicies/all", `{"spec":{"preserveResourcesOnDeletion":true}}`)
			s.advance(time.Minute)
			s.kubectl(hub, "delete", web)
		},
	} {
		t.Run(name+" with HPAs", func(t *testing.T) {
			s := newAutoscaledScope(t, inTwo)
			s.apply(hub, s.scalingPin(40, time.Hour))
			s.checkEachLater(membersHPA, bounds, "20 20", "20 20")
			letGo(s)
			s.checkEachLater(membersHPA, bounds+loweredMark, "1 9", "1 9")
		})
		t.Run(name+" with KEDA", func(t *testing.T) {
			s := newKEDAScope(t)
			s.members = s.members[:2]
			s.apply(hub, s.scalingPin(40, time.Hour))
			s.checkEachLater(webScaledObject, kedaSettings, "* at=20", "* at=20")
			letGo(s)
			s.checkEachLater(webScaledObject, kedaSettings+loweredMark, ownIdling, ownIdling)
		})
	}
}

func TestAFreezeKeepsTheMembersHPAsFromShrinking(t *testing.T) {
	s := newAutoscaledScope(t, inTwo)
	s.apply(hub, freezeOf("ClusterScalingFreeze", "Decreases", s.now().Add(time.Hour)))
	end := s.now().Add(time.Hour)
	s.awaitEach(membersHPA, bounds, "5 9", "2 9")
	s.loadEach("100m", "600m")
	s.checkEachLater(membersHPA, bounds, "5 9", "6 9")
	s.check(hub, web, replicas, "11")
	s.loadEach("100m", "100m")
	s.checkRestartsWriteNothing()

	// A rule's ceiling waits, and a person's does not.
	s.apply(hub, cron("night", "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}", `{name: down, schedule: "30 12 * * *", targetMaxReplicas: 3}`))
	s.advance(end.Sub(s.now()) - 2*time.Minute)
	s.checkEachLater(web, replicas, "5", "6")
	s.advance(time.Minute + time.Second)
	s.check(hub, membersHPA, bounds, "1 3")
	s.check(member1, membersHPA, bounds+loweredMark, "1 3")
	s.checkEachLater(web, replicas, "1", "1")

	s.loadEach("300m", "300m")
	s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
	s.checkEachLater(membersHPA, bounds, "3 3", "3 3")
	s.patch(hub, membersHPA, `{"spec":{"maxReplicas":2}}`)
	s.checkEachLater(web, replicas, "2", "2")
}

func TestAFreezeOfAllChangesGoesByWhatASilentMemberHasWhenItIsBack(t *testing.T) {
	s := newAutoscaledScope(t, inTwo)
	end := s.outage(member1)
	s.advance(time.Minute)
	s.apply(hub, s.scalingFreeze("All", time.Hour))
	s.await(member2, membersHPA, bounds, "2 2")
	s.loadEach("800m", "900m")
	s.scale(member1, web, 8) // as its HPA would
	s.restartHub()
	s.advance(10 * time.Second)
	end()
	s.checkEachLater(membersHPA, bounds, "8 8", "2 2")
	s.kubectl(hub, "delete", incident)
	s.checkEachLater(web, replicas, "8", "9")
}

func TestAFailoverGoesOnUnderAFreezeOfAllChanges(t *testing.T) {
	s := newAutoscaledScope(t, inTwo)
	s.apply(hub, s.scalingFreeze("All", time.Hour))
	s.awaitEach(membersHPA, bounds, "5 5", "2 2")
	s.taint(member1, "NoExecute")
	s.await(member1, web, uid, absent)
	s.advance(time.Minute)
	s.check(member2, web, settledAt, "7 7")
}

func TestAPinThatExpiresUnderAFreezeKeepsTheMembersCounts(t *testing.T) {
	for name, c := range map[string]struct {
		stops  string
		pinned int
		want   string
	}{
		"above the maximum":        {"Decreases", 40, "20 20"},
		"where they may grow":      {"Decreases", 2, "5 9"},
		"where nothing may change": {"All", 2, "1 1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newAutoscaledScope(t, inTwo)
			s.apply(hub, s.scalingPin(c.pinned, 10*time.Minute), s.scalingFreeze(c.stops, time.Hour))
			s.advance(50 * time.Minute)
			s.check(member1, membersHPA, bounds, c.want)
			s.check(hub, webPin, verdict("Ready"), "Frozen: it expired at *")
			s.checkRestartsWriteNothing()
			s.advance(10 * time.Minute)
			s.checkEachLater(membersHPA, bounds, "1 9", "1 9")
			s.check(hub, webPin, condition("Ready", "reason"), "Expired")
		})
	}
}

func TestASpillWaitsForAFreezeOfAllChangesAndAReturnForAny(t *testing.T) {
	s := newScope(t)
	s.setSlots(member1, 1)
	s.setSlots(member2, 9)
	s.apply(hub, s.scalingFreeze("All", time.Hour), slotted("web", 6), policy("web", deployments,
		"placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {spillAfterSeconds: 2, returnAfterSeconds: 1}}"))
	s.advance(5 * time.Minute)
	s.check(hub, webBinding, shares, "member1=3,member2=3")
	s.check(hub, webBinding, verdict("Scheduled"), "*ScalingFreeze incident keeps unschedulable replicas from moving until *")

	s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
	s.await(hub, webBinding, shares, "member1=1,member2=5")
	s.setSlots(member1, 3)
	s.advance(55 * time.Minute)
	s.check(hub, webBinding, shares, "member1=1,member2=5")
	s.check(hub, webBinding, verdict("Scheduled"), "*member1: ScalingFreeze incident keeps its replicas from returning until *")
	s.advance(5 * time.Minute)
	s.awaitEach(web, settledAt, "3 3", "3 3")
}

func TestAFailoverGoesOnUnderAFreezeAndItsReturnWaitsForTheThaw(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(4), policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {returnAfterSeconds: 1}}"),
		freezeOf("ClusterScalingFreeze", "All", s.now().Add(time.Hour)))
	s.awaitRollout(web)
	untaint := s.taint(member1, "NoExecute")
	s.await(member1, web, uid, absent)
	untaint()
	s.advance(10 * time.Minute)
	s.check(hub, webBinding, shares, "member2=4")
	s.kubectl(hub, "delete", fleetsFreeze)
	s.awaitEach(web, settledAt, "2 2", "2 2")
}
