package e2e

import (
	"encoding/base64"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// revokesKarmadasTokens follows a migration, with the steps that the manual gives for each member.
func revokesKarmadasTokens(k stoppedKarmada) {
	s, t, hub, east, west, far := k.in(k.T, "karmada-cluster"), k.T, k.hub, k.members[0], k.members[1], k.server
	answer := func(c *cluster, encoded string) func() (string, error) {
		config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig())
		must(t)("", err)
		token, err := base64.StdEncoding.DecodeString(encoded)
		must(t)("", err)
		config = rest.AnonymousClientConfig(config)
		config.BearerToken = string(token)
		server := discovery.NewDiscoveryClientForConfigOrDie(config)
		return func() (string, error) {
			_, err := server.ServerGroups()
			if apierrors.IsUnauthorized(err) {
				return "refused", nil
			}
			return "accepted", err
		}
	}
	karmadas := map[string]func() (string, error){}
	for name, member := range map[string]*cluster{east.name: east, west.name: west, "far": far} {
		for _, account := range []string{"karmada-" + name, "karmada-impersonator"} {
			what := "the token of " + account + " in " + name
			karmadas[what] = answer(member, s.get(member, "secrets/"+account, "{.data.token}"))
			s.until(what, "accepted", karmadas[what])
		}
	}
	users := answer(east, s.lastingToken(east, "pipeline", "karmada-"+east.name))

	join := func(member *cluster, flags ...string) {
		if output := must(t)(tidectl(append([]string{"join", member.name, "--kubeconfig", hub.kubeconfig(), "--cluster-kubeconfig", member.kubeconfig()}, flags...)...)); strings.Contains(output, "warning") {
			t.Errorf("joining %s warns: %s", member.name, output)
		}
	}
	join(east)
	// A Secret of the old name would have the old token.
	join(west, "--token-lifetime", "0")
	_, command, _ := strings.Cut(must(t)(tidectl("token", "create", "--kubeconfig", hub.kubeconfig(), "--print-register-command")), "tidectl ")
	register := append(strings.Fields(command), "--kubeconfig", far.kubeconfig(), "--cluster-name", "far", "--credentials-only", "--namespace", "agent")
	refusal, _ := tidectl(register...)
	s.annotate(hub, "clusters/far", regexp.MustCompile(`tideway\.io/agent-key=\w+`).FindString(refusal))
	must(t)(tidectl(register...))

	for what, look := range karmadas {
		s.until(what, "refused", look)
	}

	// Nor does the hub's own lasting token outlive a move of its account.
	lasting := answer(west, s.get(hub, "secrets/"+west.name, "{.data.token}"))
	join(west, "--cluster-namespace", "moved")
	s.until("the token from before the move", "refused", lasting)
	s.check(hub, "secrets/"+west.name, uid, absent)
	join(west, "--cluster-namespace", s.namespace)

	s.until("a user's own token", "accepted", users)
	for _, member := range []*cluster{east, west} {
		s.until("the hub's token for "+member.name, "accepted", answer(member, s.get(hub, "secrets/"+member.name, "{.data.token}")))
		s.check(member, "serviceaccounts/karmada-impersonator", uid, absent)
		s.check(member, "clusterroles/karmada-impersonator", uid, absent)
	}
}
