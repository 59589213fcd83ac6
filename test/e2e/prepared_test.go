package e2e

import (
	"fmt"
	"testing"
)

const (
	toLedger   = "{apiVersion: apps/v1, kind: StatefulSet, name: ledger}"
	prepared   = `grafana.com/prepare-downscale: "true"`
	unprepared = "would skip the preparation"
	// lowered is a count, the one to restore, and who holds it.
	lowered = `{.spec.replicas} {.metadata.labels.tideway\.io/held} {.metadata.annotations.tideway\.io/held-by}`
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

// sleepInSteps takes a ledger of three, whose plan is on one cluster and whose pods are in another or the same, through a
// sleep that is called off halfway and then through a whole one.
func sleepInSteps(s scope, plans, pods *cluster, where, restores string) {
	hours := func(times string) string { return scalingPlan("shop", toLedger, sleeping(times+where)) }
	s.awaitReady(pods, ledger, 3)
	h := s.record(pods, "statefulsets")
	s.kubectl(pods, "annotate", "pod/ledger-1", "sandbox.tideway.io/http-status=500")
	s.apply(plans, hours(opened))
	s.await(pods, ledger, lowered, "2 "+restores+" plan:shop")
	s.preparedAt(pods, "ledger-0")

	s.apply(plans, hours(closed))
	s.awaitEvent(pods, "Cancelled: ledger-0 DELETE :7070/drain")
	s.await(pods, ledger, lowered, "3  ")
	s.awaitReady(pods, ledger, 3)

	s.kubectl(pods, "annotate", "pod/ledger-1", "sandbox.tideway.io/http-status-")
	s.apply(plans, hours(opened))
	s.await(pods, ledger, lowered, "0 "+restores+" plan:shop")
	s.kubectl(plans, "delete", shopPlan, "--timeout", patience.String())
	h.awaitCounts("ledger", "3 2 3 *0 3")
}

func TestMembersPodsArePreparedBeforeTheyGo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ labels, scope, restores string }{
		"the fleet sleeps":                  {"", "", "*"},
		"a cluster sleeps on its own count": {`resourcetemplate.karmada.io/retain-replicas: "true"`, ", perCluster: {}", "3"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallelScope(t)
			s.apply(hub, policy("all", statefulSets, inMember1), set("ledger", 3, c.labels, draining("1s")))
			sleepInSteps(s, hub, member1, c.scope, c.restores)
		})
	}
	t.Run("the member refuses a decrease", func(t *testing.T) {
		s := parallelScope(t)
		s.apply(hub, policy("all", statefulSets, inMember1), set("ledger", 3, prepared, hooked))
		s.awaitReady(member1, ledger, 3)
		s.awaitDecrease(member1, ledger, unprepared, "scale its template on the hub")
		s.scale(hub, ledger, 2)
		s.await(member1, ledger, replicas, "2")
		s.preparedAt(member1, "ledger-2")
	})
	t.Run("a hold makes the last-moment call", func(t *testing.T) {
		s := parallelScope(t)
		s.apply(hub, policy("all", statefulSets+", "+deployments, inMember1), set("ledger", 1, prepared, hooked, draining("30m")), workload("Deployment", "db", 0))
		s.awaitReady(member1, ledger, 1)
		s.apply(hub, watchdog("guard", "dependsOn: "+targetDeployment("db"), "{ref: "+toLedger+", scaleDown: {}, scaleUp: {}}"))
		s.await(member1, ledger, lowered, "0 1 guard")
		s.await(member1, "events", calls, "ledger-0 POST :8080/shutdown")
	})
}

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
	s.apply(c, replicaTemplate(2), set("mirror", 1, "rollout-group: all", mirroring))
	kill := s.standalone(c)

	t.Run("a sleep drains", func(t *testing.T) {
		s := f.in(t, s.namespace)
		s.apply(c, set("ledger", 3, "", draining("1s")))
		sleepInSteps(s, c, c, "", "3")
	})
	t.Run("only a prepared decrease passes", func(t *testing.T) {
		// The webhook below is named after the set.
		const object = "statefulsets/prepare-downscale"
		s := f.in(t, s.namespace)
		s.apply(c, set("prepare-downscale", 3, prepared, hooked))
		s.awaitReady(c, object, 3)
		s.awaitDecrease(c, object, unprepared, "have it mirror a ReplicaTemplate")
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
	t.Run("a mirror is left to it", func(t *testing.T) {
		s := f.in(t, s.namespace)
		left := func(sign string) { s.awaitWhy(c, mirror, fmt.Sprintf("left to rollout-operator, because %s;", sign)) }
		left("the ReplicaTemplate CRD is not Tideway's")
		s.check(c, mirror, replicas, "1")
		s.check(c, crd, installer, "")

		kill()
		told := s.in(t, "tideway-system").installChart(c, "standalone", "replicas=0", "standalone.takeOverFromRolloutOperator=true")
		told.kubectl(c, "delete", "lease", "tideway-hub", "--ignore-not-found")
		stop := told.start()
		s.await(c, mirror, replicas, "2")
		s.check(c, crd, "{.spec.names.categories[0]}", "all")

		// With the CRD taken over, as an earlier version left it, the Deployment is the sign.
		stop()
		s.apply(c, workload("Deployment", "rollout-operator", 1))
		s.scale(c, size, 3)
		s.standalone(c)
		left("it runs here as Deployment rollout-operator")
		s.check(c, mirror, replicas, "2")
		s.scale(c, "deployments/rollout-operator", 0)
		s.await(c, mirror, replicas, "3")
	})
}
