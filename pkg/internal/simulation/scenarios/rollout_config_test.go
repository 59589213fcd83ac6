package scenarios

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func TestARenamedConfigMapOutlastsItsDeletionWhileARevisionHasIt(t *testing.T) {
	s := newScope(t)
	const first, second = "configmaps/first", "configmaps/second"
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+inTwo)), configMap("first", "one"), mounting(deployment(6), "first"))
	s.kubectl(hub, "delete", first)
	s.apply(hub, configMap("second", "two"), mounting(deployment(6), "second"))
	s.await(member1, second, "{.data.key}", "two")
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.check(member2, second, uid, absent)

	s.kubectl(member2, "delete", first, "--wait=false")
	s.apply(hub, staged(policy("web", deployments, withDeps+duplicated)))
	s.restartHub()
	s.rest()
	s.checkEach(first, "{.data.key}", "one", "one", "one")
	s.awaitReady(member3, web, 6)

	s.ask(`{"approved":[{"revision":"$REV","stage":"others"}]}`)
	s.awaitRollout(web)
	s.awaitEach(first, uid, absent, absent, absent)
	s.await(hub, "resourcebindings/first-configmap", uid, absent)
}

func TestAConfigMapThatComesBackTakesItsCopiesOver(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	kept := s.get(member2, settings, uid)
	s.kubectl(hub, "delete", settings)
	s.rest()
	s.apply(hub, configMap("settings", "two"))
	s.await(member1, settings, "{.data.key}", "two")
	s.rest()
	s.check(member2, settings, uid+" {.data.key}", kept+" one")
}

func TestASharedConfigMapWaitsForEveryStagedUser(t *testing.T) {
	s := newScope(t)
	const apiRollout = "stagedrollouts/api-deployment"
	s.release(strategy("", rollingBack), staged(policy("all", deployments, withDeps+duplicated)), configMap("settings", "one"),
		mounting(deployment(1), "settings"), mounting(workload("Deployment", "api", 1), "settings"))
	s.await(hub, apiRollout, phase, "Complete")
	s.patch(hub, apiRollout, `{"spec":{"paused":true}}`)
	s.await(hub, apiRollout, "{.status.observedGeneration}", "2")
	s.apply(hub, configMap("settings", "two"))
	s.advance(time.Hour)
	s.check(hub, webRollout, message, "stage rest waits for member1: ConfigMap settings is shared, and waits for Deployment api")
	s.checkEach(settings, "{.data.key}", "one", "one", "one")
	s.check(member1, web, configHash, "")

	s.patch(hub, apiRollout, `{"spec":{"paused":false}}`)
	s.await(hub, webRollout, phase, "Complete")
	s.await(hub, apiRollout, phase, "Complete")
	s.checkEach(settings, "{.data.key}", "two", "two", "two")
}

func TestAConfigMapThatComesAfterItsWorkloadIsPartOfTheFirstRelease(t *testing.T) {
	s := newScope(t)
	s.apply(hub, strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), withMissingImage(mounting(deployment(3), "settings")))
	s.rest()
	s.apply(hub, configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.awaitRollout(web)
	s.await(hub, webRollout, phase, "Complete")
	s.checkEach(settings, "{.data.key}", "one", "one", "one")
}

func TestNoSecretDataLeavesItsSecrets(t *testing.T) {
	s := newScope(t)
	secret := func(value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: token}, data: {token: " + value + "}}"
	}
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), secret("Zmlyc3Qh"),
		strings.Replace(mounting(deployment(3), "token"), "configMapRef", "secretRef", 1))
	s.apply(hub, secret("c2Vjb25k"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.checkEach("secrets/token", "{.data.token}", "c2Vjb25k", "Zmlyc3Qh", "Zmlyc3Qh")
	for _, object := range []string{webRollout, webBinding, "resourcebindings/token-secret", "events"} {
		if text := s.get(hub, object, "{@}"); strings.Contains(text, "Zmlyc3Qh") || strings.Contains(text, "c2Vjb25k") {
			t.Errorf("%s has the Secret's data: %s", object, text)
		}
	}
}

func TestConfigurationThatIsNotTestedIsNamed(t *testing.T) {
	for name, c := range map[string]struct{ strategy, selectors, rest, want string }{
		"no dependencies": {"", deployments, evenly, "is no part of a revision, since the policy lacks propagateDeps"},
		"its own policy":  {"", deployments + ", " + configMaps, withDeps + duplicated, "is no part of a revision, since it has a policy of its own"},
		"no restart":      {"restartOnConfigChange: false", deployments, withDeps + evenly, "restarts no pod"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, strategy(canary, c.strategy), staged(policy("web", c.selectors, c.rest)), configMap("settings", "one"), mounting(deployment(3), "settings"))
			s.await(hub, webRollout, verdict("FullyTested"), "ConfigNotTested: an edit to ConfigMap settings "+c.want)
		})
	}
}

func TestALostRevisionFreezesItsCopiesUntilTheirTurn(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	stable := s.get(hub, webRollout, "{.status.revisions[0].secret}")
	s.in("tideway-system").kubectl(hub, "delete", "secrets/"+stable)
	s.await(hub, webBinding, "{.status.aggregatedStatus[1].appliedMessage}", "revision * cannot be read from the Secret tideway-system/"+stable+": it is gone; *")
	s.checkEach(web, image, "app:2", "app:1", "app:1")
	s.ask(`{"approved":[{"revision":"$REV","stage":"others"}]}`)
	s.awaitRollout(web)

	// That of the revision on the hub is made again.
	stable = s.get(hub, webRollout, "{.status.revisions[1].secret}")
	s.in("tideway-system").kubectl(hub, "delete", "secrets/"+stable, "--wait=false")
	s.rest()
	s.in("tideway-system").check(hub, "secrets/"+stable, "{.immutable}", "true")
}

func TestASuspendedClusterKeepsTheConfigMapThatItsCopyMounts(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, "maxSkipped: 1"), staged(policy("web", deployments, withDeps+evenly)), configMap("first", "one"), mounting(deployment(3), "first"))
	s.apply(hub, staged(policy("web", deployments, withDeps+evenly+", suspension: {dispatchingOnClusters: {clusterNames: [member3]}}")))
	s.rest()
	s.apply(hub, configMap("second", "two"), mounting(deployment(3), "second"))
	s.kubectl(hub, "delete", "configmaps/first")
	s.advance(10 * time.Minute)
	s.check(hub, webRollout, phase, "Complete")
	s.check(member3, web, "{.spec.template.spec.containers[0].envFrom[0].configMapRef.name}", "first")
	s.check(member3, "configmaps/first", key, "one")
}

func TestALabelOnAConfigMapRestartsNoPod(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.kubectl(hub, "label", settings, "helm.sh/chart=shop-1.0.1")
	s.advance(10 * time.Minute)
	s.checkEach(web, configHash, "", "", "")
}

func TestAnOverrideOfAConfigMapRestartsOnlyItsCluster(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.apply(hub, override("local", configMaps, in("member3", "plaintext: [{path: /data/key, operator: replace, value: two}]")))
	s.advance(10 * time.Minute)
	s.checkEach(settings, key, "one", "one", "two")
	s.checkEach(web, configHash, "", "")
}

func TestASharedConfigMapThatWasRolledBackPassesNoOtherWorkload(t *testing.T) {
	s := newScope(t)
	const apiRollout = "stagedrollouts/api-deployment"
	s.release(strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 10m}", rollingBack),
		staged(policy("web", "{apiVersion: apps/v1, kind: Deployment, name: web}", withDeps+duplicated)),
		staged(policy("api", "{apiVersion: apps/v1, kind: Deployment, name: api}", withDeps+duplicated)), configMap("settings", "one"),
		mounting(deployment(1), "settings"), mounting(workload("Deployment", "api", 1), "settings"))
	s.await(hub, apiRollout, phase, "Complete")
	s.apply(hub, configMap("settings", "two"))
	s.await(hub, apiRollout, phase, "Soaking")
	s.ask(`{"abort":"$REV"}`)
	s.await(member1, settings, key, "one")
	s.advance(time.Hour)
	s.check(hub, apiRollout, states+": "+message, "Updating Waiting Waiting: *ConfigMap settings is shared, and waits for Deployment web")
}

func TestPreservedCopiesKeepTheirConfigMap(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, "preserveResourcesOnDeletion: true, "+withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.apply(hub, configMap("settings", "two"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.kubectl(hub, "delete", web)
	s.rest()
	s.checkEach(settings, key, "two", "one", "one")
}

func TestAnImmutableConfigMapThatIsMadeAgainReachesTheMembers(t *testing.T) {
	immutable := func(value string) string {
		return strings.Replace(configMap("settings", value), " data:", " immutable: true, data:", 1)
	}
	for name, mark := range map[string]func(string) string{"plain": func(p string) string { return p }, "staged": staged} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, strategy(canary, ""), mark(policy("web", deployments, withDeps+evenly)), immutable("one"), mounting(deployment(3), "settings"))
			s.awaitRollout(web)
			s.rest()
			// The simulated API server does not know the field immutable.
			ref, first := s.ref(member1, settings), s.get(member1, settings, uid)
			s.onRequest(member1, settings, func(request apiserver.Request, serve func() error) error {
				if held := s.server(member1).Get(ref); request.IsWrite() && request.Verb != "delete" && held != nil && string(held.UID) == first {
					return apierrors.NewBadRequest("data: Forbidden: field is immutable when `immutable` is set")
				}
				return serve()
			})
			s.kubectl(hub, "delete", settings, "--wait=false")
			s.apply(hub, immutable("two"))
			s.advance(10 * time.Minute)
			s.checkEach(settings, key, "two", "two", "two")
		})
	}
}

func TestAnEvictedCopyKeepsItsConfigMap(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("first", "one"), mounting(deployment(6), "first"))
	s.apply(hub, configMap("second", "two"), mounting(deployment(6), "second"))
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.refuse(member2, web, "no room")
	s.taint(member1, "NoExecute")
	s.await(hub, webBinding, tasks, "member1 *")
	s.ask(`{"abort":"$REV"}`)
	s.advance(30 * time.Second)
	s.check(member1, web, "{.spec.template.spec.containers[0].envFrom[0].configMapRef.name}", "second")
	s.check(member1, "configmaps/second", key, "two")
}

func TestADeletedConfigMapOfTheStableRevisionOutlastsItsLastCluster(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, withDeps+inTwo)), configMap("first", "one"), mounting(deployment(6), "first"))
	s.apply(hub, configMap("second", "two"), withMissingImage(mounting(deployment(6), "second")))
	s.kubectl(hub, "delete", "configmaps/first")
	s.await(hub, webRollout, phase, "RolledBack")
	s.rest()
	s.unjoin(member1)
	s.unjoin(member2)
	s.rest()
	s.apply(hub, staged(policy("web", deployments, withDeps+evenly)))
	s.rest()
	s.check(member3, web, image, "app:1")
	s.check(member3, "configmaps/first", key, "one")
}

func TestADeletedConfigMapThatIsStillMountedGoesBeforeThePodsRestart(t *testing.T) {
	s := newScope(t)
	s.release(strategy(approvedRest, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.kubectl(hub, "delete", settings)
	s.untilTrue("that the canary restarts", func() bool { return s.get(member1, web, configHash) != "" })
	s.checkEach(settings, key, absent, "one", "one")
	s.await(hub, webRollout, phase, "AwaitingApproval")
	s.ask(`{"abort":"$REV"}`)
	s.await(member1, web, configHash, "")
	s.check(member1, settings, key, "one")
}

func TestARollbackTakesAwayAConfigMapThatTheStableRevisionRanWithout(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, rollingBack), staged(policy("web", deployments, withDeps+evenly)), mounting(deployment(3), "settings, optional: true"))
	s.apply(hub, configMap("settings", "one, SANDBOX_EXIT_CODE: '3'"))
	s.await(hub, webRollout, phase, "RolledBack")
	s.rest()
	s.checkEach(settings, uid, absent, absent, absent)
}

func TestAWorkloadIsNotCompleteWhileAnotherHasTakenTheirConfigMapBack(t *testing.T) {
	s := newScope(t)
	const apiRollout = "stagedrollouts/api-deployment"
	s.release(strategy("", ""), staged(policy("all", deployments, withDeps+inMember1)), configMap("settings", "one"),
		mounting(deployment(1), "settings"), mounting(workload("Deployment", "api", 1), "settings"))
	s.rest()
	first := s.get(hub, webRollout, "{.status.stable}")
	s.apply(hub, configMap("settings", "two"))
	s.rest()
	s.check(hub, apiRollout, phase, "Complete")

	s.ask(`{"undo":{"revision":"` + s.get(hub, webRollout, "{.status.stable}") + `","to":"` + first + `"}}`)
	s.await(hub, apiRollout, phase+": "+message, "Progressing: *lacks a dependency in member1: ConfigMap settings is shared, and waits for Deployment web")
	s.ask(`{"retry":"$REV"}`)
	s.await(hub, apiRollout, phase, "Complete")
}
