package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	webRollout = "stagedrollouts/web-deployment"
	phase      = "{.status.phase}"
	message    = "{.status.message}"
	candidate  = "{.status.candidate}"
	states     = "{.status.clusters[*].state}"
	configHash = `{.spec.template.metadata.annotations.tideway\.io/config-hash}`

	canary      = "{name: canary, clusters: {clusterNames: [member1]}}"
	rollingBack = "onFailure: Rollback, deadline: 1m"
	withDeps    = "propagateDeps: true, "
)

const (
	sharedClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}"
	key         = "{.data.key}"
)

func strategy(stages, rest string) string {
	return fmt.Sprintf("{apiVersion: rollout.tideway.io/v1alpha1, kind: RolloutStrategy, metadata: {name: careful}, spec: {stages: [%s], %s}}", stages, rest)
}

// staged has a policy name the strategy.
func staged(policy string) string {
	return strings.Replace(policy, "metadata: {", "metadata: {annotations: {tideway.io/rollout: careful}, ", 1)
}

func withImage(name string) string {
	return fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":%q,"resources":{"requests":{"cpu":"100m"}},"ports":[{"containerPort":80}]}]}}}}`, name)
}

func mounting(manifest, configMap string) string {
	return strings.Replace(manifest, "{name: app, ", "{name: app, envFrom: [{configMapRef: {name: "+configMap+"}}], ", 1)
}

// release applies a staged workload, and waits until its first revision is stable.
func (s scope) release(documents ...string) {
	s.Helper()
	s.apply(hub, documents...)
	s.await(hub, webRollout, phase, "Complete")
	s.awaitRollout(web)
}

// checkEach compares a value in each member.
func (s scope) checkEach(object, path string, wants ...string) {
	s.Helper()
	for i, want := range wants {
		s.check(s.members[i], object, path, want)
	}
}

// ask writes a request into the StagedRollout. $REV stands for the candidate.
func (s scope) ask(spec string) {
	s.Helper()
	s.patch(hub, webRollout, `{"spec":`+strings.ReplaceAll(spec, "$REV", s.get(hub, webRollout, candidate))+`}`)
}

// storedRevisions counts their Secrets.
func (s scope) storedRevisions() int {
	s.Helper()
	return strings.Count(s.in("tideway-system").get(hub, "secrets", "{.items[*].type}"), "tideway.io/revision")
}

func TestAnEditGoesThroughTheStages(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 10m}, {name: others, approval: true}", ""),
			staged(policy("web", deployments, weighted)), deployment(6))
		s.patch(hub, web, withImage("app:2"))
		s.await(hub, webRollout, phase, "Soaking")
		s.advance(9 * time.Minute)
		s.check(hub, webRollout, states, "Soaking Waiting Waiting")
		s.check(hub, web, "{.status.updatedReplicas} of {.status.availableReplicas}", "3 of 6")
		s.check(hub, webBinding, verdict("FullyApplied"), "RollingOut: revision * is rolling out: stage canary soaks until *")
		s.checkRolloutWaits(web)

		s.await(hub, webRollout, phase, "AwaitingApproval")
		s.expectNoWrites()
		s.checkEach(web, image, "app:2", "app:1", "app:1")
		s.ask(`{"approved":[{"revision":"$REV","stage":"others"}]}`)
		s.await(member3, web, image, "app:2") // it has the smaller share
		s.check(member2, web, image, "app:1")
		s.awaitRollout(web)
		s.check(hub, webRollout, phase, "Complete")
		s.checkEach(web, image, "app:2", "app:2", "app:2")
		s.await(hub, webBinding, condition("FullyApplied", "status"), "True")
		s.expectNoWrites()
	})
}

func TestABadImageReachesOnlyTheCanaryAndIsRolledBack(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.release(strategy(canary, rollingBack), staged(policy("web", deployments, evenly)), deployment(3))
		s.patch(hub, web, withImage("app:missing"))
		s.await(hub, webRollout, message, "stage canary waits for member1: ImagePullBackOff: *")
		s.scale(hub, web, 6)
		s.awaitEach(web, image+" "+replicas, "app:missing 2", "app:1 2", "app:1 2")

		s.await(hub, webRollout, phase, "RolledBack")
		s.check(hub, webRollout, message, "rolled back to revision *: it has failed in member1: it was not healthy within 1m0s: ImagePullBackOff: *")
		s.await(member1, web, image+" "+replicas, "app:1 2")
		s.await(hub, web, verdict("Progressing"), "ProgressDeadlineExceeded: revision *: rolled back to *")
		s.await(hub, web, condition("Available", "status"), "True")
		s.check(hub, web, image, "app:missing")
		s.check(hub, webBinding, condition("FullyApplied", "reason"), "RolledBack")
		if got := s.rolloutVerdict(web); !strings.Contains(got, "exceeded its progress deadline") {
			s.Errorf("kubectl rollout status says %q", got)
		}
		s.scale(hub, web, 9)
		s.awaitEach(web, image+" "+replicas, "app:1 3", "app:1 3", "app:1 3")
		s.expectNoWrites()

		s.patch(hub, web, withImage("app:2"))
		s.await(hub, webRollout, phase, "Complete")
		s.awaitRollout(web)
		s.checkEach(web, image, "app:2", "app:2", "app:2")
	})
}

func TestABadConfigMapIsCaughtTheSameWay(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.release(strategy(canary, rollingBack), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
		s.checkEach(web, configHash, "", "", "")
		s.patch(hub, settings, `{"data":{"key":"two","SANDBOX_EXIT_CODE":"3"}}`)
		s.untilTrue("the canary restarts", func() bool { return s.get(member1, web, configHash) != "" })
		s.checkEach(settings, "{.data.key}", "two", "one", "one")
		s.await(hub, webRollout, phase, "RolledBack")
		s.check(hub, webRollout, message, "*CrashLoopBackOff*")
		s.check(hub, webRollout, "{.status.revisions[1].changes[*]}", "ConfigMap settings")
		s.await(member1, web, configHash, "")
		s.checkEach(settings, "{.data.key}", "one", "one", "one")
		s.awaitReady(member1, web, 1)
		s.expectNoWrites()

		s.patch(hub, settings, `{"data":{"SANDBOX_EXIT_CODE":null}}`)
		s.await(hub, webRollout, phase, "Complete")
		s.checkEach(settings, "{.data.key}", "two", "two", "two")
	})
}
