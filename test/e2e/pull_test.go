package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
)

const (
	pulledCluster = "clusters/member2"
	pulledPath    = "/apis/cluster.karmada.io/v1alpha1/" + pulledCluster
	// pulledUser is the one user whom the agent may impersonate.
	pulledUser = "edge-user"
)

// pullMember is member2, with an agent that is a local process.
type pullMember struct {
	// address, token and hash are from the command that tidectl token create prints.
	address, token, hash string
	// system is the agent's namespace, for as long as the whole test lasts.
	system scope
	agent  tideway
}

func TestPullMode(t *testing.T) {
	s := memberScope(t, member2)
	must(t)(unjoin("member2"))
	printed := strings.Fields(must(t)(tidectl("token", "create", "--kubeconfig", hub.kubeconfig(), "--print-register-command")))
	p := &pullMember{address: printed[2], token: printed[4], hash: printed[6], system: shared.in(t, "tideway-system")}
	if t.Run("bad input", p.refusesBadInput) && t.Run("register", p.registers) && t.Run("at work", p.works) {
		t.Run("unregister", p.unregisters)
	}
	must(t)(join("member2", member2.kubeconfig()))
	s.awaitMember("member2")
}

// register takes flags that replace the usual ones.
func (p *pullMember) register(flags ...string) (string, error) {
	return tidectl(slices.Concat([]string{
		"register", p.address, "--token", p.token, "--discovery-token-ca-cert-hash", p.hash, "--kubeconfig", member2.kubeconfig(), "--cluster-name", "member2",
	}, flags)...)
}

func agentToken(s scope) string {
	s.Helper()
	return s.in(s.T, "tideway-system").decoded(member2, "tideway-agent", "token")
}

func (p *pullMember) refusesBadInput(t *testing.T) {
	system, hubFlag := shared.in(t, "tideway-system"), "--kubeconfig="+hub.kubeconfig()
	expired := must(t)(tidectl("token", "create", hubFlag, "--ttl=1ns"))
	deleted := must(t)(tidectl("token", "create", hubFlag, "--ttl=0", "--description=for \x1b[31medge"))
	listed := must(t)(tidectl("token", "list", hubFlag))
	if !matches(listed, "*"+deleted[:6]+"*forever*for  [31medge*") || strings.Contains(listed, deleted[7:]) {
		t.Errorf("the tokens are listed as:\n%s", listed)
	}
	must(t)(tidectl("token", "delete", deleted, hubFlag))
	refused(t, "has no token "+deleted[:6])(tidectl("token", "delete", deleted[:6], hubFlag))
	refused(t, "leads to no hub")(tidectl("token", "create", "--kubeconfig", member2.kubeconfig()))

	refused(t, "it has expired, was deleted")(p.register("--token", expired))
	refused(t, "it has expired, was deleted")(p.register("--token", deleted))
	refused(t, "--token must have the form")(p.register("--token", "secret"))
	refused(t, "is no cluster name")(p.register("--cluster-name", "Edge.1"))
	unpinned := []string{"register", p.address, "--token", p.token, "--kubeconfig", member2.kubeconfig(), "--cluster-name", "member2"}
	refused(t, "pin the hub with")(tidectl(unpinned...))
	refused(t, "does not match --discovery-token-ca-cert-hash")(tidectl(append(unpinned, "--discovery-token-ca-cert-hash", "sha256:"+strings.Repeat("0", 64))...))
	system.check(member2, "secrets/tideway-agent", uid, absent)

	refused(t, "the name member1 belongs to another cluster")(p.register("--cluster-name", "member1"))
	refused(t, "already a member, named member1")(p.register("--kubeconfig", member1.kubeconfig()))
	refused(t, "already joined as the push member member1")(p.register("--kubeconfig", member1.kubeconfig(), "--cluster-name", "member1"))
	refused(t, "is a push member")(tidectl("unregister", "member1", hubFlag))
	system.check(hub, "clusters/member1", "{.spec.syncMode}", "Push")
	system.check(hub, pulledCluster, uid, absent)
}

func (p *pullMember) registers(t *testing.T) {
	s := shared.in(t, "tideway-system")
	s.label(member2, "namespaces/"+s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	// The sandbox's pods run nothing, so the deployed agent stays silent.
	s.until("the failure of register", "*not Ready yet: no agent has reported*", func() (string, error) {
		_, err := p.register("--cluster-region", "north", "--wait", "500ms")
		return fmt.Sprint(err), nil
	})
	s.check(hub, pulledCluster, "{.spec.syncMode} {.spec.region} "+condition("Ready", "reason"), "Pull north ClusterStatusNeverUpdated")
	s.await(member2, "deployments/tideway-agent", settledAt, "1 1")

	// Another holder of the token has another key, even if it knows the cluster's ID.
	output, err := p.register("--namespace", "second", "--credentials-only")
	refused(t, "a token alone cannot take it over")(output, err)
	s.in(t, "second").check(member2, "secrets/tideway-agent", "{.data.token}", "")
	// Its administrator can accept that key, which revokes the other.
	account := func() string { return s.in(t, "karmada-cluster").get(hub, "serviceaccounts/agent-member2", uid) }
	first, key := account(), s.get(hub, pulledCluster, `{.metadata.annotations.tideway\.io/agent-key}`)
	s.annotate(hub, pulledCluster, regexp.MustCompile(`tideway\.io/agent-key=\w+`).FindString(output))
	must(t)(p.register("--namespace", "second", "--credentials-only"))
	if account() == first {
		t.Error("the first agent's account is still there")
	}
	s.annotate(hub, pulledCluster, "tideway.io/agent-key="+key)
	must(t)(p.register("--cluster-region", "south", "--wait", "0"))

	// The token is due for renewal when the agent starts.
	issued := agentToken(s)
	s.patch(member2, "secrets/tideway-agent", fmt.Sprintf(`{"stringData":{"issued":%q}}`, time.Now().Add(-48*time.Hour).UTC().Format(time.RFC3339)))
	p.startAgent(s)
	s.await(hub, pulledCluster, condition("Ready", "status")+" {.spec.region} {.status.nodeSummary.readyNum} {.spec.taints}", "True north 3 ")
	s.untilTrue("that the token is renewed", func() bool { return agentToken(s) != issued })
	contains(t, s.kubectl(s.withToken(hub, agentToken(s)), "auth", "whoami"), "system:serviceaccount:karmada-cluster:agent-member2")
	if strings.Contains(p.agent.log(), issued) {
		t.Error("the agent's log has its token")
	}
}

// startAgent runs the deployed container's command, with the rights that docs/pull.md lists for three kinds.
func (p *pullMember) startAgent(s scope) {
	s.apply(member2, role("ClusterRole", "tideway-agent:$NS", `
		{apiGroups: ["", apps], resources: [namespaces, configmaps, deployments, statefulsets], verbs: [get, list, watch, create, patch, delete]},
		{apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [get]},
		{apiGroups: [metrics.k8s.io], resources: ["*"], verbs: [get, list]},
		{apiGroups: [""], resources: [pods], verbs: [get]}, {apiGroups: [""], resources: [pods/proxy], verbs: [create, delete]},
		{apiGroups: [""], resources: [events], verbs: [list]},
		{apiGroups: [""], resources: [users], resourceNames: [`+pulledUser+`], verbs: [impersonate]},
		{apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}, {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}`),
		role("Role", "agent", `{apiGroups: [""], resources: [secrets], resourceNames: [tideway-agent], verbs: [get, update]}`),
		roleBinding("RoleBinding", "Role", "agent", "{kind: ServiceAccount, namespace: $NS, name: tideway-agent}"))
	account := p.system.withToken(member2, s.tokenOf(member2, "tideway-agent"))
	s.await(account, "secrets/tideway-agent", "{.kind}", "Secret")
	command := strings.Fields(s.get(member2, "deployments/tideway-agent", "{.spec.template.spec.containers[0].command[*]}"))
	p.agent = p.system.startTideway(append(command[1:], "--kubeconfig", account.kubeconfig(), unelected)...)
}

func (p *pullMember) works(t *testing.T) {
	space := shared.in(t, "karmada-es-member2")
	awaitTunnels(space, "1")
	calls := hub.dynamic.Resource(agentv1alpha1.GroupVersion.WithResource("calls")).Namespace(space.namespace)
	before, err := calls.List(t.Context(), metav1.ListOptions{})
	space.must(err)
	changes, err := calls.Watch(t.Context(), metav1.ListOptions{ResourceVersion: before.GetResourceVersion()})
	space.must(err)
	defer changes.Stop()

	t.Run("through the tunnel", p.worksThroughTheTunnel)

	// The agent still answers a Call, and this is the first that has been written.
	space.apply(hub, `{apiVersion: agent.tideway.io/v1alpha1, kind: Call, metadata: {name: by-hand}, spec: {method: GET, path: /version}}`)
	space.await(hub, "calls/by-hand", "{.status.code}", "200")
	first := <-changes.ResultChan()
	if call, isCall := first.Object.(metav1.Object); !isCall || call.GetName() != "by-hand" {
		t.Errorf("the hub has written a Call, or the watch has failed: %v", first)
	}
	space.remove(hub, "calls/by-hand")
}

func awaitTunnels(s scope, want string) {
	s.Helper()
	scrape := s.scraper()
	s.until("the number of tunnels", want, func() (string, error) { return valueOf(scrape(), "tideway_tunnels"), nil })
}

func (p *pullMember) worksThroughTheTunnel(t *testing.T) {
	for name, part := range (parts{
		"propagates":             agentPropagates,
		"relays a drain":         func(s scope) { drainsAPod(s, member2) },
		"passes a user on":       agentPassesAUserOn,
		"reports a refused kind": agentReportsARefusedKind,
		"relays a cause":         func(s scope) { exceedQuota(s, member2) },
		"stages a rollout":       agentIsTheCanary,
		"spares a namespace":     agentSparesANamespace,
		"is confined":            p.isConfined,
	}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			part(shared.newScope(t))
		})
	}
}

// agentPropagates also has the hub read metrics and node leases through the agent.
func agentPropagates(s scope) {
	s.apply(hub, policy("web", deployments, onlyIn(member2)), deployment(1), federatedHPA("web", targetDeployment("web"), "maxReplicas: 3, "+byCPU+", "+promptly),
		watchdog("guard", "clusters: {clusterNames: [member2]}", dependent("web", "")))
	s.load(web, "--member", "member2", "--cpu", "300m")
	s.await(hub, web, settledAt, "3 3")
	s.check(member2, web, replicas, "3")
	s.await(hub, guard, "{.status.clusters[*].probe}", "0 of 3 node leases have expired")
	s.removeAndAwait(hub, web)
	s.await(member2, web, uid, absent)
	s.await(hub, webBinding, uid, absent)
}

// agentIsTheCanary also needs the push members as they are. Each test that disturbs one has only that one's turn.
func agentIsTheCanary(s scope) {
	memberTurns[member1].take(s.T)
	memberTurns[member3].take(s.T)
	aBadImageIsRolledBack(s, member2)
}

func agentPassesAUserOn(s scope) {
	s.apply(hub, policy("web", deployments, onlyIn(member2)), deployment(1))
	s.awaitRollout(web)
	s.applyGlobal(hub, role("ClusterRole", "$NS", `{apiGroups: [cluster.karmada.io], resources: [clusters/proxy], resourceNames: [member2], verbs: ["*"]}`),
		roleBinding("ClusterRoleBinding", "ClusterRole", "$NS", userNamed(pulledUser)+", "+userNamed("unlisted")))
	s.apply(member2, role("Role", "pods", `{apiGroups: [""], resources: [pods, pods/log, pods/exec], verbs: [get, list, create]}`),
		roleBinding("RoleBinding", "Role", "pods", userNamed(pulledUser)))
	proxied := func(user, input string, args ...string) (string, error) {
		return s.try(hub, input, append([]string{"--server", hub.config.Host + pulledPath + "/proxy", "--as", user, "--as-group", "staff"}, args...)...)
	}
	pod := s.get(member2, "pods", "{.items[0].metadata.name}")

	s.until("the pod's log", "*simulated container app*", func() (string, error) { return proxied(pulledUser, "", "logs", pod) })
	contains(s.T, must(s.T)(proxied(pulledUser, "echo one\n", "exec", pod, "-i", "--", "sh")), "one")
	// The agent may list these, and the user may not.
	output, err := proxied(pulledUser, "", "get", "deployments")
	refused(s.T, `User "`+pulledUser+`" cannot list`)(output, err)
	refused(s.T, "agent.impersonate.groups")(output, err)
	refused(s.T, `add "unlisted" to agent.impersonate.users`)(proxied("unlisted", "", "get", "pods"))
	refused(s.T, "only its agent")(s.try(hub, "", "get", "--raw", pulledPath+"/attach"))
}

func agentReportsARefusedKind(s scope) {
	const binding = "resourcebindings/web-service"
	s.apply(hub, policy("all", "{apiVersion: v1, kind: Service}", onlyIn(member2)), `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`)
	s.await(hub, binding, condition("FullyApplied", "message"), "member2: *services is forbidden*")
	s.check(hub, pulledCluster, condition("Ready", "status"), "True")
	s.remove(hub, "services/web")
	s.await(hub, binding, uid, absent)
}

// agentSparesANamespace shows an agent that may not list every kind, and so cannot tell what it would delete.
func agentSparesANamespace(s scope) {
	s.await(member2, "namespaces/"+s.namespace, managed, "true")
	s.remove(hub, "namespaces/"+s.namespace)
	s.await(member2, "namespaces/"+s.namespace, managed+"{.status.phase}", "Active")
}

func (p *pullMember) isConfined(s scope) {
	const (
		clusters      = "/apis/cluster.karmada.io/v1alpha1/clusters"
		byName        = "/apis/cluster.karmada.io/tideway/clusters?fieldSelector=metadata.name="
		leases        = "/apis/coordination.k8s.io/v1/namespaces/karmada-cluster/leases"
		ownWorks      = "/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member2/works"
		agentAPI      = "/apis/agent.tideway.io/v1alpha1/namespaces/"
		registrations = agentAPI + "karmada-cluster/registrations"
	)
	expect := func(who *cluster, want int, requests ...string) {
		s.Helper()
		for _, request := range requests {
			method, path, _ := strings.Cut(request, " ")
			if got := who.request(method, path, "{}"); got != want {
				s.Errorf("%s has status %d, want %d", request, got, want)
			}
		}
	}
	agent := s.withToken(hub, agentToken(s))
	expect(agent, http.StatusOK, "GET "+ownWorks, "GET "+agentAPI+"karmada-es-member2/calls", "GET "+clusters+"/member2", "GET "+leases+"/member2",
		"GET "+byName+"member2", "GET "+byName+"member2&watch=true&timeoutSeconds=1")
	expect(agent, http.StatusForbidden,
		"GET /apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member1/works", "GET /apis/work.karmada.io/v1alpha1/works",
		"GET "+agentAPI+"karmada-es-member1/calls", "GET "+clusters+"/member1", "GET "+clusters, "GET "+leases+"/member1",
		"GET "+clusters+"?watch=true", "GET "+byName+"member1",
		"GET "+clusters+"/member1/attach", "GET "+clusters+"/member2/proxy/version",
		"GET /api/v1/namespaces/tideway-system/secrets", "GET /api/v1/namespaces/tideway-system/secrets/tideway-revision-any",
		"GET /api/v1/namespaces/tideway-system/secrets/tideway-hash-key", "GET /api/v1/secrets", "GET /apis/rollout.tideway.io/v1alpha1/stagedrollouts",
		"GET /api/v1/namespaces/karmada-cluster/secrets/member1", "GET /apis/apps/v1/namespaces/"+s.namespace+"/deployments", "GET "+registrations,
		"PATCH "+clusters+"/member2", "DELETE "+clusters+"/member2", "PUT "+clusters+"/member1/status", "DELETE "+ownWorks, "DELETE "+ownWorks+"/any",
		"POST /api/v1/namespaces/karmada-cluster/serviceaccounts/default/token", "POST /api/v1/namespaces/karmada-es-member2/configmaps")
	expect(s.withToken(hub, p.token), http.StatusForbidden, "GET "+registrations, "GET "+ownWorks)

	// Its one way to write its Cluster changes nothing but the status.
	s.untilTrue("that the status is written", func() bool {
		return agent.request(http.MethodPut, clusters+"/member2/status", fmt.Sprintf(`{"apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster",
			"metadata": {"name": "member2", "resourceVersion": %q, "labels": {"tier": "gold"}},
			"spec": {"syncMode": "Push", "secretRef": {"namespace": "karmada-cluster", "name": "member1"}}, "status": %s}`,
			s.get(hub, pulledCluster, version), s.get(hub, pulledCluster, "{.status}"))) == http.StatusOK
	})
	s.check(hub, pulledCluster, "{.spec.syncMode}{.spec.secretRef}{.metadata.labels}", "Pull")
}

func (p *pullMember) unregisters(t *testing.T) {
	s, system := shared.newScope(t), shared.in(t, "tideway-system")
	s.apply(hub, policy("all", deployments, onlyIn(member2)), deployment(2))
	s.awaitRollout(web)
	copyID, token := s.get(member2, web, uid), agentToken(s)

	unregister := func(flags ...string) (string, error) {
		return tidectl(append([]string{"unregister", "member2", "--kubeconfig", hub.kubeconfig()}, flags...)...)
	}
	refused(t, "leads to another cluster")(unregister("--cluster-kubeconfig", member1.kubeconfig()))
	refused(t, "no agent's Secret in namespace other")(unregister("--cluster-kubeconfig", member2.kubeconfig(), "-n", "other"))
	must(t)(unregister("--cluster-kubeconfig", member2.kubeconfig(), "--dry-run"))
	s.check(hub, pulledCluster, "{.metadata.deletionTimestamp}", "")
	must(t)(unregister())
	s.check(hub, pulledCluster, uid, absent)
	s.check(member2, web, uid+replicas, copyID+"2")
	awaitTunnels(s, "0")

	// The agent that still runs takes up new credentials, and the copy as it is.
	must(t)(p.register("--credentials-only"))
	s.awaitToken("the old token", hub, token, http.StatusUnauthorized)
	s.await(hub, webBinding, shares+" "+condition("FullyApplied", "status")+" {.status.aggregatedStatus[*].status.readyReplicas}", "member2=2 True 2")
	s.check(member2, web, uid, copyID)
	awaitTunnels(s, "1")
	must(t)(unregister("--remove-workloads"))
	s.check(member2, web, uid, absent)

	must(t)(unregister("--cluster-kubeconfig", member2.kubeconfig()))
	for _, object := range []string{"secrets/tideway-agent", "deployments/tideway-agent", "serviceaccounts/tideway-agent", "clusterroles/tideway-agent:tideway-system"} {
		system.check(member2, object, uid, absent)
	}
}
