package e2e

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tideway-io/tideway/pkg/pki"
)

const (
	clustersAPIService = "apiservices.apiregistration.k8s.io/v1alpha1.cluster.karmada.io"
	clustersPath       = "/apis/cluster.karmada.io/v1alpha1/clusters/"
)

// TestATeamOnOneHub has member3 as a pull member, and a standby as the only process that serves the proxy.
func TestATeamOnOneHub(t *testing.T) {
	s := exclusiveScope(t)
	agent := s.turnToPull(member3)
	clusterID := s.get(hub, "clusters/member1", uid)
	s.apply(hub, `{apiVersion: v1, kind: ConfigMap, metadata: {name: owned,
		ownerReferences: [{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, name: member1, uid: `+clusterID+`}]}}`)

	restart := shared.stopTideway(t)
	s.untilTrue("that v1alpha1 is unavailable", func() bool {
		return hub.request(http.MethodGet, clustersPath+"member1", "") == http.StatusServiceUnavailable
	})
	for _, command := range []string{"status", "doctor"} {
		output, _ := tidectl(command, "--kubeconfig", hub.kubeconfig()) // they may fail, since no hub runs
		contains(t, output, "member1")
	}

	// A leader without the flag gives the version back to the CRD.
	leader := s.startTideway("hub", "--kubeconfig", hub.kubeconfig())
	s.await(hub, clustersAPIService, `{.spec.service}{.metadata.labels.kube-aggregator\.kubernetes\.io/automanaged}`, "true")
	s.await(hub, "clusters/member1", uid, clusterID)
	leading := shared.in(t, "tideway-system").get(hub, hubLease, holder)
	restart()
	s.check(hub, "clusters/member1", "{.apiVersion} "+uid, "cluster.karmada.io/v1alpha1 "+clusterID)

	t.Run("works in its namespace", func(t *testing.T) { aTeamWorksInItsNamespace(shared.in(t, s.namespace), shared.newScope(t)) })
	t.Run("bad input", func(t *testing.T) { theProxyRefusesBadInput(shared.in(t, s.namespace)) })
	shared.in(t, "tideway-system").check(hub, hubLease, holder, leading)
	s.check(hub, "configmaps/owned", "{.metadata.name}", "owned")

	agent.kill()
	_, err := s.try(hub, "", "get", "--raw", clustersPath+"member3/proxy/version")
	s.isRefusal("cluster member3 is unavailable", err)
	s.must(errors.Join(leader.Process.Signal(syscall.SIGTERM), leader.Wait()))
	s.turnToPush(member3)
}

func (s scope) turnToPull(member *cluster) (agent tideway) {
	s.Helper()
	must(s.T)(unjoin(member.name))
	register := strings.Fields(must(s.T)(tidectl("token", "create", "--kubeconfig", hub.kubeconfig(), "--print-register-command")))[1:]
	must(s.T)(tidectl(append(register, "--kubeconfig", member.kubeconfig(), "--cluster-name", member.name, "--credentials-only")...))
	agent = s.startTideway("agent", "--kubeconfig", member.kubeconfig(), unelected)
	s.awaitMember(member.name)
	return agent
}

func (s scope) turnToPush(member *cluster) {
	s.Helper()
	must(s.T)(tidectl("unregister", member.name, "--kubeconfig", hub.kubeconfig(), "--cluster-kubeconfig", member.kubeconfig(), "--force", "--wait", "1s"))
	must(s.T)(join(member.name, member.kubeconfig()))
	s.awaitMember(member.name)
}

// person returns the hub with a client certificate of its own authority.
func (s scope) person(name string, groups ...string) *cluster {
	s.Helper()
	read := func(file string) []byte {
		content, err := os.ReadFile(filepath.Join(s.dir, "data", "hub", file))
		s.must(err)
		return content
	}
	pair, err := pki.Pair{Cert: read("ca.crt"), Key: read("ca.key")}.Issue(pki.Subject{Name: name, Groups: groups})
	s.must(err)
	file, err := clientcmd.LoadFromFile(hub.kubeconfig())
	s.must(err)
	current := file.Contexts[file.CurrentContext]
	current.Namespace = s.namespace
	file.AuthInfos[current.AuthInfo] = &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
	theirs := &cluster{name: "the hub, for " + name, path: filepath.Join(s.TempDir(), "kubeconfig")}
	s.must(errors.Join(clientcmd.WriteToFile(*file, theirs.path), theirs.connect()))
	return theirs
}

func aTeamWorksInItsNamespace(s, other scope) {
	const bothModes = "placement: {clusterAffinity: {clusterNames: [member1, member3]}, replicaScheduling: {replicaSchedulingType: Divided}}"
	other.apply(hub, policy("web", deployments, bothModes), deployment(2))
	team := s.namespace
	ada := s.person("ada", "everybody", team)
	asAda := func(args ...string) (string, error) {
		return tidectl(slices.Concat(args[:1], []string{"--kubeconfig", ada.kubeconfig()}, args[1:])...)
	}

	// One RoleBinding is enough for the hub.
	s.kubectl(hub, "create", "rolebinding", "team", "--clusterrole=admin", "--group="+team)
	s.await(ada, "propagationpolicies", "{.kind}", "*List")
	s.apply(ada, policy("web", deployments+","+configMaps, bothModes), deployment(2), configMap("settings", "a"))
	s.kubectl(ada, "scale", web, "--replicas=4")
	s.await(ada, web, settledAt, "4 4")
	s.await(ada, "resourcebindings/settings-configmap", condition("FullyApplied", "status"), "True")
	contains(s.T, must(s.T)(asAda("why", web)), "member1", "member2", "member3")
	contains(s.T, must(s.T)(asAda("why", settings)), "member1", "member3")
	contains(s.T, must(s.T)(asAda("status")), "web")
	must(s.T)(asAda("forecast"))
	contains(s.T, must(s.T)(asAda("get", "clusters")), "member1", "Push", "member3", "Pull")
	refused(s.T, "tidectl grant")(asAda("logs", web, "-C", "member1"))

	// One more step opens the members.
	grant := func(flags ...string) {
		must(s.T)(tidectl(append([]string{"grant", team, "--group", team, "--kubeconfig", hub.kubeconfig()}, flags...)...))
	}
	grant()
	other.awaitRollout(web)
	for _, member := range []*cluster{member1, member3} {
		s.until("ada's logs from "+member.name, "*of pod "+team+"/web-* on "+member.name+"-*", func() (string, error) {
			return asAda("logs", web, "-C", member.name)
		})
		s.untilTrue("that the audit log of "+member.name+" names ada", func() bool { return s.auditedLogRead(member, "ada", "everybody", team) })
		contains(s.T, must(s.T)(asAda("get", "deployments,pods,events", "-C", member.name)), "deployment.apps/web", "pod/web-", "Scheduled")

		proxy := "--server=" + hub.config.Host + clustersPath + member.name + "/proxy"
		pod := s.get(member, "pods", "{.items[0].metadata.name}")
		contains(s.T, s.kubectl(ada, proxy, "get", "pods"), pod)
		refused(s.T, "--role edit")(asAda("exec", pod, "-C", member.name, "--", "hostname"))
		refused(s.T, `cannot delete resource "clusters/proxy"`)(s.try(ada, "", proxy, "delete", "pod", pod))
	}

	// The role edit adds streams and writes, in the team's namespace alone.
	grant("--role", "edit")
	for _, member := range []*cluster{member1, member3} {
		proxy := "--server=" + hub.config.Host + clustersPath + member.name + "/proxy"
		pod := s.get(member, "pods", "{.items[0].metadata.name}")
		s.until("ada's command in "+member.name, "*"+pod+"*", func() (string, error) { return asAda("exec", pod, "-C", member.name, "--", "hostname") })
		forwarding := s.streaming(filepath.Join(binDir, "tidectl"), "port-forward", "--kubeconfig", ada.kubeconfig(), pod, ":80", "-C", member.name)
		contains(s.T, s.fetchForwarded(forwarding), "simulated pod "+team+"/"+pod)
		contains(s.T, s.kubectl(ada, proxy, "auth", "whoami"), "ada")

		theirPod := other.get(member, "pods", "{.items[0].metadata.name}")
		for _, verb := range [][]string{{"get", "pods"}, {"get", "events"}, {"get", "secrets"}, {"logs", theirPod}, {"delete", "pod", theirPod}, {"exec", theirPod, "--", "env"}} {
			refused(s.T, `User "ada" cannot`)(other.try(ada, "", append([]string{proxy}, verb...)...))
		}
		refused(s.T, `User "ada" cannot`)(asAda("logs", theirPod, "-n", other.namespace, "-C", member.name))
	}
	contains(s.T, s.kubectl(ada, "--server="+hub.config.Host+clustersPath+"*/proxy", "get", "pods"), "member1", "member3")
	s.until("kubectl top", "*web-*", func() (string, error) { return s.try(ada, "", "top", "pods") })

	// On the hub, another namespace and the members' credentials stay closed.
	for _, verb := range [][]string{
		{"get", "deployments"}, {"get", "resourcebindings"}, {"get", "propagationpolicies"}, {"scale", web, "--replicas=0"}, {"top", "pods"},
		{"get", "clusters"}, {"get", "secrets", "-n", "karmada-cluster"}, {"get", "works", "-n", "karmada-es-member3"}, {"get", "pods", "--as=admin"},
	} {
		refused(s.T, `User "ada" cannot`)(other.try(ada, "", verb...))
	}
	other.isRefusal("forbidden", other.tryApply(ada, deployment(1)))
	refused(s.T, `User "ada" cannot`)(asAda("why", web, "-n", other.namespace))
	refused(s.T, `User "ada" cannot`)(other.try(ada, "", "--server="+hub.config.Host+clustersPath+"*/proxy", "get", "pods"))

	grant("--revoke")
	for _, member := range []*cluster{member1, member3} {
		s.await(member, "rolebindings/tideway-grant-view", uid, absent)
		s.await(member, "rolebindings/tideway-grant-edit", uid, absent)
		s.untilTrue("that the proxy is closed", func() bool {
			return ada.request(http.MethodGet, clustersPath+member.name+"/proxy/version", "") == http.StatusForbidden
		})
	}
}

// auditedLogRead says whether a member has recorded that a user of these groups read a log in the namespace.
func (s scope) auditedLogRead(member *cluster, user string, groups ...string) bool {
	log, _ := os.ReadFile(filepath.Join(s.dir, "logs", member.name+"-audit.log")) // it may be yet to come
	for line := range strings.Lines(string(log)) {
		var event auditv1.Event
		if json.Unmarshal([]byte(line), &event) != nil || event.ImpersonatedUser == nil || event.ObjectRef == nil || event.ResponseStatus == nil {
			continue
		}
		lacks := func(group string) bool { return !slices.Contains(event.ImpersonatedUser.Groups, group) }
		if event.ImpersonatedUser.Username == user && !slices.ContainsFunc(groups, lacks) &&
			event.ObjectRef.Namespace == s.namespace && event.ObjectRef.Subresource == "log" && event.ResponseStatus.Code == http.StatusOK {
			return true
		}
	}
	return false
}

func theProxyRefusesBadInput(s scope) {
	status := func(config *rest.Config, url string, header http.Header) int {
		s.Helper()
		client, err := rest.HTTPClientFor(config)
		s.must(err)
		request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, url, nil)
		s.must(err)
		request.Header = header
		response, err := client.Do(request)
		s.must(err)
		defer response.Body.Close()
		return response.StatusCode
	}
	for path, want := range map[string]int{
		"member1/proxy/version":                             http.StatusOK,
		"member3/proxy/version":                             http.StatusOK,
		"nowhere/proxy/version":                             http.StatusNotFound,
		"member1/proxy/../../member2/proxy/version":         http.StatusBadRequest,
		"member3/proxy/%2e%2e/%2e%2e/member2/proxy/version": http.StatusBadRequest,
	} {
		if got := status(hub.config, hub.config.Host+clustersPath+path, http.Header{}); got != want {
			s.Errorf("%s has status %d, want %d", path, got, want)
		}
	}

	// The administrator's certificate is good for the API server, and is not the front proxy's.
	process := "https://127.0.0.1:" + s.get(hub, clustersAPIService, "{.spec.service.port}")
	for _, config := range []*rest.Config{rest.CopyConfig(hub.config), rest.AnonymousClientConfig(hub.config)} {
		config.CAData = []byte(shared.in(s.T, "tideway-system").decoded(hub, "tideway-webhook", `tls\.crt`))
		claim := http.Header{"X-Remote-User": {"admin"}, "X-Remote-Group": {"system:masters"}}
		if got := status(config, process+clustersPath+"member1/proxy/version", claim); got != http.StatusUnauthorized {
			s.Errorf("past the API server, the status is %d", got)
		}
	}
}
