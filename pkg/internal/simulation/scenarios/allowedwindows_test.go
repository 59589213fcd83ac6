package scenarios

import (
	"testing"
	"time"
)

const toVault = "{apiVersion: apps/v1, kind: StatefulSet, name: vault}"

func TestClosingAClusterRaisesNoCopyThatAMaximumHasEmptied(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.apply(hub, policy("vault", statefulSets, inTwo), vaultWithClaims(8))
		s.awaitRollout(vault)
		s.apply(hub, scalingPlan("shop", toVault, window("night", opened, "maxReplicas: 1")))
		s.await(hub, vault, settledAt, "1 1")
		s.rest()
		lowered := []string{s.get(member1, vault, replicas), s.get(member2, vault, replicas)}

		s.allow("elsewhere")
		s.advance(time.Hour)
		s.check(member1, vault, replicas, lowered[0])
		s.check(member2, vault, replicas, lowered[1])

		s.kubectl(hub, "delete", shopPlan)
		s.awaitEach(vault, replicas, "4", "4")
	})
}

func TestACopyThatStaysIsRestoredUnderTheNextWindow(t *testing.T) {
	const perCluster = "perCluster: {}, "
	for name, c := range map[string]struct{ night, lowered, day, want string }{
		"whose maximum is above its count":     {"maxReplicas: 1", "1", "maxReplicas: 50", "3"},
		"whose maximum there is above it":      {perCluster + "maxReplicas: 1", "1", perCluster + "maxReplicas: 50", "3"},
		"that follows a sleep":                 {"sleep: true", "0", "maxReplicas: 2", "3"},
		"unless its maximum is too low":        {"maxReplicas: 1", "1", "maxReplicas: 2", "1"},
		"unless its maximum there is that low": {perCluster + "maxReplicas: 1", "1", perCluster + "maxReplicas: 2", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.apply(hub, policy("web", deployments, inMember1), deployment(3))
				s.awaitRollout(web)
				s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("night", opened, c.night)))
				s.await(member1, web, replicas, c.lowered)
				s.closeMember1()
				s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("day", opened, c.day)))
				s.advance(time.Hour)
				s.check(member1, web, replicas, c.want)
			})
		})
	}
}

func TestAnAutoscalerThatStaysGetsItsBoundsBackUnderAHigherMaximum(t *testing.T) {
	const autoscaler = "horizontalpodautoscalers/web"
	inBothModes(t, func(s scope) {
		s.apply(hub, policy("web", deployments+", "+hpas, inMember1), deployment(1), nativeHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU),
			scalingPlan("shop", targetDeployment("web"), window("night", opened, "maxReplicas: 2")))
		s.await(member1, autoscaler, bounds, "1 2")
		s.closeMember1()
		s.check(member1, autoscaler, bounds, "1 2")
		s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("day", opened, "maxReplicas: 50")))
		s.await(member1, autoscaler, bounds, "1 9")
	})
}

func TestAWatchdogHoldsAndReleasesACopyThatStays(t *testing.T) {
	const db = "deployments/db"
	inBothModes(t, func(s scope) {
		s.apply(hub, policy("all", statefulSets+", "+deployments, inMember1), vaultWithClaims(4), workload("Deployment", "db", 1),
			watchdog("guard", "dependsOn: "+targetDeployment("db"), "{ref: "+toVault+", scaleDown: {}, scaleUp: {}}"))
		s.awaitRollout(vault)
		s.closeMember1()
		s.scale(member1, db, 0)
		s.await(member1, vault, marks, "0 4 guard")
		s.scale(hub, vault, 9)
		s.scale(member1, db, 1)
		s.await(member1, vault, replicas, "4")
		s.advance(time.Hour)
		s.check(member1, vault, replicas, "4")
	})
}
