package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// once is a schedule that fires at one moment.
func once(at time.Time) string { return at.UTC().Format(`"5 4 15 2 1 * 2006"`) }

// schedule creates an object whose rule is due shortly, and returns when. A rule never fires for a time before its
// creation, so if a busy machine was that slow, it tries again with more to spare.
func (s scope) schedule(c *cluster, object func(due time.Time) string) time.Time {
	s.Helper()
	return s.scheduleIn(5*time.Second, c, object)
}

func (s scope) scheduleIn(lead time.Duration, c *cluster, object func(due time.Time) string) time.Time {
	s.Helper()
	for ; ; lead *= 2 {
		due := time.Now().Add(lead).Truncate(time.Second).UTC()
		manifest := s.manifests(object(due))
		created := must(s.T)(s.try(c, manifest, "create", "--validate=false", "-f", "-", "-o", "jsonpath={.metadata.creationTimestamp}"))
		if created < due.Format(time.RFC3339) {
			return due
		} else if lead > patience {
			s.Fatalf("an object that was due at %s was created at %s", due, created)
		}
		must(s.T)(s.try(c, manifest, "delete", "-f", "-"))
	}
}

// slowDown makes the first rule of the hub's CronFederatedHPA hours fire hourly. While it fires every second or two, tidectl why
// may find it overdue, and say so in place of what it will do next.
func (s scope) slowDown() {
	s.Helper()
	generation := s.kubectl(hub, "patch", "cronfederatedhpas/hours", "--type=json", "-o", "jsonpath={.metadata.generation}",
		"-p", `[{"op": "replace", "path": "/spec/rules/0/schedule", "value": "@every 1h"}]`)
	s.await(hub, "cronfederatedhpas/hours", condition("Ready", "observedGeneration"), generation)
}

// history is the JSONPath of part of a rule's history.
func history(rule, path string) string {
	return fmt.Sprintf(`{.status.executionHistories[?(@.ruleName=="%s")].%s}`, rule, path)
}

func TestDemo(t *testing.T) {
	monopolise(t)
	s := shared.in(t, "default")
	t.Cleanup(func() { s.kubectl(hub, "delete", "-f", "../../artifacts/examples") })
	contains(t, must(t)(sandbox("demo")), "rule demo fired", "export KUBECONFIG=", "sandbox down")
	for i, want := range []string{"6", "4", "2"} {
		s.check(members[i], web, "{.status.readyReplicas}", want)
	}
	s.check(hub, web, "{.status.readyReplicas}", "12")
	contains(t, s.kubectl(hub, "get", "cronfhpa,rb"), "web-deployment", "member1=6,member2=4,member3=2", " at ")

	status, err := shared.status()
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Get(status.Parts[len(status.Parts)-1].Address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	metrics, _ := io.ReadAll(response.Body) // a short read fails the next line
	contains(t, string(metrics), `cronfederatedhpa_rule_process_duration_seconds_count{result="success"}`, "cronfederatedhpa_process_duration_seconds_bucket")
}

func TestHubKilledAcrossADueTime(t *testing.T) {
	s := exclusiveScope(t)
	const hours = "cronfederatedhpas/hours"
	s.apply(hub, policy("web", deployments, evenly), deployment(3), workload("Deployment", "edited", 3), workload("Deployment", "api", 3),
		cron("edited", targetDeployment("edited"), `{name: once, schedule: "@every 2s", targetReplicas: 6}`))
	s.await(hub, "deployments/edited", replicas, "6")
	s.awaitRollout(web)

	first := time.Now().Add(20 * time.Second).Truncate(time.Second)
	second := first.Add(2 * time.Second)
	s.apply(hub, cron("edited", targetDeployment("edited"), `{name: once, schedule: "@yearly", targetReplicas: 6}`),
		cron("hours", targetDeployment("web"), fmt.Sprintf(
			"{name: later, schedule: %s, targetReplicas: 6}, {name: earlier, schedule: %s, targetReplicas: 30}", once(second), once(first))))
	restart := shared.outage(t, "tideway")
	s.check(hub, web, replicas, "3")

	// With the webhook down, a bad rule gets in. It must not stop the one beside it, which no hub has seen yet.
	s.scale(hub, "deployments/edited", 4)
	s.apply(hub, cron("unseen", targetDeployment("api"), `{name: bad, schedule: "0 0 31 4 *", targetReplicas: 1}, {name: good, schedule: "@every 3s", targetReplicas: 0}`))
	s.untilTrue("that both rules are overdue", func() bool { return time.Now().After(second.Add(time.Second)) })
	restart()

	s.await(hub, web, replicas+" {.status.readyReplicas}", "6 6")
	s.await(hub, hours, history("later", "successfulExecutions[*].scheduleTime"), second.UTC().Format(time.RFC3339))
	if late := s.get(hub, hours, history("later", "successfulExecutions[0].executionTime")); late <= second.UTC().Format(time.RFC3339) {
		t.Errorf("the actual time %s is not after the due time", late)
	}
	s.check(hub, hours, history("earlier", "successfulExecutions"), "")
	s.check(member1, web, "{.metadata.generation}", "2") // the superseded count never reached it
	s.await(hub, "deployments/api", replicas, "0")
	s.await(hub, "cronfederatedhpas/unseen", condition("Ready", "message"), "spec.rules[0].schedule: *never fire*")
	s.await(hub, "events", "{.items[*].reason}", "*StartRuleFailed*")
	s.check(hub, "deployments/edited", replicas, "4")
}

// The status is put back to what it was before the firing, as if the process had died between its two writes.
func TestFiringIsNotReplayedOverALaterEdit(t *testing.T) {
	s := parallelScope(t)
	const hours = "cronfederatedhpas/hours"
	s.apply(hub, deployment(1))
	due := s.schedule(hub, func(due time.Time) string {
		return cron("hours", targetDeployment("web"), "{name: up, targetReplicas: 5, schedule: "+once(due)+"}")
	})
	s.await(hub, hours, history("up", "successfulExecutions[0].appliedReplicas"), "5")
	fired := s.get(hub, hours, history("up", "successfulExecutions"))

	s.scale(hub, web, 2)
	s.kubectl(hub, "patch", hours, "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(`{"status":{"executionHistories":[{"ruleName":"up","nextExecutionTime":%q}]}}`, due.UTC().Format(time.RFC3339)))
	s.await(hub, hours, history("up", "successfulExecutions"), fired)
	s.check(hub, web, replicas, "2")
}

func TestFailedFiringIsRetried(t *testing.T) {
	s := parallelScope(t)
	const hours = "cronfederatedhpas/hours"
	s.schedule(hub, func(due time.Time) string {
		return cron("hours", "{apiVersion: $NS.example/v1, kind: Widget, name: one}",
			"{name: wake, targetReplicas: 4, schedule: "+once(due)+`}, {name: idle, targetReplicas: 9, schedule: "* * * * * *", suspend: true}`)
	})
	s.await(hub, hours, condition("Ready", "reason")+history("wake", "failedExecutions[*].message"), "InvalidTarget*serves no kind*")
	s.await(hub, "events", "{.items[*].reason}", "*ScaleFailed*")

	widget := s.installWidgets()
	s.await(hub, hours, condition("Ready", "reason"), "TargetNotFound")
	s.apply(hub, "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}}")
	s.await(hub, hours, condition("Ready", "status")+history("wake", "successfulExecutions[*].appliedReplicas"), "True4")
	s.check(hub, widget, "{.spec.size}", "4")
	s.check(hub, hours, history("idle", "nextExecutionTime"), "")
}

func TestRulesSetAFederatedHPAsBounds(t *testing.T) {
	s := parallelScope(t)
	const hpa, target = "federatedhpas/web", "{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, name: web}"
	const bounds = "{.spec.minReplicas}-{.spec.maxReplicas}"
	s.apply(hub, federatedHPA("web", targetDeployment("web"), "maxReplicas: 5"),
		cron("floor", target, `{name: up, schedule: "@every 1s", targetMinReplicas: 10}`))
	s.await(hub, "cronfederatedhpas/floor", condition("Ready", "message"), "*minReplicas 10 would be above maxReplicas 5*")
	s.check(hub, hpa, bounds, "1-5")

	s.apply(hub, cron("floor", target, `{name: up, schedule: "@every 1s", targetMinReplicas: 10, targetMaxReplicas: 20, successfulHistoryLimit: 2}`))
	s.await(hub, "cronfederatedhpas/floor", condition("Ready", "status")+history("up", "successfulExecutions[*].appliedMinReplicas"), "True10 10")
	s.check(hub, hpa, bounds+" {.metadata.generation}", "10-20 2")
}

func TestRemovedRulesDoNotFire(t *testing.T) {
	s := parallelScope(t)
	rule := func(name string, at time.Time, count int) string {
		return fmt.Sprintf("{name: %s, targetReplicas: %d, schedule: %s}", name, count, once(at))
	}
	// A removal that comes too late proves nothing, so the test then begins anew with more time.
	for lead := 30 * time.Second; ; lead *= 2 {
		due := time.Now().Add(lead).Truncate(time.Second)
		clock := rule("after", due.Add(time.Second), 2)
		s.apply(hub, deployment(1), workload("Deployment", "clock", 1), cron("clock", targetDeployment("clock"), clock),
			cron("edited", targetDeployment("web"), rule("up", due, 5)), cron("deleted", targetDeployment("web"), rule("up", due, 6)))
		s.await(hub, "cronfederatedhpas", `{.items[*].status.conditions[?(@.type=="Ready")].status}`, "True True True")
		s.apply(hub, cron("edited", targetDeployment("web"), `{name: never, schedule: "0 0 1 1 * 2199", targetReplicas: 1}`))
		s.kubectl(hub, "delete", "cronfederatedhpa/deleted")
		if time.Now().Before(due) {
			break
		} else if lead > patience/2 {
			s.Fatalf("rules that were due at %s were not removed by then", due)
		}
		s.kubectl(hub, "delete", "cronfederatedhpas,deployments", "--all")
	}
	s.await(hub, "deployments/clock", replicas, "2")
	s.check(hub, web, replicas+record, "1")
}

// manyRules have the longest names, and are not due.
func manyRules(count int) string {
	var rules strings.Builder
	for i := range count {
		fmt.Fprintf(&rules, `{name: r%031d, schedule: "0 0 0 1 1 * 2099", timeZone: Europe/Oslo, targetReplicas: 1},`, i)
	}
	return rules.String()
}

// Each write of an object this large loads the API server enough to hold up other tests.
func TestTwoThousandRulesInOneObjectFire(t *testing.T) {
	s := exclusiveScope(t)
	s.apply(hub, deployment(1))
	const last = `{name: last, schedule: "@every 10s", targetReplicas: 3}`
	must(t)(s.try(hub, s.manifests(cron("many", targetDeployment("web"), manyRules(1999)+last)), "create", "--validate=false", "-f", "-"))
	s.await(hub, web, replicas, "3")
	s.await(hub, "cronfederatedhpas/many", history("last", "successfulExecutions[0].appliedReplicas"), "3")
	s.kubectl(hub, "delete", "cronfederatedhpas/many")

	s.awaitRefusal(hub, cron("more", targetDeployment("web"), manyRules(2600)), "spec.rules: Invalid value: the record of these 2600 rules does not fit")
	// The webhook does not judge annotations that come later.
	s.apply(hub, cron("few", targetDeployment("web"), manyRules(1)))
	s.await(hub, "cronfederatedhpas/few", condition("Ready", "status"), "True")
	crowded := fmt.Sprintf(`{"metadata":{"annotations":{"tideway.io/rule-starts":null,%q:null,"a":%q}}}`, corev1.LastAppliedConfigAnnotation, strings.Repeat("x", 256<<10-50))
	must(t)(s.try(hub, crowded, "patch", "cronfederatedhpa/few", "--type=merge", "--patch-file=/dev/stdin"))
	s.await(hub, "cronfederatedhpas/few", verdict("Ready"), "InvalidRule: spec.rules: *does not fit*")
}
