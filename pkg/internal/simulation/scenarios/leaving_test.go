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

func TestADependencyStaysWithAWorkloadThatAnUnjoinLeftRunning(t *testing.T) {
	for name, c := range map[string]struct{ placement, want string }{
		"not placed there again": {evenly, "true"},
		"placed there again":     {duplicated, absent},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			named := func(workload, rest string) string {
				return policy(workload, "{apiVersion: apps/v1, kind: Deployment, name: "+workload+"}", "propagateDeps: true, "+rest)
			}
			volume := "volumes: [{name: settings, configMap: {name: settings}}]"
			s.apply(hub, configMap("settings", "a"), named("web", c.placement), named("db", duplicated),
				withPod(deployment(6), volume), withPod(workload("Deployment", "db", 1), volume))
			s.rest()
			s.unjoin(member3)
			s.rest()
			s.join(member3)
			s.rest()

			s.apply(hub, named("web", inTwo), named("db", inTwo))
			s.rest()
			s.check(member3, "deployments/db", uid, absent)
			s.check(member3, web, managed, c.want)
			s.check(member3, settings, managed, c.want)
		})
	}
}
