package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/util/rand"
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

func TestRotatedTokenIsPickedUp(t *testing.T) {
	s := exclusiveScope(t)
	s.apply(hub, policy("all", configMaps, inMember1))
	shared.in(t, "karmada-cluster").kubectl(member1, "delete", "serviceaccount,secret", "karmada-member1", "--ignore-not-found")
	// The member remembers a good token for some seconds, so keep asking until it refuses.
	s.until("the old token", "*Unauthorized*", func() (string, error) {
		if _, err := s.try(hub, "", "create", "configmap", "c"+rand.String(6)); err != nil {
			return "", err
		}
		return s.read(hub, "resourcebindings", "{.items[*].status.conditions[*].message}")
	})
	must(t)(join("member1", member1.kubeconfig()))
	s.apply(hub, configMap("settings", "a"))
	s.await(member1, settings, "{.data.key}", "a")
	s.kubectl(member1, "delete", settings, "--wait=false")
	s.await(member1, settings, "{.data.key}", "a") // the watch has the new token too
}

func TestLeavingKeepsWorkloadsUnlessAsked(t *testing.T) {
	s := exclusiveScope(t)
	t.Cleanup(func() {
		must(t)(join("member3", member3.kubeconfig()))
		s.awaitMember("member3")
	})
	s.apply(hub, policy("web", deployments, evenly), policy("all", configMaps, duplicated), deployment(6), configMap("settings", "a"))
	s.awaitRollout(web)
	s.await(member3, settings, managed, "true")
	copyID := s.get(member3, settings, uid)

	left := shared.newScope(t)
	left.await(member3, "namespaces/"+left.namespace, managed, "true")

	s.apply(hub, workload("Deployment", "db", 0), watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.await(member3, web, marks, "0 2 guard")

	refused(t, "leads to another cluster")(unjoin("member3", "--cluster-kubeconfig", member1.kubeconfig()))
	must(t)(unjoin("member3", "--cluster-kubeconfig", member3.kubeconfig()))
	s.check(member3, web, marks, "2 2 ")
	s.kubectl(hub, "delete", guard)
	s.awaitEach(web, replicas, "3", "3", "2")
	accounts := shared.in(t, "karmada-cluster")
	accounts.check(hub, "secrets/member3", uid, absent)
	accounts.check(member3, "clusterroles/karmada-controller-manager:karmada-member3", uid, absent)

	// A join that fails at its last step takes back the earlier ones.
	accounts.kubectl(hub, "create", "secret", "generic", "taken")
	refused(t, "was not made by joining")(join("taken", member3.kubeconfig()))
	accounts.check(member3, "clusterroles/karmada-controller-manager:karmada-taken", uid, absent)
	accounts.check(hub, "clusters/taken", uid, absent)
	accounts.kubectl(hub, "delete", "secret", "taken")

	s.apply(hub, configMap("settings", "b"))
	s.kubectl(hub, "delete", "namespace", left.namespace)
	must(t)(join("member3", member3.kubeconfig()))
	s.await(member3, settings, uid+"{.data.key}", copyID+"b")
	s.await(member3, "namespaces/"+left.namespace, managed+"{.status.phase}", "Active")

	must(t)(unjoin("member3", "--remove-workloads"))
	s.check(member3, settings, uid, absent)
}

func TestJoinRefusesBadInput(t *testing.T) {
	share(t)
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
