package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"
)

const webRules = "cronfederatedhpas/hours"

// once is a schedule that fires at one moment.
func once(at time.Time) string { return at.UTC().Format(`"5 4 15 2 1 * 2006"`) }

// history is the JSONPath of part of a rule's history.
func history(rule, path string) string {
	return fmt.Sprintf(`{.status.executionHistories[?(@.ruleName=="%s")].%s}`, rule, path)
}

// ruleAt is a rule that sets a count at one moment.
func ruleAt(name string, at time.Time, count int) string {
	return fmt.Sprintf("{name: %s, targetReplicas: %d, schedule: %s}", name, count, once(at))
}

func TestHubKilledAcrossADueTime(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3), workload("Deployment", "edited", 3), workload("Deployment", "api", 3),
		cron("edited", targetDeployment("edited"), `{name: once, schedule: "@every 2s", targetReplicas: 6}`))
	s.await(hub, "deployments/edited", replicas, "6")
	s.awaitRollout(web)

	first, second := s.now().Add(time.Minute), s.now().Add(2*time.Minute)
	s.apply(hub, cron("edited", targetDeployment("edited"), `{name: once, schedule: "@yearly", targetReplicas: 6}`),
		cron("hours", targetDeployment("web"), ruleAt("later", second, 6)+", "+ruleAt("earlier", first, 30)))
	s.settle()
	start := s.killHub()
	s.check(hub, web, replicas, "3")

	// With the webhook down, a bad rule gets in. It must not stop the one beside it, which no hub has seen yet.
	s.scale(hub, "deployments/edited", 4)
	s.apply(hub, cron("unseen", targetDeployment("api"), `{name: bad, schedule: "0 0 31 4 *", targetReplicas: 1}, {name: good, schedule: "@every 3s", targetReplicas: 0}`))
	s.advance(3 * time.Minute)
	start()
	restarted := s.now()

	s.awaitReady(hub, web, 6)
	s.await(hub, webRules, history("later", "successfulExecutions[*].scheduleTime"), second.Format(time.RFC3339))
	s.check(hub, webRules, history("later", "successfulExecutions[0].executionTime"), restarted.Format(time.RFC3339))
	s.await(hub, "deployments/api", replicas, "0")
	s.await(hub, "cronfederatedhpas/unseen", condition("Ready", "message"), "spec.rules[0].schedule: *never fire*")
	s.awaitEvent(hub, "StartRuleFailed: *")

	s.advance(time.Minute)
	s.check(hub, webRules, history("earlier", "successfulExecutions"), "")
	s.check(member1, web, "{.metadata.generation}", "2") // the superseded count never reached it
	s.check(hub, "deployments/edited", replicas, "4")
}

// The status is put back to what it was before the firing, as if the process had died between its two writes.
func TestFiringIsNotReplayedOverALaterEdit(t *testing.T) {
	s := newScope(t)
	due := s.now().Add(time.Minute)
	s.apply(hub, deployment(1), cron("hours", targetDeployment("web"), ruleAt("up", due, 5)))
	s.await(hub, webRules, history("up", "successfulExecutions[0].appliedReplicas"), "5")
	fired := s.get(hub, webRules, history("up", "successfulExecutions"))

	s.advance(time.Minute)
	s.scale(hub, web, 2)
	s.kubectl(hub, "patch", webRules, "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(`{"status":{"executionHistories":[{"ruleName":"up","nextExecutionTime":%q}]}}`, due.Format(time.RFC3339)))
	s.await(hub, webRules, history("up", "successfulExecutions"), fired)
	s.advance(time.Minute)
	s.check(hub, web, replicas, "2")
}

func TestFailedFiringIsRetried(t *testing.T) {
	s := newScope(t)
	s.apply(hub, cron("hours", "{apiVersion: $NS.example/v1, kind: Widget, name: one}",
		ruleAt("wake", s.now().Add(5*time.Second), 4)+`, {name: idle, targetReplicas: 9, schedule: "* * * * * *", suspend: true}`))
	s.await(hub, webRules, condition("Ready", "reason")+history("wake", "failedExecutions[*].message"), "InvalidTarget*serves no kind*")
	s.awaitEvent(hub, "ScaleFailed: *")

	widget := s.installWidgets()
	s.await(hub, webRules, condition("Ready", "reason"), "TargetNotFound")
	s.apply(hub, "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}}")
	s.await(hub, webRules, condition("Ready", "status")+history("wake", "successfulExecutions[*].appliedReplicas"), "True4")
	s.advance(time.Minute)
	s.check(hub, widget, "{.spec.size}", "4")
	s.check(hub, webRules, history("idle", "nextExecutionTime"), "")
}

func TestRulesSetAFederatedHPAsBounds(t *testing.T) {
	s := newScope(t)
	const floor, bounds = "cronfederatedhpas/floor", "{.spec.minReplicas}-{.spec.maxReplicas}"
	s.apply(hub, federatedHPA("web", targetDeployment("web"), "minReplicas: 1, maxReplicas: 5"),
		cron("floor", autoscalerRef, `{name: up, schedule: "@every 1s", targetMinReplicas: 10}`))
	s.await(hub, floor, condition("Ready", "message"), "*minReplicas 10 would be above maxReplicas 5*")
	s.advance(5 * time.Second)
	s.check(hub, webAutoscaler, bounds, "1-5")

	s.apply(hub, cron("floor", autoscalerRef, `{name: up, schedule: "@every 1s", targetMinReplicas: 10, targetMaxReplicas: 20, successfulHistoryLimit: 2}`))
	s.advance(5 * time.Second)
	s.check(hub, floor, condition("Ready", "status")+history("up", "successfulExecutions[*].appliedMinReplicas"), "True10 10")
	s.check(hub, webAutoscaler, bounds+" {.metadata.generation}", "10-20 2")
}

func TestRemovedRulesDoNotFire(t *testing.T) {
	s := newScope(t)
	due := s.now().Add(time.Minute)
	s.apply(hub, deployment(1), workload("Deployment", "control", 1), cron("kept", targetDeployment("control"), ruleAt("up", due, 2)),
		cron("edited", targetDeployment("web"), ruleAt("up", due, 5)), cron("deleted", targetDeployment("web"), ruleAt("up", due, 6)))
	s.advance(time.Minute - time.Second)
	s.check(hub, "cronfederatedhpas", `{.items[*].status.conditions[?(@.type=="Ready")].status}`, "True True True")

	s.apply(hub, cron("edited", targetDeployment("web"), `{name: never, schedule: "0 0 1 1 * 2199", targetReplicas: 1}`))
	s.kubectl(hub, "delete", "cronfederatedhpas/deleted")
	s.advance(time.Minute)
	s.check(hub, "deployments/control", replicas, "2")
	s.check(hub, web, replicas+countRecord, "1")
}

// manyRules have the longest names, and are not due.
func manyRules(count int) string {
	var rules strings.Builder
	for i := range count {
		fmt.Fprintf(&rules, `{name: r%031d, schedule: "0 0 0 1 1 * 2099", timeZone: Europe/Oslo, targetReplicas: 1},`, i)
	}
	return rules.String()
}

func TestTwoThousandRulesInOneObjectFire(t *testing.T) {
	s := newScope(t, withMembers(1))
	s.apply(hub, deployment(1), cron("many", targetDeployment("web"), manyRules(1999)+`{name: last, schedule: "@every 10s", targetReplicas: 3}`))
	s.advance(10 * time.Second)
	s.check(hub, web, replicas, "3")
	s.check(hub, "cronfederatedhpas/many", history("last", "successfulExecutions[0].appliedReplicas"), "3")
}

// The webhook does not judge annotations that come later.
func TestRulesWhoseRecordDoesNotFitAreInvalid(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(1), cron("hours", targetDeployment("web"), manyRules(1)))
	s.await(hub, webRules, condition("Ready", "status"), "True")
	s.kubectl(hub, "annotate", webRules, "tideway.io/rule-starts-", "a="+strings.Repeat("x", validation.TotalAnnotationSizeLimitB-50))
	s.await(hub, webRules, verdict("Ready"), "InvalidRule: spec.rules: *does not fit*")
}

func TestAFiringIsNotLostToAStaleCount(t *testing.T) {
	s := newScope(t)
	due := s.now().Add(2 * time.Minute)
	s.apply(hub, policy("web", deployments, evenly), deployment(6), cron("hours", targetDeployment("web"), ruleAt("open", due, 6)))
	s.rest()

	// The hub process still sees the rule's count when that is due.
	catchUp := s.lag("Deployment.apps")
	s.scale(hub, web, 3)
	s.advance(due.Sub(s.now()) + time.Second)
	catchUp()
	s.await(hub, web, replicas, "6")
}
