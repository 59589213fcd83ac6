package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// clusterScalingPlan is named after the test's namespace, and selects those that have that as their label env.
func clusterScalingPlan(targets, times string) string {
	return fmt.Sprintf(`{apiVersion: scaling.tideway.io/v1alpha1, kind: ClusterScalingPlan, metadata: {name: $NS},
		spec: {namespaceSelector: {matchLabels: {env: $NS}}, targets: [%s], windows: [%s]}}`, targets, sleeping(times))
}

func TestFiftyNamespacesSleepAndWakeByOnePlan(t *testing.T) {
	s := parallelScope(t)
	plan := "clusterscalingplans/" + s.namespace
	var teams []scope
	addTeam := func() {
		team := s.in(t, fmt.Sprintf("%s-%d", s.namespace, len(teams)))
		team.apply(s.hub, "{apiVersion: v1, kind: Namespace, metadata: {name: $NS, labels: {env: "+s.namespace+"}}}", deployment(1), policy("web", deployments, inMember1))
		t.Cleanup(func() { team.unapply(s.hub, deployment(1)) })
		teams = append(teams, team)
	}
	awaitCount := func(teams []scope, want string) {
		t.Helper()
		for _, team := range teams {
			team.await(s.members[0], web, replicas, want)
		}
	}
	for range 49 {
		addTeam()
	}
	awaitCount(teams, "1")
	s.applyGlobal(s.hub, clusterScalingPlan(everyDeployment, opened))
	awaitCount(teams, "0")
	addTeam()
	awaitCount(teams, "0")

	// A member of the first team has the role edit in its namespace, and no other right.
	first, asAnn := teams[0], "--as=ann"
	first.kubectl(s.hub, "create", "rolebinding", "ann", "--clusterrole=edit", "--user=ann")
	s.reports("0", s.hub.kubeconfig(), strings.Join([]string{"wake", s.namespace, "-n", first.namespace, asAnn}, " "), "ClusterScalingPlan "+s.namespace+" is paused in namespace")
	awaitCount(teams[:1], "1")
	refused(t, "tidectl wake "+s.namespace)(first.try(s.hub, "", "delete", "scalingplans/cluster."+s.namespace, asAnn))
	s.await(s.hub, plan, verdict("Ready")+" {.status.namespaces} {.status.woken[*].namespace}", "InEffect: night: asleep 50 "+first.namespace)
	awaitCount(teams[1:], "0")

	s.apply(s.hub, clusterScalingPlan(everyDeployment, closed))
	awaitCount(teams, "1")
	s.removeAndAwait(s.hub, plan)
	first.check(s.hub, "scalingplans", "{.items}", "[]")
}
