package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	hubLease = "leases/tideway-hub"
	holder   = "{.spec.holderIdentity}"
)

func TestAStandbyTakesOver(t *testing.T) {
	s := exclusiveScope(t)
	system := shared.in(t, "tideway-system")
	standby := s.startTideway("hub", "--kubeconfig", hub.kubeconfig(), "--enforce-federated-quotas")
	s.apply(hub, policy("web", deployments, evenly), deployment(3), quota(""))
	s.awaitRollout(web)

	restart := shared.stopTideway(t)
	s.await(hub, "federatedresourcequotas/team", "{.status.overallUsed.cpu}", "300m")
	s.scale(hub, web, 6)
	s.await(hub, webBinding, verdict("Scheduled")+" "+shares, "QuotaExceeded: the namespace would use 600m of cpu* member1=1,member2=1,member3=1")
	s.removeAndAwait(hub, "federatedresourcequotas/team")
	s.awaitEach(web, replicas+" {.metadata.generation}", "2 2", "2 2", "2 2")

	// A clean shutdown gives the lease up.
	if err := errors.Join(standby.Process.Signal(syscall.SIGTERM), standby.Wait()); err != nil {
		t.Errorf("shutting down: %v", err)
	}
	system.check(hub, hubLease, holder, "")
	restart()
}

func TestSandboxSurvivesAPowerCut(t *testing.T) {
	s := exclusiveScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.awaitRollout(web)
	copyID := s.get(member1, web, uid)

	refused(t, "it has hub, member1")(sandbox("stop", "member9"))

	system := shared.in(t, "tideway-system")
	killed := system.get(hub, hubLease, holder)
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
	s.reports("1", hub.path, "status", "cannot reach the API server")
	s.reports("1", hub.path, "doctor", "ok client certificate", "FAILED API server cannot reach")

	s.must(shared.up())
	// This spares the wait for the lease to run out. It fails if that has happened.
	release := fmt.Appendf(nil, `[{"op": "test", "path": "/spec/holderIdentity", "value": %q}, {"op": "replace", "path": "/spec/holderIdentity", "value": ""}]`, killed)
	_, _ = hub.typed.CoordinationV1().Leases(system.namespace).Patch(t.Context(), "tideway-hub", types.JSONPatchType, release, metav1.PatchOptions{})
	s.scale(hub, web, 6)
	s.awaitRollout(web)
	s.check(member1, web, uid+replicas, copyID+"2")
}

func TestSimulatedNodesAndPods(t *testing.T) {
	enter(t, inNamespaces) // it mostly waits, and so takes no turn
	s := shared.newScope(t)
	s.await(member3, "namespaces/"+s.namespace, managed, "true")
	node := "nodes/" + s.namespace
	s.apply(member3, `{apiVersion: v1, kind: Node, metadata: {name: $NS, labels: {kubernetes.io/hostname: $NS}}, spec: {unschedulable: true}}`)
	t.Cleanup(func() { s.remove(member3, "pods/app", node) })
	s.await(member3, node, condition("Ready", "status"), "True")
	s.await(member3, "serviceaccounts/default", "{.metadata.name}", "default")
	s.apply(member3, `{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {nodeName: $NS, containers: [{name: app, image: app}]}}`)
	s.await(member3, "pods/app", condition("Ready", "status"), "True")
	contains(t, s.kubectl(member3, "get", "--raw", "/api/v1/namespaces/"+s.namespace+"/pods/app/proxy/"), "simulated pod "+s.namespace+"/app")

	s.label(member3, node, "sandbox.tideway.io/heartbeat=stopped")
	s.await(member3, node, condition("Ready", "status"), "Unknown")
	s.await(member3, "pods/app", condition("Ready", "status"), "False")
	s.label(member3, node, "sandbox.tideway.io/heartbeat-")
	s.await(member3, "pods/app", condition("Ready", "status"), "True")
}
