package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	guard = "watchdogs/guard"
	// marks are a workload's count, its saved count, and the Watchdogs that hold it.
	marks = `{.spec.replicas} {.metadata.annotations.dependency-watchdog\.gardener\.cloud/replicas} {.metadata.annotations.tideway\.io/held-by}`

	reaper, mover = "deployments/reaper", "deployments/mover"
)

func watchdog(name, probe string, dependents ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: Watchdog, metadata: {name: %s}, spec: {initialDelay: 0s, probeInterval: 500ms, %s, dependentResourceInfos: [%s]}}",
		name, probe, strings.Join(dependents, ", "))
}

func dependent(name, down, up string) string {
	return fmt.Sprintf("{ref: %s, scaleDown: {%s}, scaleUp: {%s}}", targetDeployment(name), down, up)
}

func TestExpiredLeasesStopDependentsInThatMemberAlone(t *testing.T) {
	s := exclusiveScope(t)
	h, elsewhere := s.record(member2, "deployments"), s.record(member1, "deployments")
	s.apply(hub, policy("all", deployments, inTwo), workload("Deployment", "reaper", 4), workload("Deployment", "mover", 2),
		watchdog("guard", "clusters: {}, kcmNodeMonitorGraceDuration: 12s, failureThreshold: 8", dependent("reaper", "level: 0", "level: 1"), dependent("mover", "level: 1", "level: 0")))
	s.patch(hub, mover, startup("2s"))
	s.awaitRollout(reaper)
	s.awaitRollout(mover)
	s.await(hub, guard, "{.status.clusters[*].state} {.status.clusters[1].probe}", "Watching Watching Watching 0 of 3 node leases have expired")

	resume := func() { s.kubectl(member2, "label", "nodes", "--all", "sandbox.tideway.io/heartbeat-") }
	t.Cleanup(resume)
	s.kubectl(member2, "label", "nodes", "--all", "sandbox.tideway.io/heartbeat=stopped")
	s.await(member2, mover, marks, "0 1 guard")
	s.check(member2, reaper, marks, "0 2 guard")
	s.check(member2, reaper, "{.metadata.annotations}", `*"dependency-watchdog.gardener.cloud/meltdown-protection-active":""*`)
	h.awaitCounts("mover", "1 0")
	s.inOrder("the second level's stop", h.last("reaper", func(c change) bool { return c.ready == 0 }), h.reached("mover", 0))
	s.await(hub, guard, verdict("Holding"), "Stopped: stopped in member2 (* of 3 node leases have expired)")

	// A rule that fires meanwhile changes what will be restored.
	s.apply(hub, cron("morning", targetDeployment("reaper"), `{name: up, schedule: "@every 1s", targetReplicas: 6}`))
	s.await(member2, reaper, marks, "0 3 guard")
	s.awaitWhy(hub, reaper, "Watchdog guard holds it at 0 in member2*member2: Watchdog guard holds it at 0, and will restore 3")

	resume()
	h.awaitCounts("reaper", "2 0 3")
	h.awaitCounts("mover", "1 0 1")
	s.inOrder("the second level's start", h.last("mover", func(c change) bool { return c.ready > 0 }), h.reached("reaper", 3))
	s.await(hub, guard, verdict("Holding"), "Watching: *")
	s.check(member2, reaper, "{.metadata.annotations}", `*"dependency-watchdog.gardener.cloud/replicas":"3","deployment*`)
	elsewhere.awaitCounts("reaper", "2 3")
	elsewhere.awaitCounts("mover", "1")
	s.await(member2, "nodes", `{.items[*].status.conditions[?(@.type=="Ready")].status}{.items[*].spec.taints}`, "True True True")
}

func TestHoldBeatsRetentionAndEndsWithItsWatchdog(t *testing.T) {
	s := parallelScope(t)
	s.apply(hub, policy("all", deployments, inTwo), retaining(deployment(4)), workload("Deployment", "db", 2),
		watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.awaitRollout(web)
	s.await(hub, guard, "{.status.clusters[*].probe}", "Deployment db has a ready replica Deployment db has a ready replica")
	s.await(member1, web, marks, "2 * ")
	s.scale(member1, web, 5)
	s.await(hub, web, replicas, "7")

	s.apply(hub, policy("db", "{apiVersion: apps/v1, kind: Deployment, name: db}", "preemption: Always, priority: 1, placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.await(member1, web, marks, "0 5 guard")
	s.await(hub, webBinding, verdict("FullyApplied"), "Waiting: member1: Watchdog guard holds it at 0, and will restore 5")
	// Sync-back pauses, and the held share goes to nobody.
	s.check(hub, web, replicas, "7")
	s.check(member2, web, replicas, "2")

	s.kubectl(hub, "delete", guard)
	s.await(member1, web, marks, "5 5 ")
	s.check(hub, web, replicas, "7")

	// So does a copy that leaves the hub's care.
	s.apply(hub, watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.await(member1, web, marks, "0 5 guard")
	s.kubectl(hub, "delete", web, "--cascade=orphan")
	s.await(member1, web, marks+managed, "5 5 ")
}

func TestStandaloneWatchdogResumesAndRaisesOnlyWhatItLowered(t *testing.T) {
	s := parallelScope(t)
	c := member1
	kill := s.standalone(c)
	h := s.record(c, "deployments")

	// The hub stands in for the probed cluster: it has no nodes but these, and nobody else renews their leases.
	leases := shared.in(t, "kube-node-lease")
	renew := func(at time.Time) {
		for _, node := range []string{"a", "b"} {
			leases.apply(hub, fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s-%s}}", s.namespace, node), fmt.Sprintf(
				"{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s-%s}, spec: {renewTime: %q}}", s.namespace, node, at.UTC().Format(metav1.RFC3339Micro)))
		}
	}
	t.Cleanup(func() { s.kubectl(hub, "delete", "nodes", s.namespace+"-a", s.namespace+"-b") })
	renew(time.Now().Add(time.Hour))
	s.apply(c, workload("Deployment", "reaper", 2), workload("Deployment", "mover", 3), workload("Deployment", "idle", 0), workload("Deployment", "spared", 1),
		watchdog("guard", "kubeConfigSecretName: probe, kcmNodeMonitorGraceDuration: 4s, readyTimeout: 2s", dependent("missing", "level: 0", "level: 9"),
			dependent("reaper", "level: 1", "level: 1"), dependent("mover", "level: 2, initialDelay: 20s", "level: 0"),
			dependent("idle", "level: 1", "level: 0"), dependent("spared", "level: 1", "level: 1")))
	s.await(c, guard, verdict("Ready"), "ProbeFailed: spec.kubeConfigSecretName: there is no Secret probe*")
	s.kubectl(c, "create", "secret", "generic", "probe", "--from-file=kubeconfig="+hub.kubeconfig())
	s.await(c, guard, verdict("Ready"), "InvalidDependent: spec.dependentResourceInfos[0]: *missing: it does not exist*")
	s.patch(c, mover, startup("never"))
	s.apply(c, workload("Deployment", "zone", 2))
	s.kubectl(c, "label", "deployments/zone", reaper, "rollout-group=g")
	s.kubectl(c, "annotate", "deployments/zone", "grafana.com/rollout-downscale-leader=reaper")

	renew(time.Now().Add(-time.Hour))
	s.await(c, guard, condition("Holding", "message"), "stopping level 2 (2 of 2 node leases have expired): Deployment mover stops at *")
	began, err := time.Parse(time.RFC3339, s.get(c, guard, "{.status.clusters[0].since}"))
	if err != nil {
		t.Fatal(err)
	}
	kill()
	s.standalone(c)
	s.await(c, mover, marks, "0 3 guard")
	h.awaitCounts("mover", "3 0")
	s.notBefore("the delayed level", began.Add(20*time.Second), h.reached("mover", 0))

	// Whatever is written during the hold is the count to come back to. One that opts out comes back at once.
	s.scale(c, mover, 4)
	s.await(c, mover, marks, "0 4 guard")
	s.apply(c, cron("morning", targetDeployment("reaper"), `{name: up, schedule: "@every 1s", targetReplicas: 5}`))
	s.await(c, reaper, marks, "0 5 guard")
	s.kubectl(c, "annotate", "deployments/spared", "dependency-watchdog.gardener.cloud/ignore-scaling=True")
	s.await(c, "deployments/spared", marks, "1 1 ")

	// A level that never turns ready keeps the next one waiting, also past its timeout.
	renew(time.Now().Add(time.Hour))
	s.await(c, guard, condition("Holding", "message"), "restoring level 0 *Deployment mover has no ready pod after readyTimeout*")
	s.check(c, reaper, replicas, "0")
	s.patch(c, mover, startup("0s"))
	h.awaitCounts("reaper", "2 0 5")
	s.await(c, guard, verdict("Holding"), "Watching: *")
	h.awaitCounts("idle", "0")
	h.awaitCounts("zone", "2 5") // a leader's hold is not its followers'

	// A rollback replaces every annotation.
	s.kubectl(c, "set", "image", reaper, "app=app:2")
	s.await(c, reaper, `{.metadata.annotations.deployment\.kubernetes\.io/revision}`, "2")
	renew(time.Now().Add(-time.Hour))
	s.await(c, reaper, marks, "0 5 guard")
	s.kubectl(c, "rollout", "undo", reaper)
	s.await(c, reaper, marks+" "+image, "0 5 guard app:1")
	s.check(c, "deployments/zone", replicas, "5")
	s.kubectl(c, "delete", guard)
	s.check(c, reaper, marks, "5 5 ")
}

func TestWatchdogNamesItsMistakes(t *testing.T) {
	s := parallelScope(t)
	one := dependent("web", "", "")
	for want, manifest := range map[string]string{
		"set exactly one of":                  watchdog("bad", "clusters: {}, kubeConfigSecretName: probe", one),
		"nodeLeaseFailureFraction":            watchdog("bad", "clusters: {}, nodeLeaseFailureFraction: 60", one),
		"spec.kcmNodeMonitorGraceDuration":    watchdog("bad", "clusters: {}, kcmNodeMonitorGraceDuration: 0s", one),
		"must be a duration above zero":       watchdog("bad", "clusters: {}, probeTimeout: soon", one),
		"dependentResourceInfos[0].ref":       watchdog("bad", "clusters: {}", "{scaleDown: {}, scaleUp: {}}"),
		"dependentResourceInfos[0].scaleUp.i": watchdog("bad", "clusters: {}", dependent("web", "", "initialDelay: -1s")),
	} {
		s.awaitRefusal(hub, manifest, want)
	}

	s.kubectl(hub, "create", "secret", "generic", "probe", "--from-literal=kubeconfig={users: [{name: u, user: {exec: {command: helper}}}]}")
	s.apply(hub, policy("all", deployments, inMember1), deployment(1), workload("Deployment", "db", 1), workload("Deployment", "api", 1),
		watchdog("plugin", "kubeConfigSecretName: probe", one), watchdog("typo", "dependsOn: "+targetDeployment("dv"), one),
		watchdog("ping", "dependsOn: "+targetDeployment("db"), dependent("api", "", "")), watchdog("pong", "dependsOn: "+targetDeployment("api"), dependent("db", "", "")))
	s.await(hub, "watchdogs/plugin", verdict("Ready"), "ProbeFailed: *is refused: it runs a credential plugin*")
	s.await(hub, "watchdogs/typo", verdict("Ready"), "ProbeFailed: member1: spec.dependsOn: Deployment dv does not exist*")
	s.await(hub, "watchdogs/ping", verdict("Ready"), "InvalidSpec: spec.dependsOn: *break the cycle")
	s.scale(hub, web, 2)
	s.awaitReady(member1, web, 2)
}
