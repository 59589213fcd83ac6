package e2e

import (
	"strings"
	"testing"
)

const (
	prepared   = `grafana.com/prepare-downscale: "true"`
	unprepared = "would skip the preparation"
)

// awaitDecrease waits until trial decreases of a StatefulSet, by a patch and through its scale subresource, get these answers.
func (s scope) awaitDecrease(c *cluster, object, patched, scaled string) {
	s.Helper()
	await := func(want string, args ...string) {
		s.Helper()
		s.until("the answer to kubectl "+args[0], "*"+want+"*", func() (string, error) {
			answer, _ := s.try(c, "", append(args, "--dry-run=server")...) // a refusal is an answer too
			return answer, nil
		})
	}
	await(patched, "patch", object, "-p", `{"spec":{"replicas":1}}`)
	await(scaled, "scale", object, "--replicas=0")
}

func TestNoDownscaleRefusesEveryDecrease(t *testing.T) {
	s := parallelScope(t)
	for _, kind := range []string{"StatefulSet", "Deployment", "ReplicaSet"} {
		s.apply(hub, workload(kind, "kept", 3), workload(kind, "free", 3))
		s.kubectl(hub, "label", kind+"/kept", "grafana.com/no-downscale=true")
		refused(t, "forbids lowering")(s.try(hub, "", "patch", kind+"/kept", "-p", `{"spec":{"replicas":2}}`))
		// The API server's own cache has yet to see the label.
		s.untilTrue("that a scale to zero is refused", func() bool {
			output, _ := s.try(hub, "", "scale", kind+"/kept", "--replicas=0", "--dry-run=server")
			return strings.Contains(output, "forbids lowering")
		})
		s.scale(hub, kind+"/kept", 4)
		s.scale(hub, kind+"/free", 0)
	}
}

func TestAMemberRefusesAnUnpreparedDecrease(t *testing.T) {
	s := parallelScope(t)
	s.apply(hub, policy("all", statefulSets, inMember1), set("ledger", 3, prepared, hooked))
	s.awaitReady(member1, ledger, 3)
	s.awaitDecrease(member1, ledger, unprepared, "scale its template on the hub")
	s.scale(hub, ledger, 2)
	s.await(member1, ledger, replicas, "2")
	s.preparedAt(member1, "ledger-2")
}

// It has a fleet of its own, since the ReplicaTemplate CRD must be there before Tideway.
func TestStandaloneBesideRolloutOperator(t *testing.T) {
	ownLane(t)
	f := ownFleet(t, 1)
	const crd, mirror = definitions + "/replicatemplates.rollout-operator.grafana.com", "statefulsets/mirror"
	const installer = `{.metadata.annotations.tideway\.io/manifest-hash}`
	s, c := f.newScope(t), f.members[0]
	s.await(c, "serviceaccounts/default", "{.metadata.name}", "default")
	s.apply(c, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: replicatemplates.rollout-operator.grafana.com}, spec: {
		group: rollout-operator.grafana.com, scope: Namespaced, names: {kind: ReplicaTemplate, plural: replicatemplates},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
			subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}}]}}`)
	s.awaitEstablished(c, "replicatemplates.rollout-operator.grafana.com")
	s.apply(c, strings.Replace(replicaTemplate(2), "app=ledger", "app=mirror", 1), set("mirror", 1, "rollout-group: all", mirroring))
	kill := s.standalone(c)

	t.Run("only a prepared decrease passes", func(t *testing.T) {
		// The webhook below is named after the set.
		const object = "statefulsets/prepare-downscale"
		s := f.in(t, s.namespace)
		s.apply(c, set("prepare-downscale", 3, prepared, hooked))
		s.awaitReady(c, object, 3)
		s.awaitDecrease(c, object, unprepared, "have it mirror a ReplicaTemplate")
		s.apply(c, set("ledger", 3, ""))
		s.awaitDecrease(c, ledger, "patched", "scaled")
		s.apply(c, set("copy", 2, prepared, hooked, "tideway.io/hub: another"))
		s.awaitDecrease(c, "statefulsets/copy", "scale its template on the hub", "scale its template on the hub")
		s.apply(c, cron("night", "{apiVersion: apps/v1, kind: StatefulSet, name: prepare-downscale}", `{name: down, schedule: "@every 1s", targetReplicas: 2}`))
		s.await(c, object, replicas, "2")

		// A webhook counts in its own namespace, for the resources that it sees, and for as long as it exists.
		elsewhere := f.in(t, "default")
		elsewhere.apply(c, set("ledger", 2, prepared, hooked))
		t.Run("with a webhook", func(t *testing.T) {
			s := f.in(t, s.namespace)
			s.slowUpdates(c, 0, object)
			s.awaitDecrease(c, object, "patched", unprepared)
			f.in(t, "default").awaitDecrease(c, ledger, unprepared, unprepared)
		})
		s.awaitDecrease(c, object, unprepared, unprepared)
	})
	t.Run("its CRD is replaced only in a takeover", func(t *testing.T) {
		s := f.in(t, s.namespace)
		s.awaitWhy(c, mirror, "left to rollout-operator, because the ReplicaTemplate CRD is not Tideway's;")
		s.check(c, crd, installer, "")

		kill()
		told := s.in(t, "tideway-system").installChart(c, "standalone", "replicas=0", "standalone.takeOverFromRolloutOperator=true")
		told.kubectl(c, "delete", "lease", "tideway-hub", "--ignore-not-found")
		told.start()
		s.await(c, mirror, replicas, "2")
		s.check(c, crd, "{.spec.names.categories[0]}", "all")

		// With Tideway's CRD, the cluster's own autoscaler finds the mirror's pods.
		s.apply(c, nativeHPA("size", "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}", "maxReplicas: 3, "+byCPU))
		s.load(mirror, "--cpu", "1", "--member", c.name)
		s.await(c, mirror, replicas, "3")
	})
}
