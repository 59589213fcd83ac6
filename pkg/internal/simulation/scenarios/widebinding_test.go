package scenarios

import (
	"strings"
	"testing"
	"time"
)

// wideFleet has a few more members than a binding lists. By name, member99 is the last.
const wideFleet = 103

var lastMember = &cluster{"member99"}

func TestABindingOfManyClustersIsCutAndStillExplained(t *testing.T) {
	s := newScope(t, withMembers(wideFleet))
	s.apply(hub, policy("web", deployments, duplicated), deployment(1))
	s.awaitRollout(web)
	s.rest()
	s.check(hub, webBinding, "{.status.omitted.clusters} {.status.omitted.atShare} "+condition("StatusTruncated", "status"), "3 3 True")
	s.checkStatus("103 of 103 replicas ready, nothing stuck.", "member99 Ready", "1 1/1\n")

	writes := s.countWrites(hub)
	s.scale(hub, web, 2)
	s.awaitRollout(web)
	s.advance(5 * time.Second)
	if sent := writes(); len(sent) != 3 {
		t.Errorf("the hub got these writes, and not three: %q", sent)
	}
	s.rest()
	writes = s.countWrites(nil)
	s.restartHub()
	s.rest()
	if sent := writes(); len(sent) > 0 {
		t.Errorf("a restart brought these writes: %q", sent)
	}
	text, err := s.why(hub, web)
	s.must(err)
	s.checkReport("why", text, []string{"member99 2 2 2 applied"})
	if strings.Contains(text, "Waiting for") {
		t.Errorf("tidectl why waits for something:\n%s", text)
	}

	s.refuse(lastMember, web, "not here")
	s.scale(hub, web, 1)
	s.await(hub, webBinding, `{.status.aggregatedStatus[?(@.clusterName=="member99")].appliedMessage}`, "*not here*")
	s.checkStatus("STUCK", "member99: ", "not here")
}

func TestAJobOfManyClustersIsNotRunAgain(t *testing.T) {
	s := newScope(t, withMembers(wideFleet))
	s.apply(hub, policy("jobs", jobs, duplicated), migrationJob("5s", "completions: 1"))
	s.await(hub, migration, jobIsComplete, "True")
	s.rest()
	start := s.killHub()
	s.kubectl(lastMember, "delete", migration, "--wait=false")
	start()
	s.rest()
	s.check(lastMember, migration, uid, absent)
	s.check(hub, migrationRB, condition("FullyApplied", "status"), "True")
}
