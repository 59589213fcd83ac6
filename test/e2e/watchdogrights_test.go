package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// countingServer returns a kubeconfig's Secret for a local server that answers 418, and the number of requests to it.
func countingServer(t *testing.T) (secret func(token string) string, calls *atomic.Int64) {
	calls = &atomic.Int64{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(http.StatusTeapot)
	}))
	t.Cleanup(server.Close)
	return func(token string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: probe}, stringData: {kubeconfig: '{current-context: x, contexts: [{name: x, context: {cluster: x, user: x}}],
			clusters: [{name: x, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: x, user: {token: %s}}]}'}}`, server.URL, token)
	}, calls
}

func choosingWhatAWatchdogCallsTakesARight(s scope) {
	const right, forget = "watchdogs/probe", `{"status":{"server":null}}`
	tenant, prober := hub.as("tenant"), hub.as(s.namespace)
	// The API server takes a moment to learn of roles, policies and their parameters.
	awaitAnswer := func(user *cluster, manifest, want string) {
		s.Helper()
		s.until("the answer", want, func() (string, error) { return answerOf(s.tryApply(user, manifest, metav1.DryRunAll)), nil })
	}
	s.apply(hub, roleBinding("RoleBinding", "ClusterRole", "cluster-admin", userNamed("tenant")+", "+userNamed("$NS")))
	s.applyGlobal(hub, role("ClusterRole", "$NS-prober", "{apiGroups: [scaling.tideway.io], resources: [watchdogs/probe], verbs: [create]}"),
		roleBinding("ClusterRoleBinding", "ClusterRole", "$NS-prober", userNamed("$NS")))
	web := dependent("web", "")
	probing := watchdog("guard", "kubeConfigSecretName: probe", web)
	first, _ := countingServer(s.T)
	second, calls := countingServer(s.T)

	awaitAnswer(tenant, watchdog("guard", "clusters: {}", web), "accepted")
	s.isRefusal(right, s.tryApply(tenant, probing))
	awaitAnswer(prober, probing, "accepted")
	s.apply(prober, probing)
	awaitAnswer(tenant, second("a"), "*Watchdog guard*"+right+"*")
	s.apply(prober, first("a"))
	s.await(hub, guard, verdict("Ready"), "ProbeFailed: *418*")

	// The tenant may rotate the token and tune the Watchdog, but not aim it elsewhere.
	awaitAnswer(tenant, first("b"), "accepted")
	s.apply(tenant, watchdog("guard", "kubeConfigSecretName: probe, failureThreshold: 3", web))
	s.isRefusal(right, s.tryApply(tenant, watchdog("guard", "kubeConfigSecretName: other", web)))
	s.apply(tenant, second("b"))
	s.await(hub, guard, verdict("Ready"), "ProbeFailed: *now leads to another server*")
	s.isRefusal(right, s.tryPatch(tenant, guard, forget, "status"))
	if calls.Load() > 0 {
		s.Error("the tenant's server was called")
	}

	s.patch(hub, guard, forget, "status")
	s.untilTrue("that the accepted server is called", func() bool { return calls.Load() > 0 })
}
