package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/kubebin"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/simulator"
	"github.com/tideway-io/tideway/pkg/pki"
)

// housekeeping is all that a hub's controller manager runs. A workload controller would start pods on the hub.
const housekeeping = "namespace,garbagecollector,serviceaccount,serviceaccount-token,clusterrole-aggregation,tokencleaner"

// autoscalerPeriod spares whoever watches a sandbox the usual 15 s. Tideway takes the same flag.
const autoscalerPeriod = "--horizontal-pod-autoscaler-sync-period=2s"

// cluster is the hub or a member.
type cluster struct {
	*supervisor
	name string
}

func (c cluster) file(name string) string { return c.Folder.path("data", c.name, name) }

func (c cluster) program(name string, args ...string) program {
	return program{path: filepath.Join(c.KubeBin, name), args: args, log: filepath.Join(c.Folder.Logs(), c.name+"-"+name+".log")}
}

func (s *supervisor) clusterPart(name string) (*part, error) {
	c := cluster{s, name}
	if err := c.writeCredentials(); err != nil {
		return nil, err
	}
	if err := errors.Join(c.writeEgress(), c.writeAuthentication(), c.writeAuditPolicy()); err != nil {
		return nil, err
	}
	config, err := kubeconfig.Load(c.file(adminKubeconfig), "")
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	if err := c.serveEgress(client); err != nil {
		return nil, err
	}

	p := &part{name: name, address: config.Host, stages: []stage{{
		programs: []program{c.apiServer()},
		ready: func(ctx context.Context) error {
			return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		},
	}, {
		programs: c.controllers(),
		ready: func(ctx context.Context) error {
			_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
			return err
		},
	}}}
	if name != Hub && !s.Inert {
		p.stages = append(p.stages, stage{
			begin: func(ctx context.Context) error {
				return errors.Join(simulator.StartNodes(ctx, name, config), s.fleet.Join(ctx, name, client), simulator.RegisterMetrics(ctx, config, config.CAData))
			},
			ready: func(ctx context.Context) error { return simulator.NodesReady(ctx, client) },
		})
	}
	return p, nil
}

func (c cluster) serveEgress(client kubernetes.Interface) error {
	egress, err := net.Listen("unix", c.socket(c.name))
	if err != nil {
		return err
	}
	if c.name == Hub {
		go serveHubEgress(c.lifetime, egress)
		return nil
	}
	metrics, err := c.serveMetrics()
	if err == nil {
		go simulator.ServeEgress(c.lifetime, egress, client, metrics)
	}
	return err
}

func (c cluster) serveMetrics() (*simulator.Metrics, error) {
	ca, err := c.authority("ca")
	if err != nil {
		return nil, err
	}
	serving, err := ca.Issue(pki.Subject{Name: "metrics", Hosts: []string{simulator.MetricsName}})
	if err != nil {
		return nil, err
	}
	return c.fleet.ServeMetrics(c.lifetime, c.name, serving)
}

func (c cluster) apiServer() program {
	// A hub runs no pods, so nothing may wait for one or fill one in. A member's nodes are never in doubt at first.
	own := []string{
		"--disable-admission-plugins=TaintNodesByCondition", "--anonymous-auth=false", "--audit-policy-file=" + c.file(auditPolicyFile),
		"--audit-log-path=" + filepath.Join(c.Folder.Logs(), c.name+"-audit.log"), "--audit-log-maxsize=10", "--audit-log-maxbackup=1",
	}
	if c.name == Hub {
		own = []string{
			"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
			"--enable-bootstrap-token-auth", "--authentication-config=" + c.file(authenticationFile),
		}
	}
	return c.program(kubebin.APIServer, append(own,
		"--etcd-servers=unix://"+c.socket("etcd"), "--etcd-prefix=/"+c.name,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", c.state.Ports[c.name]),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--egress-selector-config-file="+c.file(egressFile), "--kubelet-preferred-address-types=InternalIP",
		"--tls-cert-file="+c.file("server.crt"), "--tls-private-key-file="+c.file("server.key"),
		"--client-ca-file="+c.file("ca.crt"), "--authorization-mode=RBAC",
		"--service-account-key-file="+c.file(tokenKey), "--service-account-signing-key-file="+c.file(tokenKey),
		"--service-account-issuer=https://"+c.name+".sandbox.invalid",
		"--requestheader-client-ca-file="+c.file("front-proxy-ca.crt"), "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file="+c.file("front-proxy.crt"), "--proxy-client-key-file="+c.file("front-proxy.key"),
		"--allow-privileged=true", "--profiling=false",
	)...)
}

func (c cluster) controllers() []program {
	common := []string{"--kubeconfig=" + c.file(adminKubeconfig), "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400"}
	manager := append([]string{
		"--service-account-private-key-file=" + c.file(tokenKey), "--root-ca-file=" + c.file("ca.crt"),
		"--flex-volume-plugin-dir=" + c.file("volume-plugins"),
	}, common...)
	if c.name == Hub || c.Inert {
		return []program{c.program(kubebin.ControllerManager, append(manager, "--controllers="+housekeeping)...)}
	}
	return []program{
		c.program(kubebin.ControllerManager, append(manager, autoscalerPeriod, "--node-monitor-period=2s", "--node-monitor-grace-period="+simulator.HeartbeatTimeout.String())...),
		c.program(kubebin.Scheduler, common...),
	}
}

const egressFile, authenticationFile, auditPolicyFile = "egress.json", "authentication.json", "audit-policy.json"

// writeAuditPolicy has a member record who reads a pod's log or enters it.
func (c cluster) writeAuditPolicy() error {
	if c.name == Hub {
		return nil
	}
	return writeFile(c.file(auditPolicyFile), []byte(`{
  "apiVersion": "audit.k8s.io/v1",
  "kind": "Policy",
  "omitStages": ["RequestReceived"],
  "rules": [{"level": "Metadata", "resources": [{"group": "", "resources": ["pods/log", "pods/exec", "pods/attach", "pods/portforward"]}]}]
}
`))
}

// writeAuthentication lets anybody read the hub's certificate authority, as tidectl register must, and nothing else.
func (c cluster) writeAuthentication() error {
	if c.name != Hub {
		return nil
	}
	return writeFile(c.file(authenticationFile), []byte(`{
  "apiVersion": "apiserver.config.k8s.io/v1beta1",
  "kind": "AuthenticationConfiguration",
  "anonymous": {"enabled": true, "conditions": [{"path": "/api/v1/namespaces/kube-public/configmaps/cluster-info"}]}
}
`))
}

// writeEgress sends whatever an API server would dial in its cluster to the simulator. Pod, Service and node
// addresses are made up, and may be somebody's on the real network.
func (c cluster) writeEgress() error {
	socket, _ := json.Marshal(c.socket(c.name)) // a string always encodes
	return writeFile(c.file(egressFile), fmt.Appendf(nil, `{
  "apiVersion": "apiserver.k8s.io/v1beta1",
  "kind": "EgressSelectorConfiguration",
  "egressSelections": [{"name": "cluster", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": %s}}}}]
}
`, socket))
}
