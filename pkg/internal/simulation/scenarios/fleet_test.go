package scenarios

import (
	"testing"
	"time"
)

func TestADeploymentReachesPushAndPullMembersAndThenNothingIsWritten(t *testing.T) {
	s := newScope(t, pulling(member3))
	s.apply(hub, policy("web", deployments, weighted), deployment(6))
	s.awaitEach(web, settledAt, "3 3", "2 2", "1 1")
	s.awaitRollout(web)
	s.rest()

	writes := s.countWrites(nil)
	s.advance(time.Hour)
	s.restartHub()
	s.killAgent(member3)()
	s.advance(time.Hour)
	if sent := writes(); len(sent) > 0 {
		t.Errorf("an idle fleet got these writes: %q", sent)
	}
}

func TestAScaleCostsThreeWritesOnTheHub(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.rest()

	writes := s.countWrites(hub)
	s.scale(hub, web, 6)
	s.awaitRollout(web)
	s.advance(5 * time.Second)
	if sent := writes(); len(sent) != 3 {
		t.Errorf("the hub got these writes, and not three: %q", sent)
	}
}

func TestARuleFiresInStandaloneMode(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(1), cron("open", targetDeployment("web"), `{name: up, schedule: "0 13 * * *", targetReplicas: 4}`))
	s.advance(time.Hour - time.Second)
	s.check(hub, web, replicas, "1")
	s.advance(time.Second)
	s.check(hub, web, settledAt, "4 4")
}
