package downscale

import (
	"errors"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

const standalonePolicy = "prepare-downscale.tideway.io"

// guarded is a cluster with a process that has yet to guard it.
type guarded struct {
	*testing.T
	machine *machine.Machine
	server  *apiserver.Server
	process *machine.Process
	cluster Cluster
}

func newGuarded(t *testing.T) guarded {
	g := guarded{T: t, machine: machine.New(time.Unix(1000, 0))}
	g.server = apiserver.New(apiserver.Options{Name: "east", Clock: g.machine})
	g.process = g.machine.Start("tideway")
	connection := g.process.Connect(g.server)
	g.cluster = Cluster{Name: "east", Runtime: g.process, Typed: connection.Typed(), Dynamic: connection.Dynamic()}
	return g
}

func (g guarded) create(manifest string) {
	g.Helper()
	if _, err := g.server.Writer("user").Create(build.Object(manifest)); err != nil {
		g.Fatal(err)
	}
}

// expectAfter lets time pass, and checks how many policies are then installed and bound.
func (g guarded) expectAfter(duration time.Duration, want int) {
	g.Helper()
	if _, err := g.machine.RunFor(duration, 1000); err != nil {
		g.Fatal(err)
	}
	policies := apiserver.FindAll[admissionv1.ValidatingAdmissionPolicy](g.server, "")
	bindings := apiserver.FindAll[admissionv1.ValidatingAdmissionPolicyBinding](g.server, "")
	if len(policies) != want || len(bindings) != want {
		g.Fatalf("there are %d policies and %d bindings, want %d", len(policies), len(bindings), want)
	}
}

func TestCopiesAreGuardedOnceOneAsksForIt(t *testing.T) {
	g := newGuarded(t)
	set := func(name, labels string) string {
		return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: default, name: ` + name + `, labels: {` + labels + `}},
  spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: app}]}}}}`
	}
	g.cluster.GuardCopies(g.process.Context())
	g.create(set("plain", `karmada.io/managed: "true"`))
	g.create(set("local", `grafana.com/prepare-downscale: "true"`))
	g.expectAfter(time.Minute, 0)
	g.create(set("prepared", `karmada.io/managed: "true", grafana.com/prepare-downscale: "true"`))
	g.expectAfter(0, 2)
}

func TestARefusedOrDeletedPolicyIsInstalledAgain(t *testing.T) {
	g := newGuarded(t)
	g.server.Admit = func(apiserver.Change) error { return errors.New("not now") }
	g.cluster.Guard(g.process.Context())
	g.expectAfter(0, 0)
	g.server.Admit = nil
	g.expectAfter(firstRetry, 2)

	if err := g.server.Writer("user").Delete(apiserver.RefOf[admissionv1.ValidatingAdmissionPolicy]("", standalonePolicy)); err != nil {
		t.Fatal(err)
	}
	g.expectAfter(recheckEvery, 2)
}

func TestANewWebhookIsLetThroughAtOnce(t *testing.T) {
	g := newGuarded(t)
	g.cluster.Guard(g.process.Context())
	g.expectAfter(0, 2)
	g.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: operator}, webhooks: [{
  name: prepare-downscale.example.com, namespaceSelector: {matchLabels: {team: blue}},
  rules: [{operations: [UPDATE], apiGroups: [apps], resources: [statefulsets]}]}]}`)
	g.expectAfter(0, 2)
	installed := apiserver.Find[admissionv1.ValidatingAdmissionPolicy](g.server, "", standalonePolicy)
	if expression := installed.Spec.Validations[0].Expression; !strings.Contains(expression, "'blue'") {
		t.Errorf("the policy allows only %s", expression)
	}
}
