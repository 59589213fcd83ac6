package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
)

// TestMembersComeAndGo uses the third member first as a member, and then as Karmada's API server and the management cluster.
func TestMembersComeAndGo(t *testing.T) {
	ownLane(t)
	f := ownFleet(t, 3)
	process := &hubProcess{fleet: f}
	t.Cleanup(process.stop)
	step := func(name, namespace string, test func(scope)) {
		if !t.Run(name, func(t *testing.T) { test(f.in(t, namespace)) }) {
			t.FailNow() // each begins where the last has ended
		}
	}
	step("tokens", "karmada-cluster", renewsTokens)
	step("migration", "shop", func(s scope) {
		k := leaveKarmadaFleet(s)
		sparesKarmadasCRDs(s, k.server)
		must(s.T)(f.sandbox("stop", "tideway"))
		takesOverFromKarmada(k, func() { process.restart(s.T) })
	})
	step("cluster API", "default", func(s scope) {
		s.kubectl(f.hub, "delete", "namespace", "shop", "--wait=false")
		followsClusterAPI(s, process)
	})
	step("unjoining without a hub", "karmada-cluster", func(s scope) {
		process.stop()
		leave := []string{"unjoin", "member1", "--kubeconfig", f.hub.kubeconfig(), "--wait", "200ms"}
		refused(s.T, "pass --force")(tidectl(leave...))
		must(s.T)(tidectl(append(leave, "--force")...))
		s.check(f.hub, "clusters/member1", uid, absent)
		s.check(f.hub, "secrets/member1", uid, absent)
	})
}

// hubProcess stands in for the sandbox's tideway, with flags of the test's choosing. It writes to the same log.
type hubProcess struct {
	*fleet
	cmd *exec.Cmd
}

func (p *hubProcess) restart(t *testing.T, flags ...string) {
	t.Helper()
	p.stop()
	log, err := os.OpenFile(filepath.Join(p.dir, "logs", "tideway.log"), os.O_WRONLY|os.O_APPEND, 0)
	must(t)("", err)
	cmd := exec.Command(filepath.Join(binDir, "tideway"), append([]string{
		"hub", "--kubeconfig", p.hub.kubeconfig(), "--leader-elect=false", "--metrics-bind-address", "0", "--health-probe-bind-address", "0",
	}, flags...)...)
	cmd.Stderr = log
	must(t)("", cmd.Start())
	p.cmd = cmd
	must(t)("", log.Close())
}

func (p *hubProcess) stop() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait() // it reports the kill
		p.cmd = nil
	}
}

func renewsTokens(s scope) {
	const name, secret, token = "member3", "secrets/member3", "{.data.token}"
	t, hub, member := s.T, s.hub, s.members[2]
	renewal := condition("TokenRenewed", "status") + " " + condition("TokenRenewed", "reason")
	flags := []string{name, "--kubeconfig", hub.kubeconfig(), "--cluster-kubeconfig", member.kubeconfig()}
	joinWith := func(more ...string) (string, error) {
		return tidectl(append(append([]string{"join"}, flags...), more...)...)
	}
	leave := func(more ...string) string {
		return must(t)(tidectl(append(append([]string{"unjoin"}, flags...), more...)...))
	}
	// look has the hub read the Secret now instead of within half a minute.
	look := func() {
		s.patch(hub, "clusters/"+name, fmt.Sprintf(`{"metadata":{"annotations":{"look":%q}}}`, rand.String(6)))
	}
	// age rewrites the record as if the token had been issued days ago.
	age := func(days time.Duration) {
		var term map[string]any
		must(t)("", json.Unmarshal([]byte(s.get(hub, secret, `{.metadata.annotations.tideway\.io/token}`)), &term))
		term["issued"], term["expires"] = time.Now().Add(-days*24*time.Hour), time.Now().Add((10-days)*24*time.Hour)
		text, err := json.Marshal(term)
		s.kubectl(hub, "annotate", secret, "--overwrite", "tideway.io/token="+must(t)(string(text), err))
		look()
	}

	// The sandbox's members have a token that never expires, as those of earlier versions do.
	lasting := s.get(hub, secret, token)
	s.check(member, "secrets/karmada-member3", token, lasting)
	refused(t, "cannot last 1m0s")(joinWith("--token-lifetime", "1m"))
	contains(t, must(t)(joinWith("--dry-run")), "Nothing was changed")
	contains(t, leave("--dry-run"), "Nothing was changed")
	s.check(hub, secret, token, lasting)
	s.check(hub, "clusters/"+name, renewal+"{.metadata.deletionTimestamp}", " ")

	// A hub of an earlier version lacks this mark, and would let a token expire.
	const mark = "tideway.io/accepts-migration"
	s.kubectl(hub, "annotate", "namespaces/tideway-system", mark+"-")
	refused(t, "upgrade it first")(joinWith("--token-lifetime", "1h"))
	contains(t, must(t)(joinWith()), "warning: the hub runs a version of Tideway that renews no tokens")
	s.check(hub, secret, token, lasting)
	s.kubectl(hub, "annotate", "namespaces/tideway-system", mark+"=true")

	must(t)(joinWith())
	s.check(member, "secrets/karmada-member3", uid, absent)
	first := s.get(hub, secret, token)
	age(2)
	s.untilTrue("that the token is renewed", func() bool { return s.get(hub, secret, token) != first })
	s.await(hub, "clusters/"+name, renewal, "True Renewed")

	const role = "clusterroles/karmada-controller-manager:karmada-member3"
	s.patch(member, role, `{"rules":[{"apiGroups":["*"],"resources":["*"],"verbs":["get","list","watch"]},{"nonResourceURLs":["*"],"verbs":["get"]}]}`)
	age(2)
	s.await(hub, "clusters/"+name, renewal+" "+condition("TokenRenewed", "message"), "False RenewalFailed the token expires at *forbidden*")
	s.in(t, "default").awaitEvent(hub, "RenewalFailed: *")
	age(11)
	s.await(hub, "clusters/"+name, renewal, "False TokenExpired")

	// A token that a user has put there is theirs, whatever the record says.
	own := base64.StdEncoding.EncodeToString([]byte(s.kubectl(member, "create", "token", "karmada-member3")))
	s.patch(hub, secret, fmt.Sprintf(`{"data":{"token":%q}}`, own))
	look()
	s.await(hub, "clusters/"+name, renewal, " ")
	s.check(hub, secret, token, own)

	// That account can only read by now, so it could not join.
	reader, err := clientcmd.LoadFromFile(member.kubeconfig())
	must(t)("", err)
	reader.AuthInfos[reader.Contexts[reader.CurrentContext].AuthInfo].Impersonate = "system:serviceaccount:karmada-cluster:karmada-member3"
	path := filepath.Join(t.TempDir(), "reader")
	must(t)("", clientcmd.WriteToFile(*reader, path))
	refused(t, "needs an administrator's rights")(joinWith("--dry-run", "--cluster-kubeconfig", path))
	leave()

	contains(t, must(t)(joinWith("--cluster-namespace", "accounts", "--token-lifetime", "1h")), "warning: the token lasts only")
	s.await(hub, "clusters/"+name, renewal+" "+condition("Ready", "status")+" {.spec.secretRef.namespace}", "True ShortLifetime True accounts")
	leave()
	s.in(t, "accounts").check(hub, secret, uid, absent)
	s.in(t, "accounts").check(member, "serviceaccounts/karmada-member3", uid, absent)
	s.await(member, "namespaces/karmada-cluster", uid, absent)
}
