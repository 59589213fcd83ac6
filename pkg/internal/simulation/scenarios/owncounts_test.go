package scenarios

import (
	"testing"
	"time"
)

func TestAMoveBetweenMembersThatKeepTheirCountsDoesNotWaitForOneAtZero(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(12)))
	s.awaitRollout(web)
	s.scale(member2, web, 0)
	s.await(hub, webBinding, replicas, "6")
	s.advance(time.Minute)

	s.apply(hub, policy("web", deployments, `placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted,
		weightPreference: {staticWeightList: [{targetCluster: {clusterNames: [member1]}, weight: 1}, {targetCluster: {clusterNames: [member2]}, weight: 2}]}}}`))
	s.advance(time.Minute)
	s.check(hub, webBinding, condition("FullyApplied", "status"), "True")
	s.scale(member1, web, 7)
	s.await(hub, web, replicas, "7")
	s.check(member2, web, replicas, "0")
}

func TestACopyThatIsMadeAgainDuringASleepWakesToItsMembersCount(t *testing.T) {
	sleep := scalingPlan("shop", targetDeployment("web"), window("night", opened, "sleep: true"))
	for name, remake := range map[string]func(scope){
		"it is deleted in the member": func(s scope) {
			s.apply(hub, sleep)
			s.await(member1, web, replicas, "0")
			s.rest()
			s.kubectl(member1, "delete", web)
		},
		"its member leaves and joins again": func(s scope) {
			s.unjoin(member1, "--remove-workloads")
			s.apply(hub, sleep)
			s.rest()
			s.join(member1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, withMembers(1))
			s.apply(hub, policy("web", deployments, "placement: {replicaScheduling: {replicaSchedulingType: Divided}}"), retaining(deployment(2)))
			s.awaitRollout(web)
			s.scale(member1, web, 4)
			s.await(hub, web, settledAt, "4 4")

			first := s.get(member1, web, uid)
			remake(s)
			s.advance(time.Minute)
			s.check(member1, web, replicas, "0")
			if s.get(member1, web, uid) == first {
				t.Fatal("the copy was not made again")
			}
			s.kubectl(hub, "delete", "scalingplans/shop")
			s.await(member1, web, settledAt, "4 4")
			s.await(hub, web, settledAt, "4 4")
		})
	}
}

func TestAMoveThatBeganUnderTheMembersOwnCountsStillWaitsOnceTheHubSetsThem(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(12)))
	s.awaitRollout(web)
	s.refuse(member3, web, "not today")
	s.apply(hub, policy("web", deployments, "placement: {replicaScheduling: {replicaSchedulingType: Divided}}"))
	s.await(hub, webBinding, shares, "member1=4,member2=4,member3=4")
	s.advance(time.Minute)

	s.kubectl(hub, "label", web, retainLabel+"-")
	s.advance(time.Minute)
	s.check(member1, web, settledAt+retained, "6 6")
	s.check(member2, web, settledAt+retained, "6 6")
}

func TestAZeroThatAMemberChoseUnseenOutlastsASleep(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), retaining(deployment(8)))
	s.awaitRollout(web)
	s.rest()
	end := s.outage(member2)
	s.scale(member2, web, 0)
	s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("night", opened, "sleep: true")))
	s.await(member1, web, replicas, "0")
	s.advance(10 * time.Second)
	end()
	s.advance(time.Minute)

	s.kubectl(hub, "delete", "scalingplans/shop")
	s.advance(time.Minute)
	s.check(member1, web, replicas, "4")
	s.check(member2, web, replicas, "0")
}
