package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

const (
	capiClusters    = "clusters.cluster.x-k8s.io"
	capiInitialised = "status: {initialization: {controlPlaneInitialized: true}}"
	memberNames     = "{.items[*].metadata.name}"
)

func capiCluster(name, labels, rest string) string {
	return fmt.Sprintf("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %s, labels: {%s}}, %s}", name, labels, rest)
}

func capiKubeconfig(name, content string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s-kubeconfig}, type: cluster.x-k8s.io/secret, data: {value: %s}}",
		name, base64.StdEncoding.EncodeToString([]byte(content)))
}

func kubeconfigText(s scope, c *cluster) string {
	s.Helper()
	text, err := os.ReadFile(c.kubeconfig())
	return must(s.T)(string(text), err)
}

// followsClusterAPI begins with member1 and member2 joined by hand, and has the hub follow a management cluster.
func followsClusterAPI(s scope, management *cluster, process *hubProcess) {
	one, two := s.in(s.T, "default"), s.in(s.T, "team")
	s.apply(management, looseCRD("cluster.x-k8s.io", "v1beta2", "Cluster", "clusters", "Namespaced"), "{apiVersion: v1, kind: Namespace, metadata: {name: team}}")
	s.awaitEstablished(management, capiClusters)
	must(s.T)(tidectl("unjoin", "member2", "--kubeconfig", hub.kubeconfig(), "--cluster-kubeconfig", s.members[1].kubeconfig()))

	witness := filepath.Join(s.TempDir(), "ran")
	plugin := strings.Split(kubeconfigText(s, s.members[1]), "users:")[0] +
		fmt.Sprintf("users: [{name: member2, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: touch, args: [%q]}}}]", witness)
	one.apply(management,
		capiCluster("edge", "env: test, old: x", "spec: {}"), capiKubeconfig("edge", kubeconfigText(s, s.members[1])),
		capiCluster("plugin", "", capiInitialised), capiKubeconfig("plugin", plugin),
		capiCluster("member1", "env: test", capiInitialised), capiKubeconfig("member1", kubeconfigText(s, s.members[0])))
	two.apply(management, capiCluster("edge", "", capiInitialised))
	process.restart("--cluster-api-kubeconfig", management.kubeconfig())
	one.awaitEvent(management, "JoinFailed: *runs a credential plugin*")
	one.awaitEvent(management, "JoinFailed: *already a member, named member1")
	if _, err := os.Stat(witness); err == nil {
		s.Error("the kubeconfig's plugin was run")
	}
	s.check(hub, "clusters", memberNames, "member1") // one edge is not initialised, and the other has no Secret

	one.patch(management, capiClusters+"/edge", `{"status":{"initialization":{"controlPlaneInitialized":true}}}`)
	s.await(hub, "clusters/edge", condition("Ready", "status")+" "+condition("TokenRenewed", "reason")+" {.metadata.labels}", `True Renewed {"env":"test","old":"x"}`)
	s.in(s.T, "karmada-cluster").check(s.members[1], "serviceaccounts/karmada-edge", "{.metadata.name}", "karmada-edge")
	two.apply(management, capiKubeconfig("edge", kubeconfigText(s, management)))
	s.await(hub, "clusters", memberNames, "edge edge-team member1")

	s.label(hub, "clusters/edge", "own=kept")
	one.label(management, capiClusters+"/edge", "env=prod", "old-")
	s.await(hub, "clusters/edge", "{.metadata.labels}", `{"env":"prod","own":"kept"}`)
	one.remove(management, capiClusters+"/member1", capiClusters+"/plugin")
	two.remove(management, capiClusters+"/edge")
	s.await(hub, "clusters", memberNames, "edge member1")
	s.in(s.T, "karmada-cluster").await(hub, "secrets/edge-team", uid, absent)

	// A server that is starting answers 404 for what it has yet to serve. That is no deletion.
	var asked atomic.Int32
	managementID := s.get(management, "namespaces/kube-system", uid)
	starting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/namespaces/kube-system" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kube-system","uid":%q}}`, managementID)
			return
		} else if strings.HasSuffix(r.URL.Path, "/clusters/edge") {
			asked.Add(1)
		}
		http.NotFound(w, r)
	}))
	defer starting.Close()
	path := filepath.Join(s.TempDir(), "kubeconfig")
	must(s.T)("", os.WriteFile(path, fmt.Appendf(nil, "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", starting.URL), 0o600))
	process.restart("--cluster-api-kubeconfig", path)
	s.untilTrue("that the hub has asked three times", func() bool { return asked.Load() >= 3 })
	s.check(hub, "clusters/edge", "{.metadata.deletionTimestamp}", "")

	process.stop()
	one.remove(management, capiClusters+"/edge")
	process.restart("--cluster-api-kubeconfig", management.kubeconfig())
	s.await(hub, "clusters", memberNames, "member1")
	s.check(hub, "clusters/member1", "{.metadata.deletionTimestamp}{.metadata.labels.env}", "")
}
