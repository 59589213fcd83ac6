package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	webRollout     = "stagedrollouts/web-deployment"
	rolloutPhase   = "{.status.phase}"
	rolloutMessage = "{.status.message}"
	podImage       = "{.spec.template.spec.containers[0].image}"
	// everyImage is that of each ReplicaSet, and so has all that a member was ever sent.
	everyImage = "{.items[*].spec.template.spec.containers[0].image}"

	withDependencies = "propagateDeps: true, "
)

// strategy has a deadline that no machine is too slow for. A test ends it with endDeadline.
func strategy(stages string) string {
	return "{apiVersion: rollout.tideway.io/v1alpha1, kind: RolloutStrategy, metadata: {name: careful}, spec: {onFailure: Rollback, deadline: 1h, stages: [" + stages + "]}}"
}

func canaryIn(member *cluster) string {
	return "{name: canary, clusters: {clusterNames: [" + member.name + "]}}"
}

func canaryThenApproval(member *cluster) string {
	return canaryIn(member) + ", {name: others, approval: true}"
}

// staged has a policy name the strategy.
func staged(policy string) string {
	return strings.Replace(policy, "metadata: {", "metadata: {annotations: {tideway.io/rollout: careful}, ", 1)
}

func running(manifest, image string) string { return strings.Replace(manifest, "app:1", image, 1) }

// reading gives a workload the variables of a configMapRef or a secretRef.
func reading(manifest, ref, name string) string {
	return strings.Replace(manifest, "ports:", fmt.Sprintf("envFrom: [{%s: {name: %s}}], ports:", ref, name), 1)
}

func (s scope) awaitStable() {
	s.Helper()
	s.await(s.hub, webRollout, rolloutPhase, "Complete")
	s.awaitRollout(web)
}

// endDeadline waits until the canary fails for a cause, and then lets its time run out. The next revision has an hour again.
func (s scope) endDeadline(cause string) {
	s.Helper()
	s.await(s.hub, webRollout, rolloutMessage, "stage canary waits for *"+cause+"*")
	s.patch(s.hub, "rolloutstrategies/careful", `{"spec":{"deadline":"1s"}}`)
	s.await(s.hub, webRollout, rolloutPhase+": "+rolloutMessage, "RolledBack: *"+cause+"*")
	s.patch(s.hub, "rolloutstrategies/careful", `{"spec":{"deadline":"1h"}}`)
	s.await(s.hub, "rolloutstrategies/careful", condition("Ready", "observedGeneration"), s.get(s.hub, "rolloutstrategies/careful", "{.metadata.generation}"))
}

func (s scope) tryApprove(as *cluster) error {
	s.Helper()
	return s.tryPatch(as, webRollout, fmt.Sprintf(`{"spec":{"approved":[{"revision":%q,"stage":"others"}]}}`, s.get(s.hub, webRollout, "{.status.candidate}")))
}

// inBackground starts a command that waits for a rollout.
func inBackground(command func() (string, error)) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := command()
		ended <- err
	}()
	return ended
}

// approveAndAwait expects a command to succeed after the last stage, and no sooner.
func (s scope) approveAndAwait(command <-chan error, image string) {
	s.Helper()
	s.await(s.hub, webRollout, rolloutPhase, "AwaitingApproval")
	contains(s.T, s.kubectl(s.hub, "rollout", "status", web, "--watch=false"), "Waiting for")
	if len(command) > 0 {
		s.Fatalf("the command has ended before the last stage, with the error %v", <-command)
	}
	s.must(s.tryApprove(s.hub))
	s.must(<-command)
	for _, member := range s.members {
		count := s.get(member, web, replicas)
		s.check(member, web, podImage+" {.status.updatedReplicas} {.status.availableReplicas}", image+" "+count+" "+count)
	}
}

func TestStagedRollouts(t *testing.T) {
	enter(t, inNamespaces) // it mostly waits, and so takes no turn
	for name, part := range (parts{
		"a bad image":        func(s scope) { aBadImageIsRolledBack(s, member1) },
		"a bad ConfigMap":    aBadConfigMapIsRolledBack,
		"a bad Secret":       aRevisionKeepsItsSecret,
		"a cluster strategy": aTenantWaitsForTheAdministrator,
	}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			part(shared.newScope(t))
		})
	}
}

func aBadImageIsRolledBack(s scope, canary *cluster) {
	rolloutStatus := func() (string, error) {
		return s.try(hub, "", "rollout", "status", web, "--timeout", patience.String())
	}
	s.apply(hub, strategy(canaryThenApproval(canary)), staged(policy("web", deployments, weighted)), deployment(6))
	s.awaitStable()

	s.kubectl(hub, "set", "image", web, "app=app:missing")
	pipeline := inBackground(rolloutStatus)
	s.await(canary, web, podImage, "app:missing")
	s.schedule(hub, func(due time.Time) string {
		return cron("up", targetDeployment("web"), "{name: up, timeZone: UTC, targetReplicas: 12, schedule: "+once(due)+"}")
	})
	s.awaitEach(web, replicas, "6", "4", "2")
	s.check(canary, web, podImage, "app:missing")

	s.endDeadline("ImagePullBackOff")
	s.isRefusal("exceeded its progress deadline", <-pipeline)
	s.awaitEach(web, podImage+" "+settledAt, "app:1 6 6", "app:1 4 4", "app:1 2 2")
	for _, member := range members {
		if member != canary {
			s.check(member, "replicasets", everyImage, "app:1")
		}
	}
	s.check(hub, web, podImage+" "+replicas, "app:missing 12")
	table := strings.Join(strings.Fields(s.kubectl(hub, "get", "stagedrollouts")), " ")
	contains(s.T, table, "NAME PHASE STAGE STABLE CANDIDATE AGE MESSAGE", "web-deployment RolledBack canary "+s.get(hub, webRollout, "{.status.stable} {.status.candidate}"), "cannot be pulled")

	s.kubectl(hub, "set", "image", web, "app=app:2")
	s.approveAndAwait(inBackground(rolloutStatus), "app:2")
}

func aBadConfigMapIsRolledBack(s scope) {
	const key = "{.data.key}"
	s.apply(hub, strategy(canaryIn(member1)), configMap("settings", "one"), staged(policy("web", deployments, withDependencies+evenly)),
		reading(deployment(3), "configMapRef", "settings"))
	s.awaitStable()
	untouched := func() string {
		return s.get(member2, settings, version) + s.get(member2, web, "{.metadata.generation}") + s.get(member3, settings, version) + s.get(member3, web, "{.metadata.generation}")
	}
	before := untouched()

	s.patch(hub, settings, `{"data":{"key":"two","SANDBOX_EXIT_CODE":"3"}}`)
	s.await(member1, settings, key, "two")
	s.endDeadline("CrashLoopBackOff")
	s.await(member1, settings, "{.data}", `{"key":"one"}`)
	s.await(member1, web, "{.status.replicas} {.status.readyReplicas}", "1 1")
	s.check(hub, settings, key, "two")
	if untouched() != before {
		s.Error("a member beside the canary was written")
	}

	s.patch(hub, settings, `{"data":{"SANDBOX_EXIT_CODE":null}}`)
	s.awaitStable()
	s.awaitEach(settings, key, "two", "two", "two")
}

func aRevisionKeepsItsSecret(s scope) {
	const first, second = "first-guessable-password", "second-guessable-password"
	secret := func(data string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {" + data + "}}"
	}
	tenant, system := s.admitTenant(), s.in(s.T, "tideway-system")
	s.apply(tenant, strategy(canaryIn(member1)), secret("password: "+first), staged(policy("web", deployments, withDependencies+inTwo)),
		reading(deployment(2), "secretRef", "db"))
	s.awaitStable()
	s.apply(tenant, secret(`SANDBOX_EXIT_CODE: "3", password: `+second))
	s.endDeadline("CrashLoopBackOff")
	s.awaitEvent(hub, "RolloutRolledBack: *")
	s.until("the canary's password", first, func() (string, error) { return s.decoded(member1, "db", "password"), nil })

	revisions := strings.Fields(s.get(tenant, webRollout, "{.status.revisions[*].secret}"))
	if len(revisions) != 2 {
		s.Fatalf("the revisions are in the Secrets %q, want two", revisions)
	}
	for _, name := range revisions {
		system.check(hub, "secrets/"+name, "{.type}", "tideway.io/revision")
		_, err := system.read(tenant, "secrets/"+name, "{.data}")
		s.isRefusal("is forbidden", err)
	}

	log, err := os.ReadFile(filepath.Join(s.dir, "logs", "tideway.log"))
	s.must(err)
	for where, text := range map[string]string{
		"the hub's objects":  s.kubectl(hub, "get", "stagedrollouts,rolloutstrategies,rb,pp,deployments,events", "-o", "json"),
		"a member's objects": s.kubectl(member1, "get", "deployments,replicasets,events", "-o", "json"),
		"the log":            string(log),
	} {
		for _, password := range []string{first, second} {
			for _, form := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
				if hash := fmt.Sprintf("%.5x", sha256.Sum256([]byte(form))); strings.Contains(text, form) || strings.Contains(text, hash) {
					s.Errorf("%s or its hash is in %s", form, where)
				}
			}
		}
	}

	s.remove(tenant, web)
	for _, name := range revisions {
		system.await(hub, "secrets/"+name, uid, absent)
	}
}

func aTenantWaitsForTheAdministrator(s scope) {
	tenant := s.admitTenant()
	s.applyGlobal(hub,
		"{apiVersion: rollout.tideway.io/v1alpha1, kind: ClusterRolloutStrategy, metadata: {name: $NS}, spec: {deadline: 1h, stages: ["+canaryThenApproval(member1)+"]}}",
		strings.Replace(clusterPolicy("$NS", "{apiVersion: apps/v1, kind: Deployment, namespace: $NS}", inTwo),
			"metadata: {", `metadata: {annotations: {tideway.io/rollout: $NS, tideway.io/enforced: "true"}, `, 1))
	s.apply(tenant, deployment(2))
	s.awaitStable()

	// Neither a strategy of their own, under any name, nor the annotation on the workload gets them past it.
	s.apply(tenant, strategy(""), strings.Replace(strategy(""), "careful", "$NS", 1),
		staged(policy("own", targetDeployment("web"), "priority: 9, preemption: Always, "+inTwo)))
	s.apply(tenant, staged(running(deployment(2), "app:2")))
	s.await(hub, webRollout, rolloutPhase+" {.status.strategy.kind}", "AwaitingApproval ClusterRolloutStrategy")
	s.isRefusal("the verb approve on clusterrolloutstrategies/"+s.namespace, s.tryApprove(tenant))
	s.isRefusal("the verb steer", s.tryPatch(tenant, webRollout, `{"spec":{"paused":true}}`))
	s.isRefusal("stagedrollouts/status", s.tryPatch(tenant, webRollout, `{"status":{"strategy":{"kind":"RolloutStrategy"}}}`, "status"))
	s.check(member2, "replicasets", everyImage, "app:1")

	s.apply(hub, role("Role", "approver", "{apiGroups: [rollout.tideway.io], resources: [clusterrolloutstrategies], resourceNames: [$NS], verbs: [approve]}"),
		roleBinding("RoleBinding", "Role", "approver", userNamed("tenant")))
	s.until("the approval", "accepted", func() (string, error) { return answerOf(s.tryApprove(tenant)), nil })
	s.await(member2, web, podImage, "app:2")
}
