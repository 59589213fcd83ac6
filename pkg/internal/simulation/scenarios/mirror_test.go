package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

const (
	size     = "replicatemplates/size"
	ledger   = "statefulsets/ledger"
	toSize   = "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}"
	toLedger = "{apiVersion: apps/v1, kind: StatefulSet, name: ledger}"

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

// awaitCountAt lets the time pass until a workload is due to have a count, and fails unless that comes then. Pods tell the
// time in whole seconds, so it may be a second late.
func (h *trace) awaitCountAt(name string, count int64, due time.Time) {
	h.Helper()
	h.advance(due.Sub(h.now()) + time.Second)
	came := h.reached(name, count)
	if late := came.at.Sub(due); late < 0 || late > time.Second {
		h.Errorf("%s came to %d at %s, and not at %s", name, count, came.at.Format(time.TimeOnly), due.Format(time.TimeOnly))
	}
}

// slowWrites has each of Tideway's writes of an object take some time to arrive.
func (s scope) slowWrites(c *cluster, object string, delay time.Duration) {
	s.Helper()
	s.onRequest(c, object, func(request apiserver.Request, serve func() error) error {
		if request.IsWrite() && request.Subresource != "status" {
			s.advance(delay)
		}
		return serve()
	})
}

func TestStandaloneMirrors(t *testing.T) {
	s := newScope(t, standalone)
	h := s.record(hub, "statefulsets")
	s.apply(hub, replicaTemplate(7), set("ledger", 1, "rollout-group: ledger", mirroring, draining("30m")))
	s.awaitReady(hub, ledger, 7)

	// Two pods' clocks are an hour behind, which gains them nothing.
	s.kubectl(hub, "annotate", "pod/ledger-5", "pod/ledger-6", "sandbox.tideway.io/clock-offset=-1h")
	s.scale(hub, size, 5)
	s.awaitWhy(hub, ledger, "on the way to 5, pod ledger-6 drains until")
	first := s.preparedAt(hub, "ledger-6")
	s.advance(10 * time.Minute)
	s.scale(hub, size, 3)
	s.awaitWhy(hub, ledger, "on the way to 3, pod ledger-6 drains until")
	second := s.preparedAt(hub, "ledger-3")
	s.check(hub, size, "{.status.replicas}", "7")

	// Each step lands when its own delay ends. The pods tell a new process when they began.
	s.advance(10 * time.Minute)
	s.restartHub()
	h.awaitCountAt("ledger", 5, first.Add(30*time.Minute))
	s.awaitWhy(hub, ledger, "on the way to 3, pod ledger-4 drains until")

	// A shorter delay counts for the drains that have begun.
	s.kubectl(hub, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=25m")
	h.awaitCountAt("ledger", 3, second.Add(25*time.Minute))
	h.awaitCounts("ledger", "1 7*5*3")
	told := strings.Split(strings.TrimSpace(s.get(hub, "events", `{range .items[?(@.source.component=="sandbox")]}{.message}{"\n"}{end}`)), "\n")
	slices.Sort(told)
	if got := strings.Join(told, ", "); got != "ledger-3 POST :7070/drain, ledger-4 POST :7070/drain, ledger-5 POST :7070/drain, ledger-6 POST :7070/drain" {
		t.Errorf("the pods were told: %s", got)
	}
	s.await(hub, size, "{.status.replicas}", "3")

	// An increase cancels, also one that is made while no process runs.
	s.kubectl(hub, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=1d6h")
	s.scale(hub, size, 1)
	s.preparedAt(hub, "ledger-1")
	s.scale(hub, size, 2)
	s.awaitEvent(hub, "Cancelled: ledger-1 DELETE :7070/drain")
	start := s.killHub()
	s.scale(hub, size, 4)
	start()
	s.awaitEvent(hub, "Cancelled: ledger-2 DELETE :7070/drain")
	s.awaitReady(hub, ledger, 4)

	// A failing pod stops the decrease where it stands, until it is given up.
	s.kubectl(hub, "annotate", "pod/ledger-2", "sandbox.tideway.io/http-status=500")
	s.kubectl(hub, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=1s")
	s.scale(hub, size, 1)
	s.await(hub, ledger, replicas, "3")
	s.awaitEvent(hub, "DrainFailed: pod ledger-2 cannot be prepared, so the decrease to 1 stops at it: * 500 Internal Server Error; mend the pod*")
	s.awaitWhy(hub, ledger, "base*1, taken from ReplicaTemplate size*pod ledger-2 cannot be prepared")
	s.advance(time.Minute)
	s.check(hub, ledger, replicas, "3")
	s.kubectl(hub, "annotate", ledger, "tideway.io/drain-timeout=2s")
	s.await(hub, ledger, replicas, "1")
	s.awaitEvent(hub, "DrainSkipped: *without ledger-2 having answered*")

	// The cluster's own autoscaler can drive the template, and a forced count beats it.
	s.apply(hub, nativeHPA("size", toSize, "maxReplicas: 3, "+byCPU))
	s.load(ledger, "--cpu", "1", "--member", hub.name)
	s.await(hub, ledger, replicas, "3")
	s.kubectl(hub, "annotate", ledger, "grafana.com/rollout-force-replicas=5")
	s.await(hub, size, "{.spec.replicas} {.status.replicas}", "3 5")

	// The last-moment call is taken back if the write is then refused.
	s.awaitReady(hub, ledger, 5)
	s.server(hub).Admit = func(change apiserver.Change) error {
		if change.New != nil && change.New.GroupKind.Kind == "StatefulSet" && change.New.Int("spec", "replicas") < 5 {
			return apierrors.NewForbidden(appsv1.Resource("statefulsets"), change.New.Name, errors.New("too few"))
		}
		return nil
	}
	s.patch(hub, ledger, `{"metadata": {"labels": {"grafana.com/prepare-downscale": "true"}, "annotations": {"grafana.com/rollout-force-replicas": "4",
		"grafana.com/prepare-downscale-http-path": "shutdown", "grafana.com/prepare-downscale-http-port": "8080"}}}`)
	s.awaitEvent(hub, "Cancelled: ledger-4 DELETE :8080/shutdown")
	s.awaitWhy(hub, ledger, "the count cannot be set: *too few")
}

func TestFederatedSetDrainsInTheRightMember(t *testing.T) {
	s := newScope(t)
	const binding, delay = "resourcebindings/ledger-statefulset", 5 * time.Minute
	one, two := s.record(member1, "statefulsets"), s.record(member2, "statefulsets")
	weights := func(first, second int) string {
		return fmt.Sprintf(`placement: {replicaScheduling: {weightPreference: {staticWeightList: [
			{targetCluster: {clusterNames: [member1]}, weight: %d}, {targetCluster: {clusterNames: [member2]}, weight: %d}]}}}`, first, second)
	}
	s.apply(hub, policy("all", statefulSets, weights(3, 1)), replicaTemplate(4),
		strings.Replace(set("ledger", 4, "rollout-group: ledger", mirroring, draining("5m")), "podManagementPolicy", "ordinals: {start: 10}, podManagementPolicy", 1))
	s.awaitRollout(ledger)
	s.check(member1, ledger, `{.metadata.annotations.grafana\.com/rollout-mirror-replicas-from-resource-name}`, "")

	// A rule lowers the template, and only member1's share falls.
	s.apply(hub, cron("night", toSize, ruleAt("down", s.now().Add(time.Minute), 3)))
	began := s.preparedAt(member1, "ledger-12")
	s.await(hub, binding, verdict("FullyApplied"), "Waiting: member1: on the way to 2, pod ledger-12 drains until *")
	s.check(hub, size, "{.status.replicas}", "4")
	one.awaitCountAt("ledger", 2, began.Add(delay))
	one.awaitCounts("ledger", "3 2")
	s.await(hub, size, "{.status.replicas}", "3")
	s.check(member2, "events", calls, "")

	// A count that was raised in the member drains too, before it is repaired.
	s.awaitRollout(ledger)
	s.kubectl(hub, "delete", "cronfederatedhpa/night")
	s.scale(member2, ledger, 2)
	began = s.preparedAt(member2, "ledger-11")
	two.awaitCountAt("ledger", 1, began.Add(delay))
	two.awaitCounts("ledger", "1 2 1")

	// A cluster that a new division drops is drained before its copy goes. The receiver does not wait.
	s.apply(hub, policy("all", statefulSets, inMember1))
	began = s.preparedAt(member2, "ledger-10")
	s.await(member1, ledger, replicas, "3")
	s.awaitEvent(hub, "Draining: member2: on the way to 0, pod ledger-10 drains until *")
	s.check(member2, ledger, replicas, "1")

	// It hears of a new delay meanwhile.
	s.kubectl(hub, "annotate", "--overwrite", ledger, "grafana.com/rollout-delayed-downscale=2m")
	two.awaitCountAt("ledger", 0, began.Add(2*time.Minute))
	two.awaitCounts("ledger", "1 2 1 0 -1")

	// A FederatedHPA on the template measures the mirror's pods. One on the mirror, like a rule there, loses.
	s.apply(hub, federatedHPA("size", toSize, "maxReplicas: 5, "+byCPU),
		federatedHPA("direct", toLedger, "maxReplicas: 9, "+byCPU),
		cron("direct", toLedger, `{name: up, schedule: "@every 1s", targetReplicas: 9}`))
	s.load(ledger, "--cpu", "1")
	one.awaitCounts("ledger", "3 2 3 5")
	s.await(hub, "federatedhpas/direct", verdict("ScalingActive"), "Overruled: the workload mirrors ReplicaTemplate size; *")
	s.await(hub, "cronfederatedhpas/direct", verdict("Ready"), "Overruled: the workload mirrors ReplicaTemplate size; *")
}

func TestHubKilledMidDrainRemovesNoPodEarly(t *testing.T) {
	s := newScope(t)
	const delay = 5 * time.Minute
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1), replicaTemplate(3), set("ledger", 3, "rollout-group: ledger", mirroring, draining("5m")))
	s.awaitRollout(ledger)
	s.scale(hub, size, 2)
	began := s.preparedAt(member1, "ledger-2")
	s.advance(time.Minute)
	s.restartHub()

	// Other changes still arrive.
	s.kubectl(hub, "label", ledger, "tier=back")
	s.await(member1, ledger, "{.metadata.labels.tier}", "back")
	s.check(member1, ledger, replicas, "3")
	h.awaitCountAt("ledger", 2, began.Add(delay))
	h.awaitCounts("ledger", "3 2")
	s.check(member1, "events", calls, "ledger-2 POST :7070/drain")
}

func TestZonesGoOneAfterAnother(t *testing.T) {
	s := newScope(t)
	const zone = `rollout-group: zones, grafana.com/min-time-between-zones-downscale: 1h, grafana.com/prepare-downscale: "true"`
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1),
		strings.Replace(set("a", 2, zone, hooked), "template: {metadata: {", "template: {metadata: {annotations: {sandbox.tideway.io/startup: 7s}, ", 1),
		set("b", 2, zone, hooked, following("a"), `grafana.com/rollout-upscale-only-when-leader-ready: "true"`))
	s.await(member1, "statefulsets/b", replicas, "2")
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
	s.must(err)

	// A shorter spacing counts for the wait that has begun.
	s.kubectl(hub, "label", "--overwrite", "statefulsets/a", "statefulsets/b", "grafana.com/min-time-between-zones-downscale=10m")
	h.awaitCountAt("b", 1, stamp.Add(10*time.Minute))
	h.awaitCounts("b", "2 3 1")
	contains(t, s.get(member1, "events", calls), "a-1 POST :8080/shutdown", "b-1 POST :8080/shutdown", "b-2 POST :8080/shutdown")
}

func TestMistakesInOneMirrorStopNoOther(t *testing.T) {
	s := newScope(t)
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
	s.advance(time.Minute)
	began := s.now()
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
	s.advance(time.Minute)
	s.check(member1, "statefulsets/bad-delay", replicas, "3")
	s.check(hub, size, "{.status.replicas}", "3") // of the mirrors, only the first by name writes back
	s.check(hub, "statefulsets/ungrouped", replicas, "2")
}

func TestNoDownscaleRefusesARulesDecrease(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(3))
	s.kubectl(hub, "label", web, "grafana.com/no-downscale=true")
	s.apply(hub, cron("night", targetDeployment("web"), ruleAt("down", s.now().Add(time.Minute), 1)))
	s.awaitEvent(hub, "ScaleFailed: *grafana.com/no-downscale forbids the decrease to 1")
	s.advance(time.Minute)
	s.check(hub, web, replicas, "3")
}

func TestZonesAreSpacedWhenTheirClusterIsDropped(t *testing.T) {
	s := newScope(t)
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

	s.advance(59 * time.Minute)
	s.check(member3, "statefulsets", "{.items[*].spec.replicas}", "1")
	s.await(member3, "statefulsets", "{.items[*].metadata.name}", "")
}

func TestMirrorsOfOneObjectGoByNameThoughOneIsSlow(t *testing.T) {
	s := newScope(t)
	const group = "rollout-group: all"
	h := s.record(member1, "statefulsets")
	s.apply(hub, policy("all", statefulSets, inMember1), replicaTemplate(1), set("a", 1, group, mirroring), set("b", 1, group, mirroring))
	s.awaitRollout("statefulsets/a")
	s.awaitRollout("statefulsets/b")

	// The new count of a is held up on its way into the template, and again into the binding.
	s.slowWrites(hub, "statefulsets/a", time.Second)
	s.slowWrites(hub, "resourcebindings/a-statefulset", time.Second)
	// In the member it takes longer than a turn, and than b keeps a place for it.
	s.slowWrites(member1, "statefulsets/a", 11*time.Second)
	s.scale(hub, size, 2)
	h.awaitCounts("a", "1 2")
	h.awaitCounts("b", "1 2")
	s.inOrder("the second mirror's change", h.reached("a", 2), h.reached("b", 2))
}

func TestACountThatIsUndoneOnItsWayIsNotCalledReady(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("all", statefulSets, "placement: {clusterAffinity: {clusterNames: [member1, member2]}}"), set("ledger", 1, "rollout-group: all"))
	s.awaitRollout(ledger)

	const counts = "{.status.replicas} {.status.readyReplicas}"
	s.scale(hub, ledger, 2)
	s.duringWrite(member1, ledger, func() {
		s.await(hub, ledger, counts, "3 3")
		s.scale(hub, ledger, 1)
		s.await(hub, ledger, counts, "2 2")
		s.advance(5 * time.Second)
		if s.get(hub, ledger, "{.status.observedGeneration}") == s.get(hub, ledger, "{.metadata.generation}") {
			t.Error("the hub calls an undone edit ready, while a member is carrying the edit out")
		}
	})
	s.awaitRollout(ledger)
	s.check(member1, ledger, replicas, "1")
}
