package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/simulation/builtin"
)

const (
	// byQueue asks for one pod for every 100 messages.
	byQueue      = "metrics: [{type: External, external: {metric: {name: orders}, target: {type: AverageValue, averageValue: 100}}}]"
	sharedQueue  = "tideway.io/shared-metrics"
	ownQueues    = "tideway.io/per-cluster-metrics"
	noQueueData  = -1
	recordOfSize = "tideway.io/replicas"
)

// fromZero is the FederatedHPA web, with bounds of 0 and 8.
func fromZero(target, sharing string) string {
	autoscaler := federatedHPA("web", target, "minReplicas: 0, maxReplicas: 8, "+byQueue+", "+promptly)
	return strings.Replace(autoscaler, "metadata: {", "metadata: {annotations: {"+sharing+": orders}, ", 1)
}

// queue sets the length that some members report, or else all.
func (s scope) queue(length int, in ...*cluster) {
	if len(in) == 0 {
		in = []*cluster{{}}
	}
	for _, member := range in {
		s.fleet.Loads.SetQueue(builtin.Queue{Namespace: s.namespace, Metric: "orders", Member: member.name}, length)
	}
}

func (s scope) awaitStopped() {
	s.Helper()
	s.await(hub, webAutoscaler, condition("ScaledToZero", "status")+" "+condition("AbleToScale", "reason"), "True ReadyForNewScale")
}

// staysAt lets some evaluations pass.
func (s scope) staysAt(count string) {
	s.Helper()
	s.advance(time.Minute)
	s.check(hub, web, replicas, count)
}

// wakesTo allows one sync period.
func (s scope) wakesTo(count string) {
	s.Helper()
	s.advance(s.fleet.Settings.Autoscaling.Period)
	s.check(hub, web, replicas, count)
}

// fromItsOwnZero runs a test on a hub and standalone, with a workload that its FederatedHPA has stopped.
func fromItsOwnZero(t *testing.T, test func(scope)) {
	t.Parallel()
	for mode, choice := range map[string]option{"hub": pulling(member2), "standalone": standalone} {
		t.Run(mode, func(t *testing.T) {
			s := newScope(t, choice)
			if mode == "hub" {
				s.apply(hub, policy("web", deployments, inTwo))
			}
			s.queue(0)
			s.apply(hub, deployment(2), fromZero(targetDeployment("web"), sharedQueue))
			s.awaitStopped()
			s.advance(time.Minute)
			test(s)
		})
	}
}

func TestAQueueWakesAndStopsAWorkloadThroughRestarts(t *testing.T) {
	fromItsOwnZero(t, func(s scope) {
		s.checkStatus("nothing stuck", "test/web", "stopped by FederatedHPA web until there is work")
		s.checkWhy(hub, web, "0, set by FederatedHPA web", "FederatedHPA web has stopped it until there is work: orders is 0, with a target of 100 a pod")
		writes := s.countWrites(hub)
		s.restartHub()
		s.staysAt("0")
		if got := slices.DeleteFunc(writes(), func(write string) bool { return !strings.Contains(write, "web") }); len(got) > 0 {
			s.Errorf("an idle workload and a restart cost the writes %q", got)
		}

		s.queue(500)
		s.wakesTo("5")
		s.awaitReady(hub, web, 5)
		s.check(hub, webAutoscaler, condition("ScaledToZero", "status"), "False")

		s.queue(noQueueData)
		s.staysAt("5")
		s.queue(0)
		s.awaitStopped()
		s.queue(noQueueData)
		s.await(hub, webAutoscaler, verdict("ScalingActive"), "FailedGetExternalMetric: orders: *no value*")
		s.staysAt("0")

		start := s.killHub()
		s.queue(1)
		s.advance(time.Hour)
		start()
		s.wakesTo("1")
	})
}

func TestAPersonsZeroStaysAndItsWorkIsReported(t *testing.T) {
	fromItsOwnZero(t, func(s scope) {
		// No process sees the count at 1.
		start := s.killHub()
		s.scale(hub, web, 1)
		s.scale(hub, web, 0)
		start()
		s.queue(500)
		const waits = "the workload is at zero, but work waits: orders is 500, with a target of 100 a pod; scale it up to switch autoscaling on"
		s.await(hub, webAutoscaler, verdict("WorkWaiting"), "StoppedByEdit: "+waits)
		s.restartHub()
		s.staysAt("0")
		s.check(hub, webAutoscaler, condition("ScaledToZero", "status")+" "+verdict("ScalingActive"), "False ScalingDisabled: "+waits)
		s.awaitEvent(hub, "WorkWaiting: "+waits)
		s.checkStatus("STUCK", "FederatedHPA test/web", "work waits", "test/web stuck")
		s.checkDoctor("FAILED FederatedHPA test/web", "kubectl scale --replicas=1 deployment/web -n test")
		s.checkWhy(hub, web, waits)

		s.queue(0)
		s.await(hub, webAutoscaler, condition("WorkWaiting", "status"), "")
		s.checkStatus("nothing stuck")

		s.queue(300)
		s.scale(hub, web, 1)
		s.awaitReady(hub, web, 3)
	})
}

func TestAZeroFromBeforeTheAutoscalerIsNotItsOwn(t *testing.T) {
	s := newScope(t)
	s.queue(500)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2), cron("hours", targetDeployment("web"), `{name: night, schedule: "1 12 * * *", targetReplicas: 0}`))
	s.await(hub, web, replicas, "0")
	s.apply(hub, fromZero(targetDeployment("web"), sharedQueue))
	s.await(hub, webAutoscaler, verdict("WorkWaiting"), "StoppedByRule: the workload is at zero, by rule night of hours, but work waits: *")
	s.staysAt("0")
	s.checkStatus("nothing stuck", "test/web waiting")

	// Nor does it end that zero when it goes.
	s.kubectl(hub, "delete", webAutoscaler)
	s.staysAt("0")
}

func TestAnAutoscalerEndsItsZeroWhenItLetsGo(t *testing.T) {
	fromItsOwnZero(t, func(s scope) {
		s.patch(hub, webAutoscaler, `{"spec":{"minReplicas":2}}`)
		s.awaitReady(hub, web, 2)
		s.apply(hub, cron("hours", autoscalerRef, `{name: night, schedule: "@every 1s", targetMinReplicas: 0}`))
		s.awaitStopped()

		s.kubectl(hub, "delete", webRules)
		s.kubectl(hub, "delete", webAutoscaler)
		s.awaitReady(hub, web, 1)
		s.awaitEvent(hub, "Woken: the count is to be 1, for FederatedHPA web: *")
		s.scale(hub, web, 0)
		s.staysAt("0")
	})
}

func TestAHubEndsTheZeroOfAnAutoscalerThatWentWhileItWasDown(t *testing.T) {
	s := newScope(t)
	s.queue(0)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2), fromZero(targetDeployment("web"), sharedQueue))
	s.awaitStopped()
	s.advance(time.Minute)
	s.checkStatus("test/web idle 0/0", "stopped by FederatedHPA web until there is work")
	start := s.killHub()
	s.kubectl(hub, "delete", webAutoscaler)
	start()
	s.awaitReady(hub, web, 1)
}

func TestAnAutoscalersZeroOutlastsTheLossOfItsRecord(t *testing.T) {
	fromItsOwnZero(t, func(s scope) {
		s.kubectl(hub, "annotate", web, recordOfSize+"-")
		s.staysAt("0")
		s.queue(200)
		s.wakesTo("2")
	})
}

func TestWindowsAroundAnAutoscalersZero(t *testing.T) {
	fromItsOwnZero(t, func(s scope) {
		plan := func(window string) { s.apply(hub, scalingPlan("shop", targetDeployment("web"), window)) }
		plan(window("day", opened, "minReplicas: 2"))
		s.awaitReady(hub, web, 2)
		s.staysAt("2")
		plan(window("day", closed, "minReplicas: 2"))
		s.awaitStopped()

		plan(sleeping(opened))
		s.await(hub, webAutoscaler, verdict("ScalingActive"), "ScalingDisabled: the workload is asleep*")
		s.queue(500)
		s.restartHub()
		s.staysAt("0")
		plan(window("day", opened, "maxReplicas: 3"))
		s.awaitReady(hub, web, 3)
		s.staysAt("3")
	})
}

func TestPinsAndFreezesAroundAnAutoscalersZero(t *testing.T) {
	fromItsOwnZero(t, func(s scope) {
		s.apply(hub, s.scalingPin(6, 2*time.Minute))
		s.awaitReady(hub, web, 6)
		s.restartHub()
		s.staysAt("6")
		s.awaitStopped()

		s.apply(hub, s.scalingFreeze("All", time.Hour))
		s.settle()
		s.queue(200)
		s.await(hub, webAutoscaler, verdict("WorkWaiting"), "Frozen: ScalingFreeze incident keeps the workload at zero until *, but work waits: *")
		s.staysAt("0")

		s.apply(hub, s.scalingFreeze("Decreases", time.Hour))
		s.wakesTo("2")
		s.queue(0)
		s.staysAt("2")
		s.kubectl(hub, "delete", incident)
		s.awaitStopped()
	})
}

func TestAHoldKeepsAWokenWorkloadAtZeroUntilItEnds(t *testing.T) {
	s := newScope(t, standalone)
	s.queue(0)
	s.apply(hub, deployment(2), workload("Deployment", "db", 0), fromZero(targetDeployment("web"), sharedQueue))
	s.awaitStopped()
	s.apply(hub, watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.advance(time.Minute)
	s.queue(300)
	s.await(hub, web, marks, "0 3 guard")
	s.staysAt("0")
	s.scale(hub, "deployments/db", 1)
	s.awaitReady(hub, web, 3)
}

func TestEveryClusterWhereItCouldRunIsRead(t *testing.T) {
	s := newScope(t)
	s.queue(0)
	s.queue(900, member3) // which the policy does not name
	s.apply(hub, policy("web", deployments, inTwo), deployment(1))
	s.awaitRollout(web)
	home, other := member1, member2
	if s.get(member1, web, replicas) == absent {
		home, other = member2, member1
	}

	s.queue(noQueueData, other)
	s.apply(hub, fromZero(targetDeployment("web"), ownQueues))
	s.await(hub, webAutoscaler, verdict("MetricsComplete"), "MissingMetrics: *"+other.name+": orders: *")
	s.staysAt("1")
	end := s.outage(other)
	s.queue(0, other)
	s.staysAt("1")
	end()
	s.awaitStopped()
	s.check(other, web, replicas, absent)

	s.queue(noQueueData, home)
	s.queue(50, other)
	s.wakesTo("1")
	s.queue(0, home)
	s.staysAt("1")
}

func TestFewClustersAreAskedForASharedQueueAtZero(t *testing.T) {
	s := newScope(t, withMembers(6))
	s.queue(0)
	s.apply(hub, policy("web", deployments, duplicated), deployment(1), fromZero(targetDeployment("web"), sharedQueue))
	s.awaitStopped()
	s.advance(time.Minute)

	var asked []string
	s.fleet.Loads.OnQueueRead = func(member string) { asked = append(asked, member) }
	s.advance(s.fleet.Settings.Autoscaling.Period)
	if slices.Sort(asked); !slices.Equal(asked, []string{"member1", "member2", "member3"}) {
		s.Errorf("one period's reads went to %v", asked)
	}

	// The others are asked as soon as those have no answer. Each of the six runs the whole count.
	s.queue(1200)
	s.queue(noQueueData, member1, member2, member3)
	s.wakesTo("2")
}

func TestAMirrorDrainsToZeroAndWakesWithItsReplicaTemplate(t *testing.T) {
	s := newScope(t)
	s.queue(200)
	s.apply(hub, policy("ledger", statefulSets, inTwo), replicaTemplate(2), set("ledger", 2, "rollout-group: ledger", mirroring, draining("30s")),
		fromZero(toSize, sharedQueue))
	s.awaitReady(hub, ledger, 2)
	s.queue(0)
	s.awaitStopped()
	s.check(member1, ledger, replicas, "1")
	s.awaitEach(ledger, replicas, "0", "0")
	s.queue(400)
	s.awaitEach(ledger, replicas, "2", "2")
}

func TestARuleCannotTakeTheMinimumOfAnAutoscalerWithoutAQueue(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(1), federatedHPA("web", targetDeployment("web"), "maxReplicas: 3, "+byCPU),
		cron("hours", autoscalerRef, `{name: night, schedule: "0 0 1 1 * 2199", targetMinReplicas: 0}`))
	s.await(hub, webRules, verdict("Ready"), "InvalidRule: spec.rules[0].targetMinReplicas: *needs an External or Object metric*")
	s.apply(hub, federatedHPA("web", targetDeployment("web"), "maxReplicas: 3, "+byQueue))
	s.await(hub, webRules, condition("Ready", "status"), "True")
}

// A Widget's count is spec.size.
func TestOnlyTheManagerOfTheCountItselfTellsWhoseZeroItIs(t *testing.T) {
	for name, c := range map[string]struct {
		patches []string
		want    string
	}{
		"another field named replicas": {[]string{`{"spec":{"cache":{"replicas":4}}}`}, "3"},
		"an edit up and back":          {[]string{`{"spec":{"size":1}}`, `{"spec":{"size":0}}`}, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, standalone)
			const kind = "apiVersion: $NS.example/v1, kind: Widget"
			one := "widgets." + s.namespace + ".example/one"
			s.apply(hub, strings.Replace(widgetCRD, "statusReplicasPath", "labelSelectorPath: .spec.selector, statusReplicasPath", 1))
			s.queue(0)
			s.apply(hub, "{"+kind+", metadata: {name: one}, spec: {size: 2, selector: app=one}}", fromZero("{"+kind+", name: one}", sharedQueue))
			s.awaitStopped()
			s.rest()

			start := s.killHub()
			for _, patch := range c.patches {
				s.patch(hub, one, patch)
			}
			start()
			s.queue(300)
			s.advance(time.Minute)
			s.check(hub, one, "{.spec.size}", c.want)
		})
	}
}
