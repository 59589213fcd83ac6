package e2e

import (
	"strings"
	"testing"
)

func TestChartRuns(t *testing.T) {
	ownLane(t)
	f := ownFleet(t, 1)
	t.Run("the agent", func(t *testing.T) {
		t.Parallel()
		chartRunsTheAgent(t, f)
	})
	t.Run("the operator", func(t *testing.T) {
		t.Parallel()
		s, host := f.in(t, "hubs"), f.members[0]
		s.installChart(host, "operator", "replicas=0").start()
		s.apply(host, "{apiVersion: operator.tideway.io/v1alpha1, kind: ControlPlane, metadata: {name: main}}")
		s.await(host, "controlplanes.operator.tideway.io/main", condition("Available", "message"), "etcd *")
		s.check(host, "statefulsets/main-etcd", replicas, "3")
	})
}

func chartRunsTheAgent(t *testing.T, f *fleet) {
	s, edge := f.newScope(t), f.members[0]
	must(t)(tidectl("unjoin", edge.name, "--kubeconfig", f.hub.kubeconfig()))

	// The agent comes first, and waits for its credentials.
	agent := f.in(t, "edge-system").installChart(edge, "agent", "replicas=1")
	contains(t, agent.notes, "--credentials-only --namespace edge-system")
	agent.deniable = []string{"secrets", "what it would take along cannot be listed"}
	agent.start()
	_, register, _ := strings.Cut(must(t)(tidectl("token", "create", "--kubeconfig", f.hub.kubeconfig(), "--print-register-command")), "tidectl ")
	must(t)(tidectl(append(strings.Fields(register), "--kubeconfig", edge.kubeconfig(), "--cluster-name", "edge", "--credentials-only", "--namespace", "edge-system")...))
	s.await(f.hub, "clusters/edge", condition("Ready", "status")+" {.status.nodeSummary.readyNum}", "True 3")

	s.apply(f.hub, policy("all", deployments+", "+statefulSets+", "+configMaps+", {apiVersion: v1, kind: Secret}", evenly),
		deployment(1), configMap("settings", "a"), "{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {key: a}}",
		federatedHPA("web", targetDeployment("web"), "maxReplicas: 3, "+byCPU), set("ledger", 2, "rollout-group: ledger", draining("1s")),
		watchdog("guard", "clusters: {}", dependent("web", "", "")))
	s.await(edge, settings, "{.data.key}", "a")
	s.await(f.hub, "resourcebindings/password-secret", condition("FullyApplied", "message"), "*refused the Secret with status 403*")
	s.check(edge, "secrets/password", uid, absent)

	s.awaitReady(f.hub, web, 1)
	s.load(web, "--cpu", "1", "--member", edge.name)
	s.awaitReady(f.hub, ledger, 2)
	s.scale(f.hub, ledger, 1)
	s.kubectl(f.hub, "delete", settings)
	s.await(edge, settings, uid, absent)
	s.await(edge, ledger, replicas, "1")
	s.await(edge, "events", calls, "*ledger-1 POST :7070/drain*")
	s.await(edge, web, replicas, "3")
	s.await(f.hub, guard, "{.status.clusters[*].probe}", "0 of 3 node leases have expired")

	s.kubectl(f.hub, "delete", "namespace", s.namespace, "--wait=false")
	s.await(f.hub, "resourcebindings/password-secret", uid, absent)
	s.await(edge, "namespaces/"+s.namespace, managed+"{.status.phase}", "Active") // the agent may not look for the member's own Secrets
	agent.await(edge, "deployments/tideway-agent", "{.status.readyReplicas}", "1")
	agent.await(edge, "poddisruptionbudgets/tideway-agent", "{.status.currentHealthy}", "1")
	agent.await(edge, "endpointslices.discovery.k8s.io", "{.items[*].ports[*].port}", "8080")
}
