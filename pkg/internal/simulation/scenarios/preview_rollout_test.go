package scenarios

import (
	"strings"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/explain/preview"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// checkPlan compares what tidectl plan prints. The interceptor of the user's requests may be nil.
func (s scope) checkPlan(intercept apiserver.Interceptor, want string, manifests ...string) {
	s.Helper()
	request := preview.Request{Namespace: s.namespace}
	for _, manifest := range manifests {
		request.Objects = append(request.Objects, s.objectIn(manifest))
	}
	result, err := preview.Run(s.Context(), s.server(hub).Connect(fleet.UserName, intercept).Config(), request)
	s.must(err)
	var text strings.Builder
	s.must(result.Print(&text))
	got := strings.ReplaceAll(text.String(), s.namespace+"/", "")
	if !matches(got, want) || (result.Problems() > 0) != strings.Contains(want, "  ! ") {
		s.Errorf("the plan has %d problems, and is:\n%s\nwant:\n%s", result.Problems(), got, want)
	}
}

// forBothUsers runs a test for one who may read revisions, and for one who may not.
func forBothUsers(t *testing.T, test func(s scope, user apiserver.Interceptor)) {
	for name, user := range map[string]apiserver.Interceptor{"administrator": nil, "tenant": asTenant} {
		t.Run(name, func(t *testing.T) { test(newScope(t), user) })
	}
}

const (
	bothStages = "  > starts a rollout\n      1. canary: updates member1\n      2. others: waits for tidectl rollout approve; updates member2, member3, 1 at a time\n"
	onlyScales = "Deployment web\n  ~ member1: 1 -> 2 replicas\n  ~ member2: 1 -> 2 replicas\n  ~ member3: 1 -> 2 replicas\n\nCLUSTER *member3   0       1         0       +1\n"
)

func TestPlanShowsTheRolloutThatAnEditStarts(t *testing.T) {
	forBothUsers(t, func(s scope, user apiserver.Interceptor) {
		s.releaseConfigured(approvedRest)
		s.checkPlan(user, "No member would change.\n", configuredWeb(3, "app:1"), configMap("settings", "one"), labelling("one"))
		s.checkPlan(user, onlyScales, configuredWeb(6, "app:1"))
		s.checkPlan(user, "Deployment web\n"+bothStages+`  ~ member1: changes*~ member3: changes*image: "app:1" -> "app:2"*+0`+"\n", configuredWeb(3, "app:2"))
		s.checkPlan(user, `ConfigMap settings*~ member3: changes*data.key: "one" -> "two"*Deployment web`+"\n"+bothStages+
			"  ~ member1: its pods restart, since their configuration changes\n  ~ member2*", configMap("settings", "two"))
		s.checkPlan(user, "Deployment web\n  > starts a rollout\n      1. canary: passes over member1\n"+
			"      2. others: waits for tidectl rollout approve; updates member2; passes over member3\n  ~ member2: changes\n*", labelling("two"))

		s.ask(`{"paused":true}`)
		s.checkPlan(user, "*> starts a rollout\n      it is paused until tidectl rollout resume\n*", configuredWeb(3, "app:2"))
	})
}

func TestPlanOfAScaleShowsNoRolloutWhileOneIsUnderWayOrRolledBack(t *testing.T) {
	forBothUsers(t, func(s scope, user apiserver.Interceptor) {
		s.releaseConfigured(approvedRest)
		s.apply(hub, configuredWeb(3, "app:2"), configMap("settings", "two"))
		s.await(hub, webRollout, phase, "AwaitingApproval")
		s.checkPlan(user, onlyScales, configuredWeb(6, "app:2"))
		s.checkPlan(user, "No member would change.\n", configMap("settings", "two"))
		s.ask(`{"abort":"$REV"}`)
		s.rest()
		s.checkPlan(user, onlyScales, configuredWeb(6, "app:2"))

		stable := []string{configuredWeb(3, "app:1"), configMap("settings", "one")}
		if user == nil {
			s.checkPlan(user, `*> starts a rollout, in place of one *image: "app:1" -> "app:3"*`, configuredWeb(3, "app:3"))
			s.checkPlan(user, "Deployment web\n  > goes to every cluster at once, since it is the stable revision again*\n\n", stable...)
		} else {
			s.checkPlan(user, "*in place of one *~ member1: it leaves a revision that you cannot read*Note: you cannot read revision *\nNote: if the files make Deployment web the stable revision * again, *", stable...)
		}
	})
}

func TestPlanTakesStrategiesFromTheFiles(t *testing.T) {
	forBothUsers(t, func(s scope, user apiserver.Interceptor) {
		stagedPolicy := staged(policy("web", deployments, weighted))
		s.checkPlan(user, "Deployment web\n  ! edits are held back: *there is no RolloutStrategy careful*", stagedPolicy, deployment(6))
		s.checkPlan(user, "Deployment web\n  > goes to every cluster at once, since it is a first release\n  + member1: *", strategy(canary, ""), stagedPolicy, deployment(6))

		s.apply(hub, policy("web", deployments, weighted), deployment(6))
		s.rest()
		edited := strings.Replace(deployment(6), "app:1", "app:2", 1)
		const smallestFirst = "*2. rest: updates member3, member2, 1 at a time\n*~ member2: *"
		s.checkPlan(user, "No member would change.\n", strategy(canary, ""), stagedPolicy)
		s.checkPlan(user, smallestFirst, strategy(canary, ""), stagedPolicy, edited)
		s.checkPlan(user, "Deployment web\n  ! edits are held back: *there is no RolloutStrategy careful*", stagedPolicy)

		s.apply(hub, stagedPolicy)
		s.rest()
		s.apply(hub, edited)
		s.rest()
		s.checkPlan(user, smallestFirst, strategy(canary, ""))
		s.checkPlan(user, "*  ! edits are held back: stage lost matches no cluster*", strategy("{name: lost, clusters: {clusterNames: [nowhere]}}", ""))
	})
}
