package e2e

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

func whyExplainsACount(s scope) {
	s.apply(hub, deployment(1), policy("typo", "{apiVersion: apps/v1, kind: Deployment, name: wed}", weighted), policy("far", configMaps, weighted))
	answer := must(s.T)(s.why(hub, "deploy/web"))
	// Other tests' policies are near misses too, and widen the table.
	contains(s.T, strings.Join(strings.Fields(answer), " "), "has 1 replica.", "1, as written by kubectl", "no policy claims it", s.namespace+`/typo resourceSelectors[0] selects the name "wed"`)
	if strings.Contains(answer, "/far") {
		s.Errorf("a policy for another kind is no near miss:\n%s", answer)
	}

	s.apply(hub, policy("typo", deployments, weighted))
	due := s.schedule(hub, func(due time.Time) string {
		return cron("hours", targetDeployment("web"), "{name: open, targetReplicas: 2, schedule: "+once(due)+`}, {name: close, targetReplicas: 0, schedule: "0 0 1 1 * 2199"}`)
	})
	s.await(hub, "cronfederatedhpas/hours", history("open", "successfulExecutions[0].appliedReplicas"), "2")
	s.awaitRollout(web)

	type step struct{ Step, Source, Rule, Due string }
	type cluster struct {
		Name         string
		Share, Ready int
	}
	type report struct {
		Replicas int
		Steps    []step
		Clusters []cluster
		Rejected []map[string]string
		Waiting  []string
		Next     struct {
			At, Rule string
			Sets     map[string]int
		}
	}
	var got report
	if err := json.Unmarshal([]byte(must(s.T)(s.why(hub, "Deployment/web", "-o", "json"))), &got); err != nil {
		s.Fatal(err)
	}
	want := report{
		Replicas: 2,
		Steps:    []step{{"base", "CronFederatedHPA hours", "open", due.Format(time.RFC3339)}, {Step: "division", Source: "PropagationPolicy " + s.namespace + "/typo"}},
		Clusters: []cluster{{"member1", 1, 1}, {"member2", 1, 1}},
		Rejected: []map[string]string{{"cluster": "member3", "reason": "fits, but its share of 2 rounds to zero"}},
	}
	want.Next.At, want.Next.Rule, want.Next.Sets = "2199-01-01T00:00:00Z", "close", map[string]int{"replicas": 0}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("(-want +got):\n%s", diff)
	}

	refused(s.T, "must have the form KIND/NAME")(s.why(hub, "web"))
	refused(s.T, `no kind "deploymint"`)(s.why(hub, "deploymint/web"))
	refused(s.T, `no Deployment "api" in namespace`)(s.why(hub, "deploy/api"))
	refused(s.T, "use text or json")(s.why(hub, "deploy/web", "-o", "yaml"))
}
