package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// pullFleet has one push member, and one, edge, whose agent is a local process.
type pullFleet struct {
	*fleet
	edge        *cluster
	way         *severable
	token, hash string
	files       string

	// account is the member as the deployed agent would reach it.
	account *cluster
	agent   *exec.Cmd
}

func newPullFleet(t *testing.T) *pullFleet {
	p := &pullFleet{fleet: ownFleet(t, 2), files: t.TempDir()}
	p.edge = p.members[1]
	must(t)(tidectl("unjoin", "member2", "--kubeconfig", p.hub.kubeconfig(), "--cluster-kubeconfig", p.edge.kubeconfig()))
	printed := strings.Fields(must(t)(tidectl("token", "create", "--kubeconfig", p.hub.kubeconfig(), "--print-register-command")))
	p.way, p.token, p.hash = newSeverable(t, printed[2]), printed[4], printed[6]
	t.Cleanup(func() {
		if p.agent != nil {
			p.stopAgent(t)
		}
		if t.Failed() {
			t.Log("The agent's log:\n" + tailOf(p.agentLog(), ""))
		}
	})
	return p
}

// newScope leaves its namespace behind, since the sandbox goes anyway and deleting one is slow.
func (p *pullFleet) newScope(t *testing.T) scope {
	t.Helper()
	s := p.in(t, "test-"+rand.String(6))
	s.kubectl(p.hub, "create", "namespace", s.namespace)
	return s
}

// register takes flags that replace the usual ones.
func (p *pullFleet) register(flags ...string) (string, error) {
	return tidectl(slices.Concat([]string{
		"register", p.way.address, "--token", p.token, "--discovery-token-ca-cert-hash", p.hash, "--kubeconfig", p.edge.kubeconfig(), "--cluster-name", "member2",
	}, flags)...)
}

// as returns a cluster whose kubeconfig has a token in place of the administrator's certificate.
func (p *pullFleet) as(t *testing.T, c *cluster, token string) *cluster {
	t.Helper()
	config, err := clientcmd.LoadFromFile(c.kubeconfig())
	dir, dirErr := os.MkdirTemp(p.files, "")
	if err = errors.Join(err, dirErr); err != nil {
		t.Fatal(err)
	}
	config.AuthInfos[c.name] = &clientcmdapi.AuthInfo{Token: token}
	other := &cluster{name: c.name, path: filepath.Join(dir, "kubeconfig")}
	if err := clientcmd.WriteToFile(*config, other.path); err != nil {
		t.Fatal(err)
	}
	return other
}

// narrowRights leaves the agent's account what docs/pull.md lists, for ConfigMaps, LimitRanges, Deployments and StatefulSets.
func (p *pullFleet) narrowRights(t *testing.T) {
	s := p.in(t, "tideway-system")
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1"
	s.apply(p.edge, `{`+rbac+`, kind: ClusterRole, metadata: {name: "tideway-agent:$NS"}, rules: [
		{apiGroups: ["", apps], resources: [namespaces, configmaps, limitranges, deployments, statefulsets], verbs: [get, list, watch, create, patch, delete]},
		{apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [get]},
		{apiGroups: [apps], resources: [deployments/scale], verbs: [update]}, {apiGroups: [admissionregistration.k8s.io], resources: ["*"], verbs: [list, watch]},
		{apiGroups: [metrics.k8s.io], resources: ["*"], verbs: [get, list]},
		{apiGroups: [""], resources: [pods], verbs: [get, list]}, {apiGroups: [""], resources: [pods/proxy], verbs: [create, delete]},
		{apiGroups: ["", coordination.k8s.io], resources: [nodes, leases], verbs: [list]}]}`,
		`{`+rbac+`, kind: Role, metadata: {name: agent}, rules: [
		{apiGroups: [""], resources: [secrets], resourceNames: [tideway-agent], verbs: [get, update]}, {apiGroups: [""], resources: [events], verbs: [create, patch]},
		{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]}`)
	s.kubectl(p.edge, "create", "rolebinding", "agent", "--role=agent", "--serviceaccount="+s.namespace+":tideway-agent")
	p.account = p.as(t, p.edge, s.kubectl(p.edge, "create", "token", "tideway-agent"))
}

// startAgent runs the deployed container's command.
func (p *pullFleet) startAgent(t *testing.T) {
	t.Helper()
	command := strings.Fields(p.in(t, "tideway-system").get(p.edge, "deployments/tideway-agent", "{.spec.template.spec.containers[0].command[*]}"))
	log, err := os.OpenFile(filepath.Join(p.dir, "logs", "agent.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	agent := exec.Command(filepath.Join(binDir, command[0]), append(command[1:],
		"--kubeconfig", p.account.kubeconfig(), "--token-lifetime=10m", "--metrics-bind-address=0", "--health-probe-bind-address=0")...)
	agent.Stderr = log
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	p.agent = agent
}

func (p *pullFleet) stopAgent(t *testing.T) {
	t.Helper()
	// One whose account has been deleted may have lost its lease and ended already.
	if err := errors.Join(p.agent.Process.Signal(syscall.SIGTERM), p.agent.Wait()); err != nil {
		t.Logf("stopping the agent: %v", err)
	}
	p.agent = nil
}

func (p *pullFleet) agentLog() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "logs", "agent.log")) // there is none before the agent starts
	return string(text)
}

func (p *pullFleet) agentToken(t *testing.T) string {
	t.Helper()
	token, err := base64.StdEncoding.DecodeString(p.in(t, "tideway-system").get(p.edge, "secrets/tideway-agent", "{.data.token}"))
	return must(t)(string(token), err)
}

// work reads a field of the Work for an object in a scope's namespace, and returns nothing if there is none.
func (p *pullFleet) work(s scope, path string) string {
	const name = "web"
	s.Helper()
	all := p.in(s.T, "karmada-es-member2").get(p.hub, pulledWorks, fmt.Sprintf(`{range .items[*]}{.spec.order.namespace}/{.spec.order.name} %s{"\n"}{end}`, path))
	for line := range strings.SplitSeq(all, "\n") {
		if value, found := strings.CutPrefix(line, s.namespace+"/"+name+" "); found {
			return value
		}
	}
	return ""
}

// severable forwards connections on loopback, except while it is cut.
type severable struct {
	address string

	mu      sync.Mutex
	severed bool
	open    []net.Conn
}

func newSeverable(t *testing.T, to string) *severable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	w := &severable{address: listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close(); w.cut(true) })
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			w.forward(in, to)
		}
	}()
	return w
}

func (w *severable) forward(in net.Conn, to string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.severed {
		if out, err := net.Dial("tcp", to); err == nil {
			w.open = append(w.open, in, out)
			pipe := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
			go pipe(in, out)
			go pipe(out, in)
			return
		}
	}
	_ = in.Close()
}

func (w *severable) cut(severed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.open {
		_ = conn.Close()
	}
	w.severed, w.open = severed, nil
}
