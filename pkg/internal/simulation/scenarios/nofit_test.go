package scenarios

import (
	"testing"
	"time"
)

const (
	wholeInTwo     = "placement: {clusterAffinity: {clusterNames: [member1, member2]}}"
	nowhereDivided = "placement: {clusterAffinity: {clusterNames: [none]}, replicaScheduling: {replicaSchedulingType: Divided}}"
	nowhereWhole   = "placement: {clusterAffinity: {clusterNames: [none]}}"
	countAndMark   = `{.spec.replicas} {.metadata.annotations.tideway\.io/lowered}`
)

// sleepWithoutAFit places 8 replicas, puts them to sleep, and then writes a placement that nothing fits.
func (s scope) sleepWithoutAFit(first, unfit string) {
	s.apply(hub, policy("web", deployments, first), deployment(8))
	s.awaitRollout(web)
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("night", opened, "sleep: true")))
	s.awaitEach(web, replicas, "0", "0")
	s.apply(hub, policy("web", deployments, unfit))
	s.await(hub, webBinding, condition("Scheduled", "reason"), "NoClusterFit")
}

func TestACopyThatNothingFitsIsNotRestoredAboveANewBase(t *testing.T) {
	for name, c := range map[string]struct{ first, unfit, want string }{
		"divided":    {inTwo, nowhereDivided, "3"},
		"duplicated": {wholeInTwo, nowhereWhole, "6"},
	} {
		for end, args := range map[string][]string{
			"the window ends":          {"delete", shopPlan},
			"the template is orphaned": {"delete", web, "--cascade=orphan"},
		} {
			t.Run(name+", and "+end, func(t *testing.T) {
				inBothModes(t, func(s scope) {
					s.sleepWithoutAFit(c.first, c.unfit)
					s.scale(hub, web, 6)
					s.advance(time.Minute)

					s.kubectl(hub, args...)
					s.advance(time.Minute)
					s.check(member1, web, countAndMark, c.want+" ")
					s.check(member2, web, countAndMark, c.want+" ")
				})
			})
		}
	}
}

func TestDuplicatedCopiesWakeWholeUnderADivisionThatNothingFits(t *testing.T) {
	s := newScope(t)
	s.sleepWithoutAFit(wholeInTwo, nowhereDivided)
	s.kubectl(hub, "delete", shopPlan)
	s.awaitEach(web, countAndMark, "8 ", "8 ")
}

func TestAPlacementThatWaitsForAFitOutlastsTheNextEditOfItsLazyPolicy(t *testing.T) {
	s := newScope(t)
	lazy := func(placement string) string {
		return policy("web", deployments, "activationPreference: Lazy, "+placement)
	}
	s.apply(hub, lazy(inMember2), deployment(2))
	s.awaitRollout(web)
	untaint := s.taint(member1, "NoSchedule")
	s.apply(hub, lazy(inMember1))
	s.rest()
	s.scale(hub, web, 3)
	s.await(hub, webBinding, condition("Scheduled", "reason"), "NoClusterFit")

	s.apply(hub, lazy(inMember2))
	s.rest()
	untaint()
	s.awaitReady(member1, web, 3)
	s.await(member2, web, replicas, absent)
}

func TestAClusterThatIsAddedDuringASleepGetsItsShareOnlyUnderAPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		deleted string
		want    []string
	}{
		"the window ends":    {shopPlan, []string{"4 ", "4 "}},
		"the policy is lost": {"propagationpolicies/web", []string{"8 ", "0 "}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1]}, replicaScheduling: {replicaSchedulingType: Divided}}"), deployment(8))
			s.awaitRollout(web)
			s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("night", opened, "sleep: true")))
			s.await(member1, web, replicas, "0")
			s.rest()
			s.apply(hub, policy("web", deployments, inTwo))
			s.await(member2, web, replicas, "0")
			s.rest()
			s.kubectl(hub, "delete", c.deleted)
			s.awaitEach(web, countAndMark, c.want...)
		})
	}
}
