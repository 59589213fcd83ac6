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

// withSettings is a Deployment that mounts the ConfigMap, and a policy of its own that propagates both.
func withSettings(name, placement string) []string {
	return []string{
		policy(name, "{apiVersion: apps/v1, kind: Deployment, name: "+name+"}", "propagateDeps: true, "+placement),
		withPod(workload("Deployment", name, 6), "volumes: [{name: settings, configMap: {name: settings}}]"),
	}
}

func TestADependencyStaysWithAWorkloadThatAnUnjoinLeftRunning(t *testing.T) {
	for name, c := range map[string]struct {
		placement string
		deleted   bool
		want      string
	}{
		"not placed there again":       {placement: evenly, want: "true"},
		"deleted on the hub meanwhile": {placement: duplicated, deleted: true, want: "true"},
		"placed there again":           {placement: duplicated, want: absent},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, append(withSettings("web", c.placement), configMap("settings", "a"))...)
			s.rest()
			s.unjoin(member3)
			if c.deleted {
				s.kubectl(hub, "delete", web)
			}
			s.rest()
			s.join(member3)
			s.apply(hub, withSettings("db", duplicated)...)
			s.rest()

			s.apply(hub, withSettings("db", inTwo)...)
			if !c.deleted {
				s.apply(hub, withSettings("web", inTwo)...)
			}
			s.rest()
			s.check(member3, "deployments/db", uid, absent)
			s.check(member3, web, managed, c.want)
			s.check(member3, settings, managed, c.want)
		})
	}
}
