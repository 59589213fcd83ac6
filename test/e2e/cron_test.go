package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"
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
