package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// passesWithin runs the fleet while some time passes, and counts a controller's passes by the names of their objects.
func (s scope) passesWithin(duration time.Duration, controller string) map[string]int {
	passes := map[string]int{}
	for end := s.now().Add(duration); ; {
		steps := s.fleet.Steps()
		if len(steps) == 0 && !s.tick(end) {
			return passes
		}
		for _, step := range steps {
			_, key, matches := strings.Cut(step.String(), ": "+controller+" handles ")
			if step.Run() && matches {
				passes[key[strings.LastIndex(key, "/")+1:]]++
			}
		}
	}
}

const cordoned = `{"spec": {"taints": [{"key": "test", "effect": "NoSchedule"}]}}`

func TestTheChangesOfManyMembersBringOnePassOverAWideWorkload(t *testing.T) {
	s := newScope(t, withMembers(52))
	s.apply(hub, policy("wide", targetDeployment("wide"), duplicated), workload("Deployment", "wide", 1))
	s.apply(hub, policy("narrow", targetDeployment("narrow"), inMember1), workload("Deployment", "narrow", 1))
	s.awaitRollout("deployments/wide")
	s.rest()
	for i := 1; i <= 10; i++ {
		s.patch(hub, fmt.Sprint("clusters/member", i), cordoned)
		if passes := s.passesWithin(0, "binding"); passes["wide"] > 0 || (passes["narrow"] > 0) != (i == 1) {
			t.Errorf("a change of member%d brought these passes at once: %v", i, passes)
		}
	}
	if passes := s.passesWithin(100*time.Millisecond, "binding"); passes["wide"] != 1 {
		t.Errorf("these passes followed: %v", passes)
	}

	s.scale(hub, "deployments/wide", 2)
	if passes := s.passesWithin(0, "binding"); passes["wide"] == 0 {
		t.Error("a scale has to wait too")
	}
}

func TestNewRoomInManyMembersBringsOnePassOverAWaitingWorkload(t *testing.T) {
	s := newScope(t, withMembers(52), pulling(member1, member2, member3))
	s.apply(hub, policy("web", deployments, "placement: {"+byCapacity+"}"), slotted("web", 4))
	s.await(hub, webBinding, condition("Scheduled", "reason"), "Unschedulable")
	s.advance(time.Second)
	for i := 1; i <= 3; i++ {
		s.kubectl(hub, "patch", fmt.Sprint("clusters/member", i), "--subresource=status", "--type=merge", "-p", `{"status": {"resourceSummary": {"allocatable": {"cpu": "99"}}}}`)
		if passes := s.passesWithin(0, "binding"); len(passes) > 0 {
			t.Errorf("the sums of member%d brought these passes at once: %v", i, passes)
		}
	}
	if passes := s.passesWithin(100*time.Millisecond, "binding"); passes["web"] != 1 {
		t.Errorf("these passes followed: %v", passes)
	}
}

func TestAChangeOfAClusterRevisitsOnlyTheQuotasThatNameIt(t *testing.T) {
	s := newScope(t, enforcingQuotas)
	s.apply(hub, roomyQuota("{clusterName: member2, hard: {cpu: 300m}}"), policy("web", deployments, inMember1), deployment(2))
	s.awaitRollout(web)
	s.rest()
	s.kubectl(hub, "label", "clusters/member2", "unread=yes")
	s.patch(hub, "clusters/member3", cordoned)
	if passes := s.passesWithin(2*time.Second, "quota"); len(passes) > 0 {
		t.Errorf("a label, and a cluster that it does not name, brought these passes: %v", passes)
	}
	s.patch(hub, "clusters/member2", cordoned)
	if passes := s.passesWithin(2*time.Second, "quota"); passes["team"] != 1 {
		t.Errorf("a cluster that it names brought these passes: %v", passes)
	}
}
