package scenarios

import (
	"fmt"
	"testing"
)

// Each kind has its own watch, so the hub may hear of two writes in the other order.
func TestOneApplyWorksThoughAWatchLags(t *testing.T) {
	s := newScope(t)
	lazy := func(placement string) string {
		return policy("lazy", "{apiVersion: v1, kind: ConfigMap, name: first}, {apiVersion: v1, kind: ConfigMap, name: second}", "activationPreference: Lazy, "+placement)
	}
	s.apply(hub, lazy(inMember1), configMap("first", "a"), policy("web", deployments, "propagateDeps: true, "+inMember1))
	s.await(member1, "configmaps/first", managed, "true")
	s.await(hub, "propagationpolicies/web", condition("Ready", "status"), "True")

	catchUp := s.lag("cache of PropagationPolicy")
	s.apply(hub, lazy(duplicated), configMap("first", "b"), configMap("second", "b"))
	s.await(hub, "configmaps/second", `{.metadata.annotations.propagationpolicy\.karmada\.io/name}`, "lazy")
	catchUp()
	s.awaitEach("configmaps/first", "{.data.key}", "b", "b", "b")
	s.awaitEach("configmaps/second", "{.data.key}", "b", "b", "b")

	catchUp = s.lag("ConfigMap")
	s.apply(hub, configMap("settings", "a"), withPod(deployment(1), "volumes: [{name: a, configMap: {name: settings}}]"))
	s.await(hub, webBinding, shares, "member1=1")
	s.scale(hub, web, 2)
	s.await(hub, webBinding, shares, "member1=2")
	s.apply(hub, workload("Deployment", "later", 1))
	s.await(member1, "deployments/later", managed, "true")
	s.settle()
	s.check(member1, web, uid, absent)
	catchUp()
	s.await(member1, web, managed, "true")
	s.check(member1, settings, managed, "true")
}

func TestCopiesGoThoughTheirKindWentFirst(t *testing.T) {
	s := newScope(t)
	const binding = "resourcebindings/one-widget"
	crd := "widgets." + s.namespace + ".example"
	s.apply(member1, widgetCRD)
	s.await(hub, "clusters/member1", "{.status.apiEnablements[*].groupVersion}", "*"+s.namespace+"*")
	widget := s.installWidgets()
	s.apply(hub, policy("all", "{apiVersion: $NS.example/v1, kind: Widget}", inMember1), "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}, spec: {size: 1}}")
	s.await(hub, binding, condition("FullyApplied", "status"), "True")

	// A second owner keeps the garbage collector, which may have learnt of the kind in time, from doing the hub's work.
	s.kubectl(hub, "patch", binding, "--type=json", "-p", fmt.Sprintf(
		`[{"op": "add", "path": "/metadata/ownerReferences/-", "value": {"apiVersion": "v1", "kind": "Namespace", "name": %q, "uid": %q}}]`,
		s.namespace, s.get(hub, "namespaces/"+s.namespace, uid)))

	// The hub is busy with an edit until it is too late to ask whether the widget still exists.
	s.settle()
	s.patch(hub, widget, `{"spec":{"size":2}}`)
	s.duringWrite(hub, binding, func() {
		s.kubectl(hub, "delete", widget)
		s.apply(hub, "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: later}, spec: {size: 1}}")
		s.await(hub, "resourcebindings/later-widget", shares, "member1*") // so it has heard of the deletion
		s.kubectl(hub, "delete", "crd", crd)
	})
	s.await(member1, widget, uid, absent)
	s.await(hub, binding, uid, absent)
}
