package scenarios

import (
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

const (
	prepared = `grafana.com/prepare-downscale: "true"`
	// lowered is a count, the one to restore, and who holds it.
	lowered = `{.spec.replicas} {.metadata.labels.tideway\.io/held} {.metadata.annotations.tideway\.io/held-by}`
)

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
	s.kubectl(plans, "delete", shopPlan)
	h.awaitCounts("ledger", "3 2 3 *0 3")
}

func TestMembersPodsArePreparedBeforeTheyGo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ labels, scope, restores string }{
		"the fleet sleeps":                  {"", "", "*"},
		"a cluster sleeps on its own count": {`resourcetemplate.karmada.io/retain-replicas: "true"`, ", perCluster: {}", "3"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, policy("all", statefulSets, inMember1), set("ledger", 3, c.labels, draining("1s")))
			sleepInSteps(s, hub, member1, c.scope, c.restores)
		})
	}
	t.Run("a decrease on the hub makes the last-moment call", func(t *testing.T) {
		s := newScope(t)
		s.apply(hub, policy("all", statefulSets, inMember1), set("ledger", 3, prepared, hooked))
		s.awaitReady(member1, ledger, 3)
		s.scale(hub, ledger, 2)
		s.await(member1, ledger, replicas, "2")
		s.preparedAt(member1, "ledger-2")
	})
	t.Run("a hold makes the last-moment call", func(t *testing.T) {
		s := newScope(t)
		s.apply(hub, policy("all", statefulSets+", "+deployments, inMember1), set("ledger", 1, prepared, hooked, draining("30m")), workload("Deployment", "db", 0))
		s.awaitReady(member1, ledger, 1)
		s.apply(hub, watchdog("guard", "dependsOn: "+targetDeployment("db"), "{ref: "+toLedger+", scaleDown: {}, scaleUp: {}}"))
		s.await(member1, ledger, lowered, "0 1 guard")
		s.await(member1, "events", calls, "ledger-0 POST :8080/shutdown")
	})
}

func TestADrainedCopyKeepsWhatToRestoreIfItsWindowEndsWhileTheHubIsDown(t *testing.T) {
	t.Parallel()
	t.Run("its template has the drain", func(t *testing.T) {
		endWindowWhileTheHubIsDown(t, set("ledger", 3, "", draining("1s")))
	})
	t.Run("an override adds the drain", func(t *testing.T) {
		adds := in("member1", "annotationsOverrider: [{operator: add, value: {"+draining("1s")+"}}]")
		endWindowWhileTheHubIsDown(t, override("drain", statefulSets, adds), set("ledger", 3, ""))
	})
}

func endWindowWhileTheHubIsDown(t *testing.T, manifests ...string) {
	const countAndRestore = `{.spec.replicas} {.metadata.annotations.tideway\.io/lowered}`
	s := newScope(t)
	hours := func(times string) string {
		return scalingPlan("shop", toLedger, window("night", times, "maxReplicas: 1"))
	}
	s.apply(hub, append(manifests, policy("all", statefulSets, inMember1))...)
	s.awaitReady(member1, ledger, 3)
	s.apply(hub, hours(opened))
	s.await(member1, ledger, countAndRestore, `1 {"version":1,"replicas":3}`)

	start := s.killHub()
	s.apply(hub, hours(closed))
	// The new process decides while it cannot read the member, and then cannot raise the count.
	reconnect := s.outage(member1)
	start()
	s.advance(10 * time.Second)
	allowRaise := s.onRequest(member1, ledger, func(request apiserver.Request, serve func() error) error {
		if request.Verb == apiserver.Patch {
			return apiserver.ErrNoAnswer
		}
		return serve()
	})
	reconnect()
	s.advance(time.Minute)
	s.check(member1, ledger, countAndRestore, `1 {"version":1,"replicas":3}`)
	s.check(hub, "resourcebindings/ledger-statefulset", condition("FullyApplied", "reason"), "Waiting")

	allowRaise()
	s.await(member1, ledger, countAndRestore, "3 ")
	s.awaitRollout(ledger)
}

func TestStandaloneBesideRolloutOperator(t *testing.T) {
	t.Parallel()
	t.Run("a sleep drains", func(t *testing.T) {
		s := newScope(t, standalone, besideRolloutOperator)
		s.apply(hub, set("ledger", 3, "", draining("1s")))
		sleepInSteps(s, hub, hub, "", "3")
	})
	t.Run("a rule's decrease is prepared", func(t *testing.T) {
		s := newScope(t, standalone, besideRolloutOperator)
		s.apply(hub, set("ledger", 3, prepared, hooked), cron("night", toLedger, ruleAt("down", s.now().Add(time.Minute), 2)))
		s.await(hub, ledger, replicas, "2")
		s.check(hub, "events", calls, "ledger-2 POST :8080/shutdown")
	})
	t.Run("a mirror is left to it", func(t *testing.T) {
		s := newScope(t, standalone, besideRolloutOperator)
		checkLeft := func(sign, count string) {
			s.Helper()
			s.advance(time.Minute)
			s.checkWhy(hub, ledger, "left to rollout-operator, because "+sign+";")
			s.check(hub, ledger, replicas, count)
		}
		s.apply(hub, replicaTemplate(2), set("ledger", 1, "rollout-group: all", mirroring))
		checkLeft("the ReplicaTemplate CRD is not Tideway's", "1")

		s.fleet.Settings.Operator = mirror.Operator{TakeOver: true}
		s.restartHub()
		s.await(hub, ledger, replicas, "2")

		// With the CRD taken over, the Deployment is the sign.
		s.fleet.Settings.Operator = mirror.Operator{}
		start := s.killHub()
		s.apply(hub, workload("Deployment", "rollout-operator", 1))
		s.scale(hub, size, 3)
		start()
		checkLeft("it runs here as Deployment rollout-operator", "2")
		s.scale(hub, "deployments/rollout-operator", 0)
		s.await(hub, ledger, replicas, "3")
	})
}

// besideRolloutOperator is what a process finds at its start if the ReplicaTemplate CRD is not Tideway's.
func besideRolloutOperator(o *fleet.Options) { o.Settings.Operator.OwnsCRD = true }
