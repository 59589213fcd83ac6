package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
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

func TestOnlyThoseWithTheRightChooseWhatAWatchdogCalls(t *testing.T) {
	s := parallelScope(t)
	const right, forget = "watchdogs/probe", `{"status":{"server":null}}`
	as := func(user, manifest string, flags ...string) (string, error) {
		return s.try(hub, s.manifests(manifest), append([]string{"apply", "--validate=false", "--as", user, "-f", "-"}, flags...)...)
	}
	// The API server takes a moment to learn of roles, policies and their parameters.
	awaitAnswer := func(user, manifest, want string) {
		t.Helper()
		s.until("the answer to "+user, want, func() (string, error) {
			answer, _ := as(user, manifest, "--dry-run=server")
			return answer, nil
		})
	}
	s.kubectl(hub, "create", "rolebinding", "everything", "--clusterrole=cluster-admin", "--user=tenant", "--user="+s.namespace)
	s.applyGlobal(hub, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-prober},
		rules: [{apiGroups: [scaling.tideway.io], resources: [watchdogs/probe], verbs: [create]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS-prober},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS-prober}, subjects: [{kind: User, name: $NS}]}`)
	web := dependent("web", "", "")
	probing := watchdog("guard", "kubeConfigSecretName: probe", web)
	first, _ := countingServer(t)
	second, calls := countingServer(t)

	awaitAnswer("tenant", watchdog("guard", "clusters: {}", web), "*created*")
	refused(t, right)(as("tenant", probing))
	awaitAnswer(s.namespace, probing, "*created*")
	must(t)(as(s.namespace, probing))
	awaitAnswer("tenant", second("a"), "*Watchdog guard*"+right+"*")
	must(t)(as(s.namespace, first("a")))
	s.await(hub, guard, verdict("Ready"), "ProbeFailed: *418*")

	// The tenant may rotate the token and tune the Watchdog, but not aim it elsewhere.
	awaitAnswer("tenant", first("b"), "*configured*")
	must(t)(as("tenant", watchdog("guard", "kubeConfigSecretName: probe, failureThreshold: 3", web)))
	refused(t, right)(as("tenant", watchdog("guard", "kubeConfigSecretName: other", web)))
	must(t)(as("tenant", second("b")))
	s.await(hub, guard, verdict("Ready"), "ProbeFailed: *now leads to another server*")
	refused(t, right)(s.try(hub, "", "patch", guard, "--as=tenant", "--subresource=status", "--type=merge", "-p", forget))
	if calls.Load() > 0 {
		t.Error("the tenant's server was called")
	}

	s.kubectl(hub, "patch", guard, "--subresource=status", "--type=merge", "-p", forget)
	s.untilTrue("that the accepted server is called", func() bool { return calls.Load() > 0 })
}
