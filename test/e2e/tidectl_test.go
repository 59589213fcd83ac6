package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const (
	// unhurried keeps a busy machine from passing for a dead member.
	unhurried = "--member-timeout=1m"
	inBoth    = "--clusters=member1,member2"
)

// verbArgs name the hub and the namespace before the verb, as kubectl allows.
func (s scope) verbArgs(args ...string) []string {
	return append([]string{"--kubeconfig", s.hub.kubeconfig(), "--cache-dir", filepath.Join(binDir, "cache"), "-n", s.namespace}, args...)
}

var manySpaces = regexp.MustCompile(` +`)

// tryVerb runs one of tidectl's kubectl-style commands, and leaves one space between a table's columns.
func (s scope) tryVerb(input string, args ...string) (string, error) {
	output, err := run(input, filepath.Join(binDir, "tidectl"), s.verbArgs(args...)...)
	return manySpaces.ReplaceAllString(output, " "), err
}

func (s scope) verb(args ...string) string {
	s.Helper()
	return must(s.T)(s.tryVerb("", args...))
}

// prints compares the whole output of a command, in which * stands for any text.
func (s scope) prints(want string, args ...string) {
	s.Helper()
	if got := s.verb(args...); !matches(got, want) {
		s.Errorf("tidectl %s printed:\n%s\nwant:\n%s", strings.Join(args, " "), got, want)
	}
}

func (s scope) refuses(want string, args ...string) {
	s.Helper()
	refused(s.T, want)(s.tryVerb("", args...))
}

// streamingVerb starts a command that goes on until the test ends, and returns a way to wait for its output.
func (s scope) streamingVerb(args ...string) (await func(want string) string) {
	s.Helper()
	return s.streaming(filepath.Join(binDir, "tidectl"), s.verbArgs(args...)...)
}

func (s scope) streaming(program string, args ...string) (await func(want string) string) {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), program, args...)
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	must(s.T)("", err)
	s.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	var mu sync.Mutex
	var text string
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			mu.Lock()
			text += manySpaces.ReplaceAllString(lines.Text(), " ") + "\n"
			mu.Unlock()
		}
	}()
	return func(want string) (got string) {
		s.Helper()
		s.until("the output of "+filepath.Base(program)+" "+strings.Join(args, " "), want, func() (string, error) {
			mu.Lock()
			defer mu.Unlock()
			got = text
			return got, nil
		})
		return got
	}
}

func savedAs(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t)("", os.WriteFile(path, []byte(text), 0o700))
	return path
}

func TestVerbs(t *testing.T) {
	inParallel(t, parts{
		"get and describe":           getAndDescribeAcrossMembers,
		"logs, exec, attach and top": logsExecAttachAndTop,
		"ways to a member":           waysToAMember,
		"on the hub":                 plainVerbsActOnTheHub,
		"as a plugin":                pluginAndHousekeeping,
	})
}

func getAndDescribeAcrossMembers(s scope) {
	s.apply(hub, deployment(2), policy("web", deployments, inTwo))
	s.awaitRollout(web)
	s.apply(member2, configMap("local", "mine"))

	s.prints("NAME READY UP-TO-DATE AVAILABLE AGE\nweb 2/2 2 2 *", "get", "deploy", "--karmada-context", "hub")
	s.refuses(`"elsewhere"`, "get", "deploy", "--karmada-context", "elsewhere")
	s.prints("*NAME CLUSTER READY UP-TO-DATE AVAILABLE AGE ADOPTION\nweb Karmada 2/2 2 2 * -\nweb member1 1/1 1 1 * Y\nweb member2 1/1 1 1 * Y",
		"get", "deploy", "web", "--operation-scope", "all", unhurried)
	s.prints("deployment.apps/web member2 1/1 * Y\nconfigmap/local member2 1 * N", "get", "deploy/web", "cm/local", "--cluster", "member2", "--no-headers", unhurried)
	s.prints("NAMESPACE NAME CLUSTER * NODE * ADOPTION\n"+s.namespace+" web-* member1-node* N\n"+s.namespace+" web-* member2-node* N",
		"get", "pods", "-A", "-l", "app=web", "--field-selector", "metadata.namespace="+s.namespace, "-o", "wide", inBoth, unhurried)
	s.prints("member1 member2", "get", web, inBoth, unhurried, "-o", `jsonpath={.items[*].metadata.annotations.tideway\.io/cluster}`)
	s.prints("1", "get", web, "-C", "member1", unhurried, "-o", "jsonpath={.spec.replicas}")
	s.prints("No resources found in "+s.namespace+" namespace.", "get", "pods", "-l", "app=other", inBoth, unhurried)
	s.refuses(`"nothing" not found in member1, member2`, "get", "cm", "local", "nothing", inBoth, unhurried)
	s.refuses(`there is no cluster "member9"`, "get", "pods", "-C", "member9")
	s.refuses("-C names members", "get", "pods", "-C", "member1", "--operation-scope", "karmada")
	s.refuses("name is empty", "get", "pods", "-C", "")

	s.prints("Name: web\n*Replicas: 2 desired*", "describe", web)
	s.prints("Cluster: member1\nName: web\n*Replicas: 1 desired*Cluster: member2\nName: web\n*", "describe", web, inBoth, unhurried)

	// The watched object is in neither member at first.
	named := s.streamingVerb("get", settings, "-w", "--output-watch-events", inBoth, unhurried)
	all := s.streamingVerb("get", "deploy", "-w", inBoth, unhurried)
	all("NAME CLUSTER READY *\nweb member1 1/1 *\nweb member2 1/1 *")
	s.scale(hub, web, 4)
	s.apply(member2, configMap("settings", "new"))
	all("*web member1 2/2 2 2 * Y\n*")
	all("*web member2 2/2 2 2 * Y\n*")
	named("EVENT NAME CLUSTER DATA AGE ADOPTION\nADDED settings member2 1 * N\n")
	s.remove(member2, settings)
	named("*\nDELETED settings member2 1 * N\n")
}

// waysToAMember gives one user more and more rights.
func waysToAMember(s scope) {
	s.apply(hub, deployment(1), policy("web", deployments, inMember1))
	s.awaitRollout(web)
	user := userNamed("$NS")
	answers := func(want string, args ...string) {
		s.Helper()
		s.until("the answer to tidectl "+strings.Join(args, " "), want, func() (string, error) {
			output, _ := s.tryVerb("", append([]string{"--as", s.namespace, args[0], unhurried}, args[1:]...)...) // some are to fail
			return output, nil
		})
	}
	allow := func(name, rules string) {
		s.applyGlobal(hub, role("ClusterRole", name, rules), roleBinding("ClusterRoleBinding", "ClusterRole", name, user))
	}
	const found = "NAME CLUSTER *\nweb-* member1 1/1 *"
	getPods := []string{"get", "pods", "-C", "member1"}

	answers("error: member1: you have no right to the hub's clusters/proxy*'tidectl grant *", getPods...)

	allow("$NS-secret", `{apiGroups: [cluster.karmada.io], resources: [clusters], verbs: [list]}, {apiGroups: [""], resources: [secrets], resourceNames: [member1], verbs: [get]}`)
	answers("warning: calling member1 with the hub's own account*\n"+found, getPods...)
	answers("error: member2: *'tidectl grant * Secret karmada-cluster/member2, which you may not read", "get", "pods", "-C", "member2")

	// The member's refusal stands, although the Secret would do.
	allow("$NS-proxy", `{apiGroups: [cluster.karmada.io], resources: [clusters/proxy], verbs: [get, create]}`)
	answers(`error: member1: pods is forbidden: User "`+s.namespace+`" cannot list *'tidectl grant *--via-secret*`, getPods...)
	answers(found, append(getPods, "--via-secret")...)

	// This is a team: it may not list Clusters, and has a role in its namespace, on the hub and in one member.
	s.remove(hub, "clusterrolebindings.rbac.authorization.k8s.io/"+s.namespace+"-secret")
	answers(`error: member9: *"member9" not found`, "get", "pods", "-C", "member9")
	answers(`error: "*" is no cluster's name`, "get", "pods", "-C", "*")
	s.apply(hub, roleBinding("RoleBinding", "ClusterRole", "view", user))
	s.apply(member1, roleBinding("RoleBinding", "ClusterRole", "view", user))
	answers("warning: member2: pods is forbidden*\n"+found, "get", "pods", "--operation-scope", "members")
	answers("simulated", "logs", web, "-C", "member1", "--limit-bytes", "9")
	answers("NAME CLUSTER CPU(cores) MEMORY(bytes)\nweb-* member1 0m 0Mi", "top", "pod", "-C", "member1")
	answers(`*cannot create resource "pods/exec"*'tidectl grant *`, "exec", web, "-C", "member1", "--", "true")
	s.apply(member1, roleBinding("RoleBinding", "ClusterRole", "edit", user), configMap("local", "mine"))
	answers("web-*", "exec", web, "-C", "member1", "--", "hostname")
	answers("*kind: PropagationPolicy*kind: ConfigMap*", "promote", "cm/local", "-C", "member1", "-o", "yaml")
}

// fetchForwarded waits until a port-forward listens, and returns the answer to a GET there.
func (s scope) fetchForwarded(await func(want string) string) string {
	s.Helper()
	address := strings.Fields(strings.SplitAfter(await("*Forwarding from 127.0.0.1:* -> *\n*"), "Forwarding from ")[1])[0]
	response, err := http.Get("http://" + address)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return string(body)
}

func logsExecAttachAndTop(s scope) {
	s.apply(hub, deployment(2), policy("web", deployments, inTwo))
	s.awaitRollout(web)
	s.load(web, "--cpu", "2", "--memory", "2Gi")
	s.load(web, "--member", "member2", "--cpu", "3")
	pod, node, _ := strings.Cut(s.get(member2, "pods", "{.items[0].metadata.name} {.items[0].spec.nodeName}"), " ")

	s.prints("*Found in cluster member2.\nsimulated container app of pod "+s.namespace+"/"+pod+" started from app:1 on "+node+"*", "logs", pod, unhurried)
	s.prints("simulated", "logs", web, "-C", "member1", "--limit-bytes", "9", unhurried)
	s.refuses("each of member1, member2; choose one with -C", "logs", web, inBoth, unhurried)
	s.refuses("previous terminated container", "logs", pod, "-C", "member2", "-p", unhurried)
	followed := s.streamingVerb("logs", pod, "-C", "member2", "-f", "--tail", "0", unhurried)
	attached := s.streamingVerb("attach", pod, "-C", "member2", "-q", unhurried)

	s.prints("Found in cluster member2.\n"+pod, "exec", pod, inBoth, unhurried, "--", "hostname")
	if got := must(s.T)(s.tryVerb("echo one\necho two\n", "exec", pod, "-i", "-C", "member2", unhurried, "--", "sh")); got != "one\ntwo" {
		s.Errorf("a shell that reads stdin printed %q", got)
	}
	if _, err := s.tryVerb("", "exec", pod, "-C", "member2", unhurried, "--", "sh", "-c", "exit 7"); err == nil || !strings.Contains(err.Error(), "exit status 7") {
		s.Errorf("want the command's exit code, got: %v", err)
	}
	witness := filepath.Join(s.TempDir(), "witness")
	s.refuses("touch: not found", "exec", pod, "-C", "member2", unhurried, "--", "touch", witness)
	if _, err := os.Stat(witness); err == nil {
		s.Error("exec ran a real process")
	}
	followed(pod + " has been up for *\n" + pod + " has been up for *")
	attached(pod + " has been up for *")

	s.apply(member2, `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}`)
	forwarding := s.streamingVerb("port-forward", "service/web", ":80", inBoth, unhurried)
	forwarding("Found in cluster member2.\nForwarding from 127.0.0.1:* -> 8080\n*")
	contains(s.T, s.fetchForwarded(forwarding), "simulated pod "+s.namespace+"/"+pod)
	s.refuses("each of member1, member2; choose one with -C", "port-forward", web, ":80", inBoth, unhurried)

	s.until("the pods' usage", "NAME CLUSTER CPU(cores) MEMORY(bytes)\n"+pod+" member2 3000m 1024Mi\nweb-* member1 1000m 1024Mi", func() (string, error) {
		return s.tryVerb("", "top", "pod", "--sort-by", "cpu", inBoth, unhurried)
	})
	s.prints(pod+" app member2 3000m 1024Mi", "top", "pod", pod, "--containers", "--no-headers", inBoth, unhurried)
	s.prints(pod+" member2 3000m 1024Mi", "top", "pod", pod, "--no-headers", "--operation-scope", "all", unhurried)
	// Other tests' pods may be on the node too.
	var cpu, share int
	usage := s.verb("top", "node", node, "--no-headers", inBoth, unhurried)
	if _, err := fmt.Sscanf(usage, node+" member2 %dm %d%%", &cpu, &share); err != nil || cpu < 3000 || share != cpu/320 {
		s.Errorf("the node's usage is %q", usage)
	}
}

func plainVerbsActOnTheHub(s scope) {
	s.apply(hub, policy("web", deployments, inMember1))
	s.verb("create", "deployment", "web", "--image", "app:1")
	s.verb("label", web, "tier=front")
	s.verb("annotate", web, "owner=shop")
	s.verb("patch", web, "-p", `{"spec":{"minReadySeconds":0,"revisionHistoryLimit":4}}`)
	editor := savedAs(s.T, "editor", "#!/bin/sh\nsed s/app:1/app:2/ \"$1\" >\"$1.new\" && mv \"$1.new\" \"$1\"\n")
	must(s.T)(run("", "env", append([]string{"KUBE_EDITOR=" + editor, filepath.Join(binDir, "tidectl")}, s.verbArgs("edit", web)...)...))
	s.verb("scale", web, "--replicas", "2")
	s.verb("wait", web, "--for", "jsonpath={.status.readyReplicas}=2", "--timeout", patience.String())
	s.prints("*successfully rolled out", "rollout", "status", web)
	s.check(member1, web, "{.metadata.labels.tier} {.metadata.annotations.owner} {.spec.revisionHistoryLimit} {..image} {.spec.replicas}", "front shop 4 app:2 2")
	s.prints("*REVISION*\n1 *", "rollout", "history", web, "-C", "member1", unhurried)

	s.prints("*FIELD: conflictResolution*", "explain", "propagationpolicy.spec.conflictResolution")
	s.refuses("propagationpolicy", "explain", "propagationpolicy", "-C", "member1", unhurried)
	s.prints("clusters.cluster.karmada.io", "api-resources", "--api-group", "cluster.karmada.io", "-o", "name")
	s.prints("", "api-resources", "--api-group", "cluster.karmada.io", "-o", "name", "-C", "member1", unhurried)
	s.prints("*\nmetrics.k8s.io/v1beta1\n*", "api-versions", "-C", "member1", unhurried)
	s.refuses("one cluster at a time", "api-versions", inBoth)
	// Completion soon gives up on a slow hub, and says nothing.
	s.until("the completions", "*member1,member2\nmember1,member3\n*", func() (string, error) { return s.tryVerb("", "__complete", "get", "pods", "-C", "member1,m") })
	s.prints("web-*", "__complete", "logs", "-C", "member1", unhurried, "web")

	s.refuses("unknown shorthand flag: 'C'", "delete", web, "-C", "member1")
	s.verb("delete", web)
	s.await(member1, web, uid, absent)
}

// The Clusters that it adds are never Ready, so nothing is placed there.
func TestCommandsOnClustersAndDeadMembers(t *testing.T) {
	s := memberScope(t, member1)
	const taints = `{range .spec.taints[*]}{.key}={.value}:{.effect} {end}`
	t.Cleanup(func() { s.patch(hub, "clusters/member1", `{"spec":{"taints":null}}`) })
	s.prints("cluster/member1 cordoned (dry run)", "cordon", "member1", "--dry-run")
	s.check(hub, "clusters/member1", taints, "")
	s.prints("cluster/member1 cordoned", "cordon", "member1")
	s.prints("cluster/member1 tainted", "taint", "clusters", "member1", "use=batch:NoSchedule")
	s.refuses("--overwrite", "taint", "cluster/member1", "use=web:NoSchedule")
	s.check(hub, "clusters/member1", taints, "cluster.karmada.io/unschedulable=:NoSchedule use=batch:NoSchedule ")
	s.prints("cluster/member1 untainted", "taint", "clusters", "member1", "use-")
	s.apply(hub, configMap("settings", "one"), policy("all", configMaps, inMember1))
	s.await(hub, "resourcebindings/settings-configmap", verdict("Scheduled"), "NoClusterFit: *member1*unschedulable*")
	s.prints("cluster/member1 uncordoned", "uncordon", "member1")
	s.check(hub, "clusters/member1", taints, "")

	s.await(member1, settings, managed, "true")

	// Its connections are never accepted, as with a member behind a broken link.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t)("", err)
	t.Cleanup(func() { _ = silent.Close() })
	s.apply(hub, `{apiVersion: v1, kind: Secret, metadata: {name: silent}, stringData: {token: unused}}`,
		`{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: afar}, spec: {syncMode: Pull}}`,
		fmt.Sprintf(`{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: silent},
			spec: {syncMode: Push, apiEndpoint: "https://%s", secretRef: {namespace: $NS, name: silent}}}`, silent.Addr()))
	t.Cleanup(func() { s.removeAndAwait(hub, "clusters/afar", "clusters/silent") })
	s.until("the answer beside two members that give none",
		"warning: afar: *\nwarning: silent: gave no answer in 1s*\nNAME CLUSTER DATA AGE ADOPTION\nsettings member1 1 * Y",
		func() (string, error) {
			return s.tryVerb("", "get", settings, "-C", "afar,member1,silent", "--member-timeout=1s")
		})
	must(t)("", silent.Close())
	s.prints("warning: silent: cluster silent is unavailable: *connection refused\nNo resources found * in the clusters that answered.", "get", "pods", "-C", "member1,silent", unhurried)
	s.refuses("no cluster answered", "top", "node", "-C", "afar,silent")
	s.refuses("afar: cluster afar is unavailable: ", "logs", "web", "-C", "afar", unhurried)
	s.refuses("afar: is a pull member", "logs", "web", "-C", "afar", "--via-secret")
	s.refuses("silent: cannot be reached from here", "logs", "web", "-C", "silent", "--via-secret", unhurried)
}

func pluginAndHousekeeping(s scope) {
	dir := s.TempDir()
	must(s.T)("", os.Symlink(filepath.Join(binDir, "tidectl"), filepath.Join(dir, "kubectl-tide")))
	plugin := func(args ...string) string {
		return must(s.T)(run("", "env", append([]string{"PATH=" + dir + ":" + os.Getenv("PATH"), kubectlPath, "tide"}, args...)...))
	}
	contains(s.T, plugin("get", "clusters", "--kubeconfig", hub.kubeconfig()), "member1")
	help := plugin("scale", "--help")
	if contains(s.T, help, "Usage:\n  kubectl tide scale", "  kubectl tide scale --replicas"); strings.Contains(help, "tidectl") {
		s.Errorf("the plugin's help names tidectl:\n%s", help)
	}
	contains(s.T, must(s.T)(tidectl("options")), "--request-timeout", "--karmada-context")
	must(s.T)(run(must(s.T)(tidectl("completion", "bash")), "bash", "-n"))
	refused(s.T, "found no kubeconfig")(run("", "env", "-u", "KUBERNETES_MASTER", "KUBECONFIG="+filepath.Join(dir, "none"), filepath.Join(binDir, "tidectl"), "get", "pods"))
}
