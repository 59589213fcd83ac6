package scenarios

import (
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

const approvedRest = canary + ", {name: others, approval: true}"

// stopAtApproval leaves app:2 in the canary alone.
func (s scope) stopAtApproval() {
	s.Helper()
	s.release(strategy(approvedRest, rollingBack), staged(policy("web", deployments, evenly)), deployment(3))
	s.patch(hub, web, withImage("app:2"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
}

func TestAnApprovalForAnotherRevisionChangesNothing(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	first := s.get(hub, webRollout, candidate)
	s.patch(hub, web, withImage("app:3"))
	s.await(member1, web, image, "app:3")
	s.ask(`{"approved":[{"revision":"` + first + `","stage":"others"}]}`)
	s.await(hub, webRollout, verdict("Accepted"), `OtherRevision: spec.approved[0] is for revision "`+first+`", and the candidate is *`)
	s.ask(`{"approved":[{"revision":"$REV","stage":"other"}]}`)
	s.await(hub, webRollout, verdict("Accepted"), `UnknownStage: *no stage "other"`)
	s.rest()
	s.checkEach(web, image, "app:3", "app:1", "app:1")
}

func TestASecondEditStartsAgainWithoutApprovals(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary+", {name: second, clusters: {clusterNames: [member2]}, approval: true, soak: 1h}", ""), staged(policy("web", deployments, evenly)), deployment(3))
	s.patch(hub, web, withImage("app:2"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.ask(`{"approved":[{"revision":"$REV","stage":"second"}]}`)
	s.await(hub, webRollout, phase, "Soaking")

	s.patch(hub, web, withImage("app:3"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.scale(hub, web, 6)
	s.awaitEach(web, image+" "+replicas, "app:3 2", "app:2 2", "app:1 2")
	s.patch(hub, web, withImage("app:2"))
	s.await(member1, web, image, "app:2")
	s.await(hub, webRollout, phase+" {.spec.approved}", "AwaitingApproval ")

	// Taking the edit back needs no stages.
	s.patch(hub, web, withImage("app:1"))
	s.awaitRollout(web)
	s.checkEach(web, image, "app:1", "app:1", "app:1")
	s.rest()
	if got := s.storedRevisions(); got != 1 {
		t.Errorf("%d revisions are stored, want only the stable one", got)
	}
}

func TestPauseAbortAndRetry(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	s.ask(`{"paused":true,"approved":[{"revision":"$REV","stage":"others"}]}`)
	s.await(hub, webRollout, phase, "Paused")
	s.kubectl(hub, "delete", webBinding)
	s.rest()
	s.checkEach(web, image, "app:2", "app:1", "app:1")

	s.ask(`{"abort":"$REV","paused":false}`)
	s.await(member1, web, image, "app:1")
	s.await(hub, webRollout, phase+" {.spec.abort}", "RolledBack ")
	s.ask(`{"retry":"$REV"}`)
	s.await(hub, webRollout, phase+" {.spec.retry}", "AwaitingApproval ")
	s.checkEach(web, image, "app:2", "app:1", "app:1")
}

func TestUndoReturnsEveryClusterToAnEarlierRevision(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	first := s.get(hub, webRollout, "{.status.stable}")
	s.apply(hub, configMap("settings", "two"))
	s.patch(hub, web, `{"metadata":{"labels":{"release":"two"}}}`)
	s.await(member3, web, "{.metadata.labels.release}", "two")
	s.rest()
	second := s.get(hub, webRollout, "{.status.stable}")

	s.ask(`{"undo":{"revision":"` + second + `","to":"nonsense"}}`)
	s.await(hub, webRollout, verdict("Accepted"), `CannotUndo: spec.undo.to: no revision "nonsense" has been stable`)
	s.ask(`{"undo":{"revision":"` + second + `","to":"` + first + `"}}`)
	s.awaitEach(settings, "{.data.key}", "one", "one", "one")
	s.awaitEach(web, "{.metadata.labels.release}"+configHash, "", "", "")
	s.await(hub, webRollout, phase+" {.status.stable} {.spec.undo}", "RolledBack "+first+" ")
	s.check(hub, settings, "{.data.key}", "two")
	s.expectNoWrites()
}

func TestOldRevisionsAreRemoved(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, evenly)), deployment(3))
	for _, name := range []string{"app:2", "app:3", "app:4", "app:5"} {
		s.patch(hub, web, withImage(name))
		s.awaitRollout(web)
	}
	s.rest()
	if got := s.storedRevisions(); got != 3 {
		t.Errorf("%d revisions are stored, want the stable one and two before it", got)
	}
	s.check(hub, webRollout, "{.status.revisions[*].outcome}", "Superseded Superseded Superseded Superseded Stable")
	s.kubectl(hub, "delete", web)
	s.rest()
	s.check(hub, webRollout, uid, absent)
	if got := s.storedRevisions(); got != 0 {
		t.Errorf("%d revisions outlast their workload", got)
	}
}

func TestAMissingStrategyHoldsEditsAndNotCounts(t *testing.T) {
	s := newScope(t)
	s.apply(hub, staged(policy("web", deployments, evenly)), deployment(3))
	s.await(hub, "propagationpolicies/web", verdict("Ready"), "MissingReference: *there is no RolloutStrategy careful*")
	s.rest()
	s.check(member1, web, uid, absent)

	s.release(strategy(approvedRest, ""))
	s.kubectl(hub, "delete", "rolloutstrategies/careful")
	s.await(hub, webRollout, condition("Ready", "reason"), "MissingReference")
	s.patch(hub, web, withImage("app:2"))
	s.scale(hub, web, 6)
	s.rest()
	s.checkEach(web, image+" "+replicas, "app:1 2", "app:1 2", "app:1 2")
	s.apply(hub, strategy(approvedRest, ""))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.checkEach(web, image, "app:2", "app:1", "app:1")
}

func TestAStageThatMatchesNothingHoldsTheRollout(t *testing.T) {
	for name, c := range map[string]struct{ stages, want string }{
		"in the fleet":    {canary + ", {name: lost, clusters: {clusterNames: [nowhere]}}", "stage lost matches no cluster; *"},
		"of the workload": {"{name: lost, clusters: {clusterNames: [member3]}}", "stage lost comes first, and matches none of the workload's clusters; *"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.release(strategy(c.stages, ""), staged(policy("web", deployments, inTwo)), deployment(2))
			s.patch(hub, web, withImage("app:2"))
			s.await(hub, webRollout, verdict("Ready"), "StageMatchesNothing: "+c.want)
			s.advance(time.Hour)
			s.checkEach(web, image, "app:1", "app:1")
			s.ask(`{"approved":[{"revision":"$REV","stage":"lost","untested":true}]}`)
			s.awaitRollout(web)
		})
	}
}

func TestStagingBeginsAndEndsWithoutARestart(t *testing.T) {
	s := newScope(t)
	plain := policy("web", deployments, withDeps+evenly)
	s.apply(hub, plain, configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.awaitRollout(web)
	s.rest()
	writes := s.countWrites(member1)
	s.release(strategy(canary, ""), staged(plain))
	s.rest()
	if sent := writes(); len(sent) > 0 {
		t.Errorf("the start of the staging wrote %q", sent)
	}

	s.apply(hub, configMap("settings", "two"))
	s.await(member3, settings, "{.data.key}", "two")
	s.rest()
	writes = s.countWrites(member1)
	s.kubectl(hub, "annotate", "propagationpolicies/web", "tideway.io/rollout-")
	s.await(hub, webRollout, uid, absent)
	s.rest()
	if sent := writes(); len(sent) > 0 || s.storedRevisions() > 0 {
		t.Errorf("the end of the staging wrote %q, and left %d revisions", sent, s.storedRevisions())
	}
}

func TestAnEditThatComesWithTheStrategyIsStaged(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.awaitRollout(web)
	start := s.killHub()
	s.apply(hub, strategy(approvedRest, ""), staged(policy("web", deployments, evenly)))
	s.patch(hub, web, withImage("app:2"))
	start()
	s.await(hub, webRollout, phase+" {.status.clusters[2].revision}", "AwaitingApproval unknown")
	s.checkEach(web, image, "app:2", "app:1", "app:1")
	s.ask(`{"approved":[{"revision":"$REV","stage":"others"}]}`)
	s.awaitRollout(web)
}

func TestARolloutOutlastsTheLossOfItsObjects(t *testing.T) {
	for name, lose := range map[string]func(scope){
		"the StagedRollout": func(s scope) { s.kubectl(hub, "delete", webRollout, "--wait=false") },
		"the binding": func(s scope) {
			start := s.killHub()
			s.patch(hub, webBinding, `{"metadata":{"finalizers":null}}`)
			s.kubectl(hub, "delete", webBinding)
			start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.release(strategy(canary, rollingBack), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
			s.patch(hub, settings, `{"data":{"key":"two","SANDBOX_EXIT_CODE":"3"}}`)
			s.await(hub, webRollout, phase, "RolledBack")
			s.rest()
			writes := s.countWrites(member2)
			lose(s)
			s.rest()
			s.check(hub, webRollout, phase, "RolledBack")
			s.checkEach(settings, "{.data.key}", "one", "one", "one")
			if sent := writes(); len(sent) > 0 {
				t.Errorf("member2 got %q", sent)
			}
		})
	}
}

func TestARetryKeepsAConditionThatIsAboutTheCandidate(t *testing.T) {
	s := newScope(t)
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, conditions: [SmokeTested]}", "deadline: 1m"), staged(policy("web", deployments, evenly)), deployment(3))
	end := s.onRequest(member2, web, func(request apiserver.Request, serve func() error) error {
		if request.IsWrite() {
			return apierrors.NewBadRequest("the webhook is down")
		}
		return serve()
	})
	s.patch(hub, web, withImage("app:2"))
	s.advance(30 * time.Second)
	s.kubectl(member1, "patch", web, "--subresource=status", "--type=strategic", "-p", `{"status":{"conditions":[{"type":"SmokeTested","status":"True"}]}}`)
	s.await(hub, webRollout, phase+" "+states, "Failed Passed Failed *")
	end()
	s.ask(`{"retry":"$REV"}`)
	s.advance(10 * time.Minute)
	s.check(hub, webRollout, phase+": "+message, "Complete: *")
}

func TestALostBindingLeavesTheClaimsOfTheStableRevision(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), sharedClaim,
		withPod(deployment(3), "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	s.patch(hub, web, withImage("app:2"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.rest()
	before := s.get(member2, "pvc/data", uid+" "+managed)
	start := s.killHub()
	s.patch(hub, webBinding, `{"metadata":{"finalizers":null}}`)
	s.kubectl(hub, "delete", webBinding)
	start()
	s.advance(10 * time.Minute)
	s.check(member2, "pvc/data", uid+" "+managed+"{.metadata.deletionTimestamp}", before)
	s.check(hub, "resourcebindings/data-persistentvolumeclaim", shares, "member1,member2,member3")
}

func TestALazyPolicyThatTakesOverReleasesNoFailedRevision(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, evenly)), deployment(3),
		clusterPolicy("fallback", deployments, "activationPreference: Lazy, "+duplicated))
	s.patch(hub, web, withImage("app:missing"))
	s.await(hub, webRollout, phase, "RolledBack")
	s.kubectl(hub, "delete", "propagationpolicies/web")
	s.rest()
	s.checkEach(web, image, "app:1", "app:1", "app:1")
}

func TestAPolicyThatIsMadeAgainGoesOn(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.kubectl(hub, "delete", "propagationpolicies/web")
	s.rest()
	s.apply(hub, configMap("settings", "two"))
	s.expectNoWrites()
	s.checkEach(settings, key, "one", "one", "one")
	s.apply(hub, staged(policy("web", deployments, withDeps+evenly)))
	s.rest()
	s.checkEach(settings, key, "two", "one", "one")
}

func TestAFailedRevisionStaysBlockedWhenTheStagingEnds(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, evenly)), deployment(3))
	s.patch(hub, web, withImage("app:missing"))
	s.await(hub, webRollout, phase, "RolledBack")
	s.kubectl(hub, "annotate", "propagationpolicies/web", "tideway.io/rollout-")
	s.scale(hub, web, 6)
	s.rest()
	s.checkEach(web, image+" "+replicas, "app:1 2", "app:1 2", "app:1 2")
	s.patch(hub, web, withImage("app:2"))
	s.awaitRollout(web)
	s.check(hub, webRollout, uid, absent)
}
