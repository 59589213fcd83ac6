package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var writeCounters = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(deployments|services|secrets|resourcebindings|propagationpolicies|cronfederatedhpas)".*verb="(POST|PUT|PATCH|APPLY)".*`)

// writes is every API server's own count of writes to the kinds that the next test uses.
func (s scope) writes() string {
	var lines []string
	for _, c := range append([]*cluster{hub}, members...) {
		lines = append(lines, writeCounters.FindAllString(s.kubectl(c, "get", "--raw", "/metrics"), -1)...)
	}
	return strings.Join(lines, "\n")
}

func TestStandbyTakesOverAndRewritesNothing(t *testing.T) {
	s := exclusiveScope(t)
	lease := shared.in(t, "tideway-system")
	s.apply(hub, policy("all", deployments+", {apiVersion: v1, kind: Service}, {apiVersion: v1, kind: Secret}", evenly), deployment(3),
		`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`, `{apiVersion: v1, kind: Secret, metadata: {name: web}}`,
		cron("hours", targetDeployment("web"), `{name: never, schedule: "0 0 1 1 * 2199", targetReplicas: 1}`))
	s.awaitRollout(web)
	s.await(hub, "resourcebindings", "{.items[*].status.conditions[*].status}", "True True True True True True")
	s.await(hub, "cronfederatedhpas/hours", condition("Ready", "observedGeneration"), "1")
	s.until("other tests' namespaces", "", func() (string, error) {
		return s.read(hub, "namespaces", `{.items[?(@.status.phase=="Terminating")].metadata.name}`)
	})

	leader := lease.get(hub, "leases/tideway-hub", "{.spec.holderIdentity}")
	standby := exec.Command(filepath.Join(binDir, "tideway"), "hub", "--kubeconfig", hub.kubeconfig(), "--metrics-bind-address", "0", "--health-probe-bind-address", "0",
		"--enforce-federated-quotas")
	if err := standby.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = standby.Process.Kill() })
	before := s.writes()
	restart := shared.outage(t, "tideway")
	s.untilTrue("that the standby has the lease", func() bool { return lease.get(hub, "leases/tideway-hub", "{.spec.holderIdentity}") != leader })

	// A namespace's whole life shows that the new leader works in every member, and outlasts its re-check.
	marker := shared.newScope(t)
	s.awaitEach("namespaces/"+marker.namespace, managed, "true", "true", "true")
	s.kubectl(hub, "delete", "namespace", marker.namespace)
	s.awaitEach("namespaces/"+marker.namespace, uid, absent, absent, absent)
	if after := s.writes(); after != before {
		t.Errorf("the new leader wrote something:\n%s", cmp.Diff(before, after))
	}

	// This leader has --enforce-federated-quotas.
	s.apply(hub, quota(""))
	s.await(hub, "federatedresourcequotas/team", "{.status.overallUsed.cpu}", "300m")
	s.scale(hub, web, 6)
	s.await(hub, webBinding, condition("Scheduled", "reason"), "QuotaExceeded")

	// A clean shutdown gives the lease up.
	if err := errors.Join(standby.Process.Signal(syscall.SIGTERM), standby.Wait()); err != nil {
		t.Errorf("shutting down: %v", err)
	}
	lease.check(hub, "leases/tideway-hub", "{.spec.holderIdentity}", "")
	restart()
}

func TestSandboxSurvivesAPowerCut(t *testing.T) {
	s := exclusiveScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.awaitRollout(web)
	copyID := s.get(member1, web, uid)

	before, err := shared.status()
	if err == nil {
		err = syscall.Kill(before.PID, syscall.SIGKILL)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t)(sandbox("up")) }) // so that a failure here is no other test's
	for _, part := range before.Parts {
		for _, pid := range part.PIDs {
			s.untilTrue("that "+part.Name+"'s process is gone", func() bool {
				// Where nothing reaps orphans, a dead one stays as a zombie.
				stat, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
		}
	}
	// The supervisor's children may be gone before it has let go of the folder.
	s.until("the status", "*Stopped*", func() (string, error) { return sandbox("status") })
	refused(t, "cannot shrink")(sandbox("up", "--members", "1"))

	if err := shared.up(); err != nil {
		t.Fatal(err)
	}
	s.scale(hub, web, 6)
	s.awaitRollout(web)
	s.check(member1, web, uid+replicas, copyID+"2")
}

func TestSimulatedNodesAndPods(t *testing.T) {
	s := parallelScope(t)
	s.awaitEach("namespaces/"+s.namespace, managed, "true")
	node := "nodes/" + s.namespace
	s.apply(member1, `{apiVersion: v1, kind: Node, metadata: {name: $NS, labels: {kubernetes.io/hostname: $NS}}, spec: {unschedulable: true}}`)
	t.Cleanup(func() { s.kubectl(member1, "delete", node) })
	s.await(member1, node, condition("Ready", "status"), "True")
	s.await(member1, "serviceaccounts/default", "{.metadata.name}", "default")
	s.apply(member1, `{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {nodeName: $NS, containers: [{name: app, image: app}]}}`)
	s.await(member1, "pods/app", condition("Ready", "status"), "True")
	contains(t, s.kubectl(member1, "get", "--raw", "/api/v1/namespaces/"+s.namespace+"/pods/app/proxy/"), "simulated pod "+s.namespace+"/app")

	s.kubectl(member1, "label", node, "sandbox.tideway.io/heartbeat=stopped")
	s.await(member1, node, condition("Ready", "status"), "Unknown")
	s.await(member1, "pods/app", condition("Ready", "status"), "False")
	s.kubectl(member1, "label", node, "sandbox.tideway.io/heartbeat-")
	s.await(member1, "pods/app", condition("Ready", "status"), "True")
}

func TestSandboxLeavesOthersFilesAlone(t *testing.T) {
	share(t)
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "data"), 0o700); err != nil {
		t.Fatal(err)
	}
	refused(t, "is no sandbox's")(tidectl("sandbox", "up", "--dir", dir))
	must(t)(tidectl("sandbox", "down", "--purge", "--dir", dir))
	if _, err := os.Stat(filepath.Join(dir, "data")); err != nil {
		t.Error(err)
	}
	refused(t, "it has hub, member1")(sandbox("stop", "member9"))
}
