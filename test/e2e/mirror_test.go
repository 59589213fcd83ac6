package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	statefulSets = "{apiVersion: apps/v1, kind: StatefulSet}"
	size         = "replicatemplates/size"
	ledger       = "statefulsets/ledger"

	mirroring = `grafana.com/rollout-mirror-replicas-from-resource-name: size, grafana.com/rollout-mirror-replicas-from-resource-kind: ReplicaTemplate,
		grafana.com/rollout-mirror-replicas-from-resource-api-version: rollout-operator.grafana.com/v1`
	hooked = `grafana.com/prepare-downscale-http-path: shutdown, grafana.com/prepare-downscale-http-port: "8080"`
	// calls are the Events in which the simulated pods say what they were told.
	calls = `{.items[?(@.source.component=="sandbox")].message}`
)

func replicaTemplate(count int) string {
	return fmt.Sprintf("{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, metadata: {name: size}, spec: {replicas: %d, labelSelector: app=ledger}}", count)
}

func draining(delay string) string {
	return fmt.Sprintf(`grafana.com/rollout-delayed-downscale: %s, grafana.com/rollout-prepare-delayed-downscale-url: "http://any:7070/drain"`, delay)
}

func following(leader string) string { return "grafana.com/rollout-downscale-leader: " + leader }

// set is a StatefulSet whose pods start side by side.
func set(name string, count int, labels string, annotations ...string) string {
	return strings.Replace(workload("StatefulSet", name, count), "}, spec: {",
		fmt.Sprintf(", labels: {%s}, annotations: {%s}}, spec: {podManagementPolicy: Parallel, ", labels, strings.Join(annotations, ", ")), 1)
}

func (s scope) awaitReady(c *cluster, object string, count int) {
	s.Helper()
	s.await(c, object, replicas+" {.status.readyReplicas}", fmt.Sprint(count, " ", count))
}

// preparedAt waits until a pod has been told to drain, and returns when that was. The pod may have gone since.
func (s scope) preparedAt(c *cluster, pod string) (at time.Time) {
	s.Helper()
	s.until("the last call to "+pod, "POST *", func() (call string, err error) {
		all, err := s.read(c, "events", `{range .items[?(@.source.component=="sandbox")]}{.firstTimestamp} {.message}{"\n"}{end}`)
		for line := range strings.Lines(all) {
			if stamp, rest, found := strings.Cut(line, " "+pod+" "); found {
				call = rest
				at, err = time.Parse(time.RFC3339, stamp)
			}
		}
		return call, err
	})
	return at
}

// shortenDrain gives the ledger a delay that ends in a few seconds for a pod that began then, and returns it. Until that, a
// long delay lets a test look at a drain for as long as a slow machine needs.
func (s scope) shortenDrain(c *cluster, began time.Time) time.Duration {
	s.Helper()
	delay := time.Since(began).Round(time.Second) + 4*time.Second
	s.kubectl(c, "annotate", "--overwrite", ledger, fmt.Sprintf("grafana.com/rollout-delayed-downscale=%.0fs", delay.Seconds()))
	return delay
}

func (s scope) awaitWhy(c *cluster, object, want string) {
	s.Helper()
	s.until("tidectl why", "*"+want+"*", func() (string, error) { return s.why(c, object) })
}

func TestStandaloneMirrors(t *testing.T) {
	s := parallelScope(t)
	c := member2
	kill := s.standalone(c)
	h := s.record(c, "statefulsets")
	s.apply(c, replicaTemplate(7), set("ledger", 1, "rollout-group: ledger", mirroring, draining("30m")))
	s.awaitReady(c, ledger, 7)

	// Two pods' clocks are an hour behind, which gains them nothing.
	s.kubectl(c, "annotate", "pod/ledger-5", "pod/ledger-6", "sandbox.tideway.io/clock-offset=-1h")
	s.scale(c, size, 5)
	s.awaitWhy(c, ledger, "on the way to 5, pod ledger-6 drains until")
	s.scale(c, size, 3)
	s.awaitWhy(c, ledger, "on the way to 3, pod ledger-6 drains until")
	second := s.preparedAt(c, "ledger-3")
	s.check(c, size, "{.status.replicas}", "7")

	// Each step lands when its own delay ends. With their clocks put right, the two tell a new process that they began an hour ago.
	kill()
	s.kubectl(c, "annotate", "pod/ledger-5", "pod/ledger-6", "sandbox.tideway.io/clock-offset-")
	kill = s.standalone(c)
	h.awaitCounts("ledger", "1 7*5")
	s.awaitWhy(c, ledger, "on the way to 3, pod ledger-4 drains until")
	delay := s.shortenDrain(c, second)
	h.awaitCounts("ledger", "1 7*5*3")
	s.notBefore("the second step", second.Add(delay), h.reached("ledger", 3))
	s.check(c, "events", calls, "ledger-3 POST :7070/drain ledger-4 POST :7070/drain ledger-5 POST :7070/drain ledger-6 POST :7070/drain")
	s.await(c, size, "{.status.replicas}", "3")

	// An increase cancels, also one that is made while no process runs.
	s.kubectl(c, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=1d6h")
	s.scale(c, size, 1)
	s.preparedAt(c, "ledger-1")
	s.scale(c, size, 2)
	s.awaitEvent(c, "Cancelled: ledger-1 DELETE :7070/drain")
	kill()
	s.scale(c, size, 4)
	s.standalone(c)
	s.awaitEvent(c, "Cancelled: ledger-2 DELETE :7070/drain")
	s.awaitReady(c, ledger, 4)

	// A failing pod stops the decrease where it stands, until it is given up.
	s.kubectl(c, "annotate", "pod/ledger-2", "sandbox.tideway.io/http-status=500")
	s.kubectl(c, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=1s")
	s.scale(c, size, 1)
	s.await(c, ledger, replicas, "3")
	s.awaitEvent(c, "DrainFailed: pod ledger-2 cannot be prepared, so the decrease to 1 stops at it: * 500 Internal Server Error; mend the pod*")
	s.awaitWhy(c, ledger, "base*1, taken from ReplicaTemplate size*pod ledger-2 cannot be prepared")
	s.check(c, ledger, replicas, "3")
	s.kubectl(c, "annotate", ledger, "tideway.io/drain-timeout=2s")
	s.await(c, ledger, replicas, "1")
	s.awaitEvent(c, "DrainSkipped: *without ledger-2 having answered*")

	// The cluster's own autoscaler can drive the template, and a forced count beats it.
	s.apply(c, nativeHPA("size", "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}", "maxReplicas: 3, "+byCPU))
	s.load(ledger, "--cpu", "1", "--member", c.name)
	s.await(c, ledger, replicas, "3")
	s.kubectl(c, "annotate", ledger, "grafana.com/rollout-force-replicas=5")
	s.await(c, size, "{.spec.replicas} {.status.replicas}", "3 5")

	// The last-moment call is taken back if the write is then refused.
	s.applyGlobal(c, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $NS}, spec: {
		matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets]}]},
		validations: [{expression: "request.namespace != '$NS' || object.spec.replicas >= 5", message: too few}]}}`,
		"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS}, spec: {policyName: $NS, validationActions: [Deny]}}")
	s.untilTrue("that the policy is in force", func() bool {
		_, err := s.try(c, "", "patch", ledger, "--dry-run=server", "-p", `{"spec":{"replicas":1}}`)
		return err != nil
	})
	s.awaitReady(c, ledger, 5)
	s.patch(c, ledger, `{"metadata": {"labels": {"grafana.com/prepare-downscale": "true"}, "annotations": {"grafana.com/rollout-force-replicas": "4",
		"grafana.com/prepare-downscale-http-path": "shutdown", "grafana.com/prepare-downscale-http-port": "8080"}}}`)
	s.awaitEvent(c, "Cancelled: ledger-4 DELETE :8080/shutdown")
	s.awaitWhy(c, ledger, "the count cannot be set: *too few")
}

func TestFederatedSetDrainsInTheRightMember(t *testing.T) {
	s := parallelScope(t)
	const binding = "resourcebindings/ledger-statefulset"
	one, two := s.record(member1, "statefulsets"), s.record(member2, "statefulsets")
	weights := func(first, second int) string {
		return fmt.Sprintf(`placement: {replicaScheduling: {weightPreference: {staticWeightList: [
			{targetCluster: {clusterNames: [member1]}, weight: %d}, {targetCluster: {clusterNames: [member2]}, weight: %d}]}}}`, first, second)
	}
	s.apply(hub, policy("all", statefulSets, weights(3, 1)), replicaTemplate(4),
		strings.Replace(set("ledger", 4, "rollout-group: ledger", mirroring, draining("30m")), "podManagementPolicy", "ordinals: {start: 10}, podManagementPolicy", 1))
	s.awaitRollout(ledger)
	s.check(member1, ledger, `{.metadata.annotations.grafana\.com/rollout-mirror-replicas-from-resource-name}`, "")

	// A rule lowers the template, and only member1's share falls.
	s.apply(hub, cron("night", "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}", `{name: down, schedule: "@every 1s", targetReplicas: 3}`))
	began := s.preparedAt(member1, "ledger-12")
	s.await(hub, binding, verdict("FullyApplied"), "Waiting: member1: on the way to 2, pod ledger-12 drains until *")
	s.check(hub, size, "{.status.replicas}", "4")
	delay := s.shortenDrain(hub, began)
	one.awaitCounts("ledger", "3 2")
	s.notBefore("the decrease", began.Add(delay), one.reached("ledger", 2))
	s.await(hub, size, "{.status.replicas}", "3")
	s.check(member2, "events", calls, "")

	// A count that was raised in the member drains too, before it is repaired.
	s.awaitRollout(ledger)
	s.kubectl(hub, "delete", "cronfederatedhpa/night")
	s.scale(member2, ledger, 2)
	began = s.preparedAt(member2, "ledger-11")
	two.awaitCounts("ledger", "1 2 1")
	s.notBefore("the repair", began.Add(delay), two.reached("ledger", 1))

	// A cluster that a new division drops is drained before its copy goes. The receiver does not wait.
	s.kubectl(hub, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=30m")
	s.await(member2, ledger, `{.metadata.annotations.grafana\.com/rollout-delayed-downscale}`, "30m")
	s.apply(hub, policy("all", statefulSets, inMember1))
	began = s.preparedAt(member2, "ledger-10")
	s.await(member1, ledger, replicas, "3")
	s.awaitEvent(hub, "Draining: member2: on the way to 0, pod ledger-10 drains until *")
	delay = s.shortenDrain(hub, began)
	two.awaitCounts("ledger", "1 2 1 0 -1")
	s.notBefore("the removal", began.Add(delay), two.reached("ledger", 0))

	// A FederatedHPA on the template measures the mirror's pods. One on the mirror, like a rule there, loses.
	s.apply(hub, federatedHPA("size", "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}", "maxReplicas: 5, "+byCPU),
		federatedHPA("direct", "{apiVersion: apps/v1, kind: StatefulSet, name: ledger}", "maxReplicas: 9, "+byCPU),
		cron("direct", "{apiVersion: apps/v1, kind: StatefulSet, name: ledger}", `{name: up, schedule: "@every 1s", targetReplicas: 9}`))
	s.load(ledger, "--cpu", "1")
	one.awaitCounts("ledger", "3 2 3 5")
	s.await(hub, "federatedhpas/direct", verdict("ScalingActive"), "Overruled: the workload mirrors ReplicaTemplate size; *")
	s.await(hub, "cronfederatedhpas/direct", verdict("Ready"), "Overruled: the workload mirrors ReplicaTemplate size; *")
}

func TestHubKilledMidDrainRemovesNoPodEarly(t *testing.T) {
	s := exclusiveScope(t)
	const delay = 12 * time.Second // well beyond the restart
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1), replicaTemplate(3), set("ledger", 3, "rollout-group: ledger", mirroring, draining(delay.String())))
	s.awaitRollout(ledger)
	s.scale(hub, size, 2)
	began := s.preparedAt(member1, "ledger-2")
	killHub(t)()

	// Other changes still arrive.
	s.kubectl(hub, "label", ledger, "tier=back")
	s.await(member1, ledger, "{.metadata.labels.tier}", "back")
	h.awaitCounts("ledger", "3 2")
	s.notBefore("the decrease", began.Add(delay), h.reached("ledger", 2))
	s.check(member1, "events", calls, "ledger-2 POST :7070/drain")
}

func TestZonesGoOneAfterAnother(t *testing.T) {
	s := parallelScope(t)
	const zone = `rollout-group: zones, grafana.com/min-time-between-zones-downscale: 1h, grafana.com/prepare-downscale: "true"`
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1),
		strings.Replace(set("a", 2, zone, hooked), "template: {metadata: {", "template: {metadata: {annotations: {sandbox.tideway.io/startup: 7s}, ", 1),
		set("b", 2, zone, hooked, following("a"), `grafana.com/rollout-upscale-only-when-leader-ready: "true"`))
	s.scale(hub, "statefulsets/a", 3)
	s.awaitEvent(hub, "WaitingForZone: the increase to 3 waits until all pods of the leader, StatefulSet a, are ready")
	s.awaitReady(member1, "statefulsets/b", 3)
	s.inOrder("the follower's increase", h.last("a", func(c change) bool { return c.ready == 3 }), h.reached("b", 3))

	// A pod that refuses the hook keeps them all, and the others hear that they stay.
	s.kubectl(member1, "annotate", "pod/a-1", "sandbox.tideway.io/http-status=503")
	s.scale(hub, "statefulsets/a", 1)
	s.awaitEvent(member1, "Cancelled: a-2 DELETE :8080/shutdown")
	s.awaitWhy(hub, "statefulsets/a", "member1: pod a-1 cannot be prepared")
	s.awaitWhy(hub, "statefulsets/b", "waits for the leader, StatefulSet a, which still runs 3")
	s.kubectl(member1, "annotate", "pod/a-1", "sandbox.tideway.io/http-status-")
	h.awaitCounts("a", "*3 1")
	s.awaitEvent(hub, "WaitingForZone: member1: zone a shrank less than 1h0m0s ago, so the decrease waits until *")
	stamp, err := time.Parse(time.RFC3339, s.get(member1, "statefulsets/a", `{.metadata.annotations.grafana\.com/last-downscale}`))
	if err != nil {
		t.Fatal(err)
	}
	spacing := time.Since(stamp).Round(time.Second) + 6*time.Second
	s.kubectl(hub, "label", "--overwrite", "statefulsets/a", "statefulsets/b", fmt.Sprintf("grafana.com/min-time-between-zones-downscale=%.0fs", spacing.Seconds()))
	h.awaitCounts("b", "2 3 1")
	s.notBefore("the follower's decrease", stamp.Add(spacing), h.reached("b", 1))
	contains(t, s.get(member1, "events", calls), "a-1 POST :8080/shutdown", "b-1 POST :8080/shutdown", "b-2 POST :8080/shutdown")
}

func TestMistakesInOneMirrorStopNoOther(t *testing.T) {
	s := parallelScope(t)
	const group = "rollout-group: all"
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1), replicaTemplate(2),
		set("bad-delay", 2, group, mirroring, draining("1.5h")), set("good", 2, group, mirroring, following("orphan")),
		set("lost", 2, group, strings.Replace(mirroring, "name: size", "name: nothing", 1)), set("orphan", 2, group, following("nobody")),
		set("ping", 1, group, following("pong")), set("pong", 2, group, following("ping")), set("ungrouped", 2, "", mirroring))
	for _, event := range []string{
		`annotation grafana.com/rollout-delayed-downscale: "1.5h" is no duration*`, "*ReplicaTemplate */nothing does not exist*",
		"*StatefulSet */nobody does not exist*", "*cycle, ping follows pong follows ping*", "*downscale-leader has no effect: the workload mirrors*",
		"*has no effect: it needs * the label rollout-group",
	} {
		s.awaitEvent(hub, "InvalidScalingSettings: "+event)
	}
	s.awaitReady(member1, "statefulsets/good", 2)
	s.awaitReady(member1, "statefulsets/bad-delay", 2)
	began := time.Now()
	s.scale(hub, size, 3)
	h.awaitCounts("good", "2 3")
	h.awaitCounts("bad-delay", "2 3")
	s.inOrder("the group's second change", h.reached("bad-delay", 3), h.reached("good", 3))
	s.notBefore("the group's second change", began.Add(5*time.Second), h.reached("good", 3))

	s.scale(hub, size, 1)
	s.scale(hub, "statefulsets/lost", 3)
	h.awaitCounts("good", "2 3 1")
	h.awaitCounts("lost", "2 3")
	s.awaitWhy(hub, "statefulsets/bad-delay", "the decrease to 1 waits until the workload's settings are mended")
	s.check(member1, "statefulsets/bad-delay", replicas, "3")
	s.check(hub, size, "{.status.replicas}", "3") // of the mirrors, only the first by name writes back
	s.check(hub, "statefulsets/ungrouped", replicas, "2")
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
	s.apply(hub, cron("night", targetDeployment("kept"), `{name: down, schedule: "@every 1s", targetReplicas: 1}`))
	s.awaitEvent(hub, "ScaleFailed: *grafana.com/no-downscale forbids the decrease to 1")
}

func TestZonesAreSpacedWhenTheirClusterIsDropped(t *testing.T) {
	s := parallelScope(t)
	const zone = "rollout-group: zones, grafana.com/min-time-between-zones-downscale: 1h"
	s.apply(hub, policy("all", statefulSets, duplicated), set("a", 1, zone), set("b", 1, zone))
	s.awaitRollout("statefulsets/a")
	s.awaitRollout("statefulsets/b")
	s.apply(hub, policy("all", statefulSets, "placement: {clusterAffinity: {exclude: [member3]}}"))
	s.await(member3, "statefulsets", "{.items[*].spec.replicas}", "1")
	left := s.get(member3, "statefulsets", "{.items[*].metadata.name}")
	s.kubectl(member3, "annotate", "statefulset", left, "looked-at=again")
	s.await(hub, "resourcebindings/"+left+"-statefulset", verdict("FullyApplied"), "Waiting: member3: zone * shrank less than 1h0m0s ago*")
	s.check(member3, "statefulsets/"+left, `{.metadata.annotations.tideway\.io/departed-zone}`, "* 1h0m0s")
}

func TestMirrorsOfOneObjectGoByNameThoughOneIsSlow(t *testing.T) {
	s := parallelScope(t)
	const group = "rollout-group: all"
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1), replicaTemplate(1), set("a", 1, group, mirroring), set("b", 1, group, mirroring))
	s.awaitRollout("statefulsets/a")
	s.awaitRollout("statefulsets/b")

	// The new count of a is held up on its way into the template, and again into the binding.
	s.slowUpdates(hub, time.Second, "statefulsets/a", "resourcebindings/a-statefulset")
	// In the member it takes longer than a turn, and than b keeps a place for it.
	s.slowUpdates(member1, 11*time.Second, "statefulsets/a")
	s.scale(hub, size, 2)
	h.awaitCounts("a", "1 2")
	h.awaitCounts("b", "1 2")
	s.inOrder("the second mirror's change", h.reached("a", 2), h.reached("b", 2))
}

// It has the fleet to itself, since it shows nothing once the hub has given up the patch that it holds back.
func TestACountThatIsUndoneOnItsWayIsNotCalledReady(t *testing.T) {
	const patchTimeout = 15 * time.Second
	s := exclusiveScope(t)
	s.apply(hub, policy("all", statefulSets, "placement: {clusterAffinity: {clusterNames: [member1, member2]}}"), set("ledger", 1, "rollout-group: all"))
	s.awaitRollout(ledger)
	var arrived atomic.Bool
	held, release := context.WithCancel(t.Context())
	defer release()
	s.interceptUpdates(member1, func() { arrived.Store(true); <-held.Done() }, ledger)

	const counts = "{.status.replicas} {.status.readyReplicas}"
	began := time.Now()
	s.scale(hub, ledger, 2)
	s.untilTrue("that the patch has reached member1", arrived.Load)
	s.await(hub, ledger, counts, "3 3")
	s.scale(hub, ledger, 1)
	s.await(hub, ledger, counts, "2 2")
	if s.get(hub, ledger, "{.status.observedGeneration}") == s.get(hub, ledger, "{.metadata.generation}") && time.Since(began) < patchTimeout {
		t.Error("the hub calls an undone edit ready, while a member is carrying the edit out")
	}
	release()
	s.awaitRollout(ledger)
	s.check(member1, ledger, replicas, "1")
}
