package scenarios

import (
	"testing"
	"time"
)

func TestLeavingKeepsWorkloadsUnlessAsked(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), policy("all", configMaps, duplicated), deployment(6), configMap("settings", "a"))
	s.awaitRollout(web)
	s.await(member3, settings, managed, "true")
	copyID := s.get(member3, settings, uid)

	s.kubectl(hub, "create", "namespace", "left")
	s.await(member3, "namespaces/left", managed, "true")

	s.apply(hub, workload("Deployment", "db", 0), watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.await(member3, web, marks, "0 2 guard")

	s.unjoin(member3, "--cluster-kubeconfig")
	s.check(member3, web, marks, "2 2 ")
	s.kubectl(hub, "delete", guard)
	s.awaitEach(web, replicas, "3", "3", "2")

	// What was edited meanwhile is taken up in place, and what was deleted meanwhile stays.
	s.apply(hub, configMap("settings", "b"))
	s.kubectl(hub, "delete", "namespace", "left")
	s.join(member3)
	s.await(member3, settings, uid+"{.data.key}", copyID+"b")
	s.advance(time.Minute)
	s.check(member3, "namespaces/left", managed+"{.status.phase}", "Active")

	s.unjoin(member3, "--remove-workloads")
	s.check(member3, settings, uid, absent)
}
