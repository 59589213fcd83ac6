package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestKubectlSeesAllMembersAsOne(t *testing.T) {
	s := parallelScope(t)
	server := hub.config.Host + "/apis/cluster.karmada.io/v1alpha1/clusters/*/proxy"
	inAll := func(args ...string) (string, error) {
		output, err := s.try(hub, "", append([]string{"--server", server}, args...)...)
		return strings.Join(strings.Fields(output), " "), err
	}
	onHub := func(args ...string) (string, error) {
		output, err := s.try(hub, "", args...)
		return strings.Join(strings.Fields(output), " "), err
	}

	// Each member has a pod of its own name, and two have a twin.
	for member, names := range map[*cluster][]string{member1: {"one", "twin"}, member2: {"two", "twin"}, member3: {"three"}} {
		s.await(member, "serviceaccounts/default", "{.metadata.name}", "default")
		for _, name := range names {
			s.apply(member, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: app, image: app}]}}`, name))
			t.Cleanup(func() { s.remove(member, "pods/"+name) })
			s.await(member, "pods/"+name, condition("Ready", "status"), "True")
		}
	}
	s.until("the table", "NAME CLUSTER READY * one member1 1/1 * twin member1 1/1 * twin member2 1/1 * two member2 1/1 * three member3 1/1 *",
		func() (string, error) { return inAll("get", "pods", "--chunk-size=3") })
	contains(t, must(t)(inAll("describe", "pod", "two")), "Node: member2-")
	contains(t, must(t)(inAll("exec", "two", "--", "echo", "hello")), "hello")
	refused(t, `pods "twin" is in several members (member1, member2)`)(inAll("logs", "twin"))
	refused(t, `pods "four" not found`)(inAll("get", "pod", "four"))

	config := rest.CopyConfig(hub.config)
	config.Host, config.ContentType = server, "application/vnd.kubernetes.protobuf"
	page, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods(s.namespace).List(t.Context(), metav1.ListOptions{Limit: 1})
	if err != nil || len(page.Items) != 1 || page.Items[0].Annotations["tideway.io/cluster"] != "member1" || page.Continue == "" {
		t.Errorf("a typed client got %v, %v", page, err)
	}

	s.until("the pods' usage", "Warning: *twin (member1, member2)* one 0m 0Mi three 0m 0Mi twin 0m 0Mi twin 0m 0Mi two 0m 0Mi",
		func() (string, error) { return onHub("top", "pods") })
	contains(t, must(t)(onHub("top", "pod", "two", "--containers")), "two app 0m 0Mi")
	contains(t, must(t)(onHub("top", "nodes")), "member1-node1", "member3-node1")
	contains(t, must(t)(onHub("get", "podmetrics")), "twin member1", "twin member2")

	// The hub lets this user use two members, of which one lets them in.
	s.apply(hub, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS},
		rules: [{apiGroups: [cluster.karmada.io], resources: [clusters/proxy], resourceNames: ["*", member1, member2], verbs: [get, create]}]}`)
	s.kubectl(hub, "create", "clusterrolebinding", s.namespace, "--clusterrole", s.namespace, "--user", s.namespace)
	s.kubectl(member1, "create", "rolebinding", "team", "--clusterrole=edit", "--user", s.namespace)
	s.until("the user's exec", "Warning: left out member3: the hub does not let you * left out member2: *forbidden* hello",
		func() (string, error) { return inAll("--as", s.namespace, "exec", "twin", "--", "echo", "hello") })
	refused(t, "is in no member that could be asked")(inAll("--as", s.namespace, "get", "pod", "three"))
}
