package scenarios

import (
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// These are features in combination, each of which a seeded history has once led astray.

func TestAMoveEndsThoughTheReceiversAutoscalerWantsFewerThanItsShare(t *testing.T) {
	s := newScope(t)
	both := deployments + ", " + hpas
	s.load(web, "--cpu", "400m")
	s.apply(hub, policy("web", both, inTwo), deployment(4), nativeHPA("web", targetDeployment("web"), "maxReplicas: 2, "+byCPU))
	s.patch(hub, web, startup("10s"))
	s.rest()

	s.apply(hub, policy("web", both, "placement: {clusterAffinity: {clusterNames: [member2]}, replicaScheduling: {}}"))
	s.awaitEach(web, settledAt, absent, "2 2")
	s.await(hub, web, replicas, "2")
}

func TestAMemberThatIsAddedDuringASleepWakesWithItsShareThoughItKeepsItsOwnCount(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1]}, replicaScheduling: {}}"), retaining(deployment(4)))
	s.rest()
	s.apply(hub, scalingPlan("shop", everyDeployment, sleeping(opened)))
	s.await(member1, web, replicas, "0")
	s.apply(hub, policy("web", deployments, inTwo))
	s.await(member2, web, replicas, "0")
	s.rest()

	s.apply(hub, scalingPlan("shop", everyDeployment, sleeping(closed)))
	s.awaitEach(web, replicas, "4", "2")
}

func TestAFrozenCopyThatAWatchdogGuardsIsNotCalledRolledOut(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(4), watchdog("guard", "clusters: {}", dependent("web", "", "")))
	s.awaitRollout(web)
	s.apply(hub, policy("web", deployments, "suspension: {dispatching: true}, "+inMember1))
	s.settle()

	s.scale(hub, web, 3)
	s.advance(5 * time.Second)
	s.check(hub, webBinding, condition("FullyApplied", "reason"), "Frozen")
	s.check(member1, web, replicas, "4")
}

func TestAMoveBackDoesNotCountOnADeletedCopyThatTheWatchStillShows(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(2))
	s.rest()

	catchUp := s.lag("member1 deployments*")
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.await(member1, web, uid, absent)
	s.advance(time.Second)
	s.apply(hub, policy("web", deployments, inMember1))
	s.advance(5 * time.Second)
	s.check(member2, web, settledAt, "2 2")
	catchUp()
	s.awaitEach(web, settledAt, "2 2", absent)
}

func TestAMoveBackDoesNotCountOnACopyWhoseDeletionWasUnderWay(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(2))
	s.rest()

	catchUp := s.lag("member1 deployments*")
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.duringWrite(member1, web, func() {
		s.apply(hub, policy("web", deployments, inMember1))
		s.await(hub, webBinding, "{.spec.clusters[*].name}", "member1")
	})
	s.advance(5 * time.Second)
	s.check(member2, web, replicas, "2")
	catchUp()
	s.awaitEach(web, settledAt, "2 2", absent)
}

func TestARestartRewritesNoWorkThoughItsDependencyIsReadLater(t *testing.T) {
	s := newScope(t, pulling(member1))
	s.apply(hub, configMap("settings", "a"), policy("web", deployments, "propagateDeps: true, "+inMember1),
		withPod(deployment(1), "volumes: [{name: a, configMap: {name: settings}}]"))
	s.rest()

	writes := s.countWrites(nil)
	catchUp := s.lag("member1 works")
	s.restartHub()
	catchUp()
	s.advance(time.Minute)
	if sent := writes(); len(sent) > 0 {
		t.Errorf("the restart cost these writes: %q", sent)
	}
}

// justDuplicated has a workload that is ready in member1, and whose pods are still starting in member2.
func justDuplicated(t *testing.T, count int) scope {
	t.Helper()
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(count))
	s.patch(hub, web, startup("10s"))
	s.rest()

	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1, member2]}}"))
	s.settle()
	return s
}

func TestDividingAWorkloadThatWasJustDuplicatedKeepsItsReadyPods(t *testing.T) {
	s := justDuplicated(t, 4)
	s.apply(hub, policy("web", deployments, inTwo))
	s.advance(5 * time.Second)
	s.check(member1, web, replicas, "4")
	s.awaitEach(web, settledAt, "2 2", "2 2")
}

func TestAMoveInTwoEditsKeepsTheOldCopyUntilTheNewIsReady(t *testing.T) {
	s := justDuplicated(t, 2)
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.await(member1, web, uid, absent)
	s.check(member2, web, settledAt, "2 2")
}

func TestAMoveEndsThoughAnOverrideKeepsTheReceiverBelowItsShare(t *testing.T) {
	const oneInMember2 = `{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: small}, spec: {
		resourceSelectors: [` + deployments + `], overrideRules: [{targetCluster: {clusterNames: [member2]},
		overriders: {plaintext: [{path: /spec/replicas, operator: replace, value: 1}]}}]}}`
	for name, scheduling := range map[string]string{"duplicated": "", "divided": ", replicaScheduling: {}"} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			among := func(clusters string) string {
				return policy("web", deployments, "placement: {clusterAffinity: {clusterNames: ["+clusters+"]}"+scheduling+"}")
			}
			s.apply(hub, oneInMember2, among("member1, member2"), deployment(4))
			s.rest()

			s.apply(hub, among("member2"))
			s.awaitEach(web, settledAt, absent, "1 1")
		})
	}
}

func TestAMoveRaisesTheMemberThatStaysIfThatHasChosenZero(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1, member2]}}"), deployment(2))
	s.patch(hub, web, `{"metadata":{"labels":{"resourcetemplate.karmada.io/retain-replicas":"true"}}}`)
	s.rest()
	s.scale(member2, web, 0)
	s.rest()

	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.await(member1, web, uid, absent)
	s.check(member2, web, settledAt, "2 2")
}

func TestAWorkloadWaitsForANewDependencyThatCannotBeReadForAMoment(t *testing.T) {
	for name, failure := range map[string]error{"no answer": apiserver.ErrNoAnswer, "unavailable": apierrors.NewServiceUnavailable("starting")} {
		t.Run(name, func(t *testing.T) { waitsForAnUnreadDependency(t, failure) })
	}
}

func waitsForAnUnreadDependency(t *testing.T, failure error) {
	s := newScope(t)
	s.apply(hub, configMap("first", "a"), policy("first", "{apiVersion: v1, kind: ConfigMap, name: first}", inMember1),
		policy("web", deployments, "propagateDeps: true, "+inMember1))
	s.rest()

	catchUp := s.lag("ConfigMap")
	mend := s.onRequest(hub, "configmaps", func(apiserver.Request, func() error) error { return failure })
	s.apply(hub, configMap("settings", "a"), withPod(deployment(1), "volumes: [{name: a, configMap: {name: settings}}]"))
	s.advance(3 * time.Second)
	s.check(member1, web, uid, absent)
	mend()
	catchUp()
	s.await(member1, web, managed, "true")
	s.check(member1, settings, managed, "true")
}
