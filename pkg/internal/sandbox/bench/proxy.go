package main

import (
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
	"github.com/tideway-io/tideway/pkg/internal/setup/register"
)

// gets is how many requests give a median and a 99th percentile.
const gets = 2000

// proxy times a small GET through clusters/proxy. It must be the last phase, since it turns a member to pull mode.
func (b *bench) proxy() {
	b.leader.Stop(syscall.SIGTERM)
	webhook, err := measure.FreeAddress()
	check(err)
	b.leader = b.launch("--aggregated-apis", "--webhook-url", "https://"+webhook)
	push, pull := b.members[0], b.members[1]
	b.turnToPull(pull)
	b.quiet()
	b.timeGets("push", push)
	b.timeGets("pull", pull)
}

func (b *bench) turnToPull(m *cluster) {
	check(join.Unjoin(b.ctx, join.Leave{Name: m.name, Hub: b.hub.config, Member: m.config, Wait: time.Minute}))
	tokens, err := register.TokensOf(b.ctx, b.hub.config)
	check(err)
	request := register.Request{Endpoint: b.hub.config.Host, Member: m.config, Namespace: install.Namespace, Cluster: agentv1alpha1.RegistrationSpec{Cluster: m.name}}
	request.Hashes, err = tokens.Hashes(b.ctx)
	check(err)
	request.Token, err = tokens.Create(b.ctx, time.Hour, "")
	check(err)
	_, err = register.Register(b.ctx, request)
	check(err)
	b.awaitStart(b.launcher.Start("agent", "--kubeconfig", b.folder.Kubeconfig(m.name)))
	b.awaitCluster(m, (*clusterv1alpha1.Cluster).Ready)
}

// timeGets takes turns between the two ways, so that both meet the same machine.
func (b *bench) timeGets(mode string, m *cluster) {
	config := rest.CopyConfig(b.hub.config)
	config.Host += "/apis/" + clusterv1alpha1.GroupVersion.String() + "/clusters/" + m.name + "/proxy"
	through := kubernetes.NewForConfigOrDie(config)
	get := func(client kubernetes.Interface) error {
		_, err := client.CoreV1().Namespaces().Get(b.ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	}
	timed := func(client kubernetes.Interface) time.Duration {
		began := time.Now()
		check(get(client))
		return time.Since(began).Round(10 * time.Microsecond)
	}
	until(b.ctx, "the proxy to "+m.name, 100*time.Millisecond, func() bool { return get(through) == nil })
	var direct, proxied measure.Times
	for range gets {
		direct, proxied = append(direct, timed(m.client)), append(proxied, timed(through))
	}
	b.report.Figure("a small GET in a "+mode+" member (median; 99%)", "%v; %v through the proxy, and %v; %v directly", proxied.Median(), proxied.Percentile(99), direct.Median(), direct.Percentile(99))
}
