package e2e

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func join(name, memberKubeconfig string) (string, error) {
	return tidectl("join", name, "--kubeconfig", hub.kubeconfig(), "--cluster-kubeconfig", memberKubeconfig)
}

func unjoin(name string, flags ...string) (string, error) {
	return tidectl(append([]string{"unjoin", name, "--kubeconfig", hub.kubeconfig()}, flags...)...)
}

func (s scope) awaitMember(name string) {
	s.Helper()
	s.await(s.hub, "clusters/"+name, condition("Ready", "status")+"{.spec.taints}", "True")
}

// decoded returns the text in one key of a Secret.
func (s scope) decoded(c *cluster, secret, key string) string {
	s.Helper()
	text, err := base64.StdEncoding.DecodeString(s.get(c, "secrets/"+secret, "{.data."+key+"}"))
	s.must(err)
	return string(text)
}

func TestRotatedTokenIsPickedUp(t *testing.T) {
	s := memberScope(t, member1)
	accounts := shared.in(t, "karmada-cluster")
	// The hub is to be watching ConfigMaps with the old token.
	s.apply(hub, policy("all", configMaps, inMember1), configMap("earlier", "a"))
	s.await(member1, "configmaps/earlier", "{.data.key}", "a")
	s.await(hub, "resourcebindings/earlier-configmap", condition("FullyApplied", "status"), "True")

	old := accounts.decoded(hub, "member1", "token")
	accounts.remove(member1, "serviceaccounts/karmada-member1", "secrets/karmada-member1")
	s.awaitToken("the old token", member1, old, http.StatusUnauthorized)
	s.apply(hub, configMap("settings", "a"))
	s.await(hub, "resourcebindings/settings-configmap", "{.status.conditions[*].message}", "*Unauthorized*")
	s.reports("1", hub.path, "doctor -n "+s.namespace, "cluster member1", "FAILED credentials the member refuses", "tidectl join member1")

	must(t)(join("member1", member1.kubeconfig()))
	s.reports(anyCode, hub.path, "doctor -n "+s.namespace, "cluster member1", "ok credentials", "ok token expires in", "ok token renewal the hub renews it in")
	s.await(member1, settings, "{.data.key}", "a")
	s.remove(member1, settings)
	s.await(member1, settings, "{.data.key}", "a") // the watch has the new token too
}

func TestJoinRefusesBadInput(t *testing.T) {
	parallelScope(t)
	good, err := os.ReadFile(member1.kubeconfig())
	if err != nil {
		t.Fatal(err)
	}
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "kubeconfig")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	refused(t, "is no cluster name")(join("East_1", member1.kubeconfig()))
	refused(t, "already a member, named member1")(join("east", member1.kubeconfig()))
	refused(t, "belongs to another cluster")(join("member1", member2.kubeconfig()))
	refused(t, "the hub itself")(join("east", hub.kubeconfig()))
	refused(t, "no such file")(join("east", filepath.Join(t.TempDir(), "missing")))
	refused(t, "selects no cluster")(join("east", file("")))
	refused(t, "reading kubeconfig")(join("east", file("{")))
	refused(t, "cannot use the member")(join("east", file(regexp.MustCompile(`client-certificate-data: .*\n.*client-key-data: .*`).ReplaceAllString(string(good), "token: wrong"))))
	refused(t, "leads to no hub")(tidectl("join", "east", "--kubeconfig", member2.kubeconfig(), "--cluster-kubeconfig", member1.kubeconfig()))
	refused(t, "no member named")(unjoin("east"))
	shared.in(t, "").check(hub, "clusters", "{.items[*].metadata.name}", "member1 member2 member3")
}
