package e2e

import (
	"fmt"
	"testing"
	"time"
)

// once is a schedule that fires at one moment.
func once(at time.Time) string { return at.UTC().Format(`"5 4 15 2 1 * 2006"`) }

// schedule creates an object whose rule is due shortly, and returns when. A rule never fires for a time before its
// creation, so if a busy machine was that slow, it tries again with more to spare.
func (s scope) schedule(c *cluster, object func(due time.Time) string) time.Time {
	s.Helper()
	for lead := 2 * time.Second; ; lead *= 2 {
		due := time.Now().Add(lead).Truncate(time.Second).UTC()
		manifest := object(due)
		stored, err := s.tryCreate(c, manifest)
		s.must(err)
		created := stored.GetCreationTimestamp().Time
		if created.Before(due) {
			return due
		}
		if lead > patience {
			s.Fatalf("an object that was due at %s was created at %s", due, created)
		}
		s.unapply(c, manifest)
	}
}

// history is the JSONPath of part of a rule's history.
func history(rule, path string) string {
	return fmt.Sprintf(`{.status.executionHistories[?(@.ruleName=="%s")].%s}`, rule, path)
}

func TestDemo(t *testing.T) {
	enter(t, inNamespaces) // it mostly waits, and so takes no turn
	s := shared.in(t, "default")
	t.Cleanup(func() { s.kubectl(hub, "delete", "-f", "../../artifacts/examples") })
	contains(t, must(t)(sandbox("demo")), "rule demo fired", "export KUBECONFIG=", "sandbox down")
	for i, want := range []string{"6", "4", "2"} {
		s.check(members[i], web, "{.status.readyReplicas}", want)
	}
	s.check(hub, web, "{.status.readyReplicas}", "12")
	contains(t, s.kubectl(hub, "get", "cronfhpa,rb"), "web-deployment", "member1=6,member2=4,member3=2", " at ")

	samples := s.scraper()()
	if valueOf(samples, "cronfederatedhpa_rule_process_duration_seconds_count", "result", "success") == absent ||
		valueOf(samples, "cronfederatedhpa_process_duration_seconds_bucket") == absent {
		t.Error("the firing is missing from the metrics")
	}
}
