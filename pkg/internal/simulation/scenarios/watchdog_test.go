package scenarios

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

const (
	guard = "watchdogs/guard"
	// marks are a workload's count, its saved count, and the Watchdogs that hold it.
	marks = `{.spec.replicas} {.metadata.annotations.dependency-watchdog\.gardener\.cloud/replicas} {.metadata.annotations.tideway\.io/held-by}`

	reaper, mover = "deployments/reaper", "deployments/mover"
)

func watchdog(name, probe string, dependents ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: Watchdog, metadata: {name: %s}, spec: {initialDelay: 0s, probeInterval: 2s, %s, dependentResourceInfos: [%s]}}",
		name, probe, strings.Join(dependents, ", "))
}

func dependent(name, down, up string) string {
	return fmt.Sprintf("{ref: %s, scaleDown: {%s}, scaleUp: {%s}}", targetDeployment(name), down, up)
}

func probeSecret(kubeconfig string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: probe}, data: {kubeconfig: " + base64.StdEncoding.EncodeToString([]byte(kubeconfig)) + "}}"
}

// serveProbedCluster serves a cluster of two nodes on loopback, since a Watchdog makes its own connection from a kubeconfig.
// Only renew renews their leases.
func (s scope) serveProbedCluster() (kubeconfig string, renew func(at time.Time)) {
	probed := apiserver.New(apiserver.Options{Name: "probed", Clock: s.fleet.Machine})
	server := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: probed.Connect(fleet.ProcessName, nil).Config().Transport,
	})
	s.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	kubeconfig = fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {token: t}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]}`, server.URL, base64.StdEncoding.EncodeToString(authority))

	kubelet := probed.Writer("kubelet")
	return kubeconfig, func(at time.Time) {
		for _, name := range []string{"a", "b"} {
			_, err := kubelet.Apply(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
			s.must(err)
			_, err = kubelet.Apply(&coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: name},
				Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(at))},
			})
			s.must(err)
		}
	}
}

// checkNoHoldIsLeft fails if a workload still has an annotation that marks a hold.
func (s scope) checkNoHoldIsLeft(c *cluster, object string) {
	s.Helper()
	annotations := s.get(c, object, "{.metadata.annotations}")
	for _, key := range []string{"dependency-watchdog.gardener.cloud/meltdown-protection-active", "tideway.io/held-by"} {
		if strings.Contains(annotations, key) {
			s.Errorf("in %s, %s still has the annotation %s", c.name, object, key)
		}
	}
}

func TestExpiredLeasesStopDependentsInThatMemberAlone(t *testing.T) {
	s := newScope(t)
	h, elsewhere := s.record(member2, "deployments"), s.record(member1, "deployments")
	s.apply(hub, policy("all", deployments, inTwo), workload("Deployment", "reaper", 4), workload("Deployment", "mover", 2),
		watchdog("guard", "clusters: {}, kcmNodeMonitorGraceDuration: 12s, failureThreshold: 2", dependent("reaper", "level: 0", "level: 1"), dependent("mover", "level: 1", "level: 0")))
	s.patch(hub, mover, startup("2s"))
	s.awaitRollout(reaper)
	s.awaitRollout(mover)
	s.await(hub, guard, "{.status.clusters[*].state} {.status.clusters[1].probe}", "Watching Watching Watching 0 of 3 node leases have expired")

	resume := func() { s.kubectl(member2, "label", "nodes", "--all", "sandbox.tideway.io/heartbeat-") }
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
	s.check(member2, reaper, "{.metadata.annotations}", `*"dependency-watchdog.gardener.cloud/replicas":"3","propagation*`)
	s.checkNoHoldIsLeft(member2, reaper)
	elsewhere.awaitCounts("reaper", "2 3")
	elsewhere.awaitCounts("mover", "1")
	s.await(member2, "nodes", `{.items[*].status.conditions[?(@.type=="Ready")].status}{.items[*].spec.taints}`, "True True True")
}

func TestHoldBeatsRetentionAndEndsWithItsWatchdog(t *testing.T) {
	s := newScope(t)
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
	s.advance(time.Minute)
	s.check(hub, web, replicas, "7")
	s.check(member2, web, replicas, "2")

	s.kubectl(hub, "delete", guard)
	s.await(member1, web, marks, "5 5 ")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "7")

	// So does a copy that leaves the hub's care.
	s.apply(hub, watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.await(member1, web, marks, "0 5 guard")
	s.kubectl(hub, "delete", web, "--cascade=orphan")
	s.await(member1, web, marks+managed, "5 5 ")
}

func TestStandaloneWatchdogResumesAndRaisesOnlyWhatItLowered(t *testing.T) {
	s := newScope(t, standalone)
	h := s.record(hub, "deployments")
	kubeconfig, renew := s.serveProbedCluster()
	renew(s.now().Add(time.Hour))
	s.apply(hub, workload("Deployment", "reaper", 2), workload("Deployment", "mover", 3), workload("Deployment", "idle", 0), workload("Deployment", "spared", 1),
		watchdog("guard", "kubeConfigSecretName: probe, kcmNodeMonitorGraceDuration: 4s, readyTimeout: 2s", dependent("missing", "level: 0", "level: 9"),
			dependent("reaper", "level: 1", "level: 1"), dependent("mover", "level: 2, initialDelay: 20s", "level: 0"),
			dependent("idle", "level: 1", "level: 0"), dependent("spared", "level: 1", "level: 1")))
	s.await(hub, guard, verdict("Ready"), "ProbeFailed: spec.kubeConfigSecretName: there is no Secret probe*")
	s.apply(hub, probeSecret(kubeconfig))
	s.await(hub, guard, verdict("Ready"), "InvalidDependent: spec.dependentResourceInfos[0]: *missing: it does not exist*")
	s.patch(hub, mover, startup("never"))
	s.apply(hub, workload("Deployment", "zone", 2))
	s.kubectl(hub, "label", "deployments/zone", reaper, "rollout-group=g")
	s.kubectl(hub, "annotate", "deployments/zone", "grafana.com/rollout-downscale-leader=reaper")

	renew(s.now().Add(-time.Hour))
	s.await(hub, guard, condition("Holding", "message"), "stopping level 2 (2 of 2 node leases have expired): Deployment mover stops at *")
	began, err := time.Parse(time.RFC3339, s.get(hub, guard, "{.status.clusters[0].since}"))
	if err != nil {
		t.Fatal(err)
	}
	s.advance(5 * time.Second)
	s.restartHub()
	s.await(hub, mover, marks, "0 3 guard")
	h.awaitCounts("mover", "3 0")
	s.notBefore("the delayed level", began.Add(20*time.Second), h.reached("mover", 0))

	// Whatever is written during the hold is the count to come back to. One that opts out comes back at once.
	s.scale(hub, mover, 4)
	s.await(hub, mover, marks, "0 4 guard")
	s.apply(hub, cron("morning", targetDeployment("reaper"), `{name: up, schedule: "@every 1s", targetReplicas: 5}`))
	s.await(hub, reaper, marks, "0 5 guard")
	s.kubectl(hub, "annotate", "deployments/spared", "dependency-watchdog.gardener.cloud/ignore-scaling=True")
	s.await(hub, "deployments/spared", marks, "1 1 ")

	// A level that never turns ready keeps the next one waiting, also past its timeout.
	renew(s.now().Add(time.Hour))
	s.await(hub, guard, condition("Holding", "message"), "restoring level 0 *Deployment mover has no ready pod after readyTimeout*")
	s.advance(10 * time.Second)
	s.check(hub, reaper, replicas, "0")
	s.patch(hub, mover, startup("0s"))
	h.awaitCounts("reaper", "2 0 5")
	s.await(hub, guard, verdict("Holding"), "Watching: *")
	h.awaitCounts("idle", "0")
	h.awaitCounts("zone", "2 5") // a leader's hold is not its followers'

	// A rollback replaces every annotation.
	s.kubectl(hub, "set", "image", reaper, "app=app:2")
	s.settle()
	renew(s.now().Add(-time.Hour))
	s.await(hub, reaper, marks, "0 5 guard")
	s.rollBack(hub, reaper)
	s.await(hub, reaper, marks+" "+image, "0 5 guard app:1")
	s.check(hub, "deployments/zone", replicas, "5")
	s.kubectl(hub, "delete", guard)
	s.check(hub, reaper, marks, "5 5 ")
}

func TestWatchdogNamesItsMistakes(t *testing.T) {
	s := newScope(t)
	one := dependent("web", "", "")
	s.apply(hub, probeSecret("{users: [{name: u, user: {exec: {command: helper}}}]}"))
	s.apply(hub, policy("all", deployments, inMember1), deployment(1), workload("Deployment", "db", 1), workload("Deployment", "api", 1),
		watchdog("plugin", "kubeConfigSecretName: probe", one), watchdog("typo", "dependsOn: "+targetDeployment("dv"), one),
		watchdog("ping", "dependsOn: "+targetDeployment("db"), dependent("api", "", "")), watchdog("pong", "dependsOn: "+targetDeployment("api"), dependent("db", "", "")))
	s.await(hub, "watchdogs/plugin", verdict("Ready"), "ProbeFailed: *is refused: it runs a credential plugin*")
	s.await(hub, "watchdogs/typo", verdict("Ready"), "ProbeFailed: member1: spec.dependsOn: Deployment dv does not exist*")
	s.await(hub, "watchdogs/ping", verdict("Ready"), "InvalidSpec: spec.dependsOn: *break the cycle")
	s.scale(hub, web, 2)
	s.awaitReady(member1, web, 2)
}
