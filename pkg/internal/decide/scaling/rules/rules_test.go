package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// shop is an object created at 07:00 on day 1, and the passes over it.
type shop struct {
	*autoscalingv1alpha1.CronFederatedHPA
	edited time.Time
}

func at(day, hour int) time.Time { return time.Date(2027, 1, day, hour, 0, 0, 0, time.UTC) }

func newShop() *shop {
	return &shop{CronFederatedHPA: new(build.YAML[autoscalingv1alpha1.CronFederatedHPA](`
		metadata: {name: hours, uid: one, generation: 1, creationTimestamp: "2027-01-01T07:00:00Z", annotations: {}}
		spec:
			scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: till}
			rules:
			- {name: open, schedule: "0 8 * * *", targetReplicas: 20, successfulHistoryLimit: 2}
			- {name: close, schedule: "0 18 * * *", targetReplicas: 2, failedHistoryLimit: 0}`))}
}

func (s *shop) edit(when time.Time, change func(rules []autoscalingv1alpha1.CronFederatedHPARule)) {
	change(s.Spec.Rules)
	s.Generation++
	s.edited = when
}

// pass gives every due firing one verdict, and returns them as "rule day/hour".
func (s *shop) pass(now time.Time, verdict replicas.Verdict) string {
	stored, err := ReadStarts(s.Annotations)
	if err != nil {
		return err.Error()
	}
	starts, _ := UpdateStarts(s.CronFederatedHPA, stored, s.edited, now)
	s.Annotations[StartsAnnotation] = starts.String()
	report := Report{States: Evaluate(s.CronFederatedHPA, starts, now), Outcomes: map[string]replicas.Outcome{}, Now: now}
	var due []string
	for _, state := range report.States {
		if state.Due != nil {
			due = append(due, state.Rule.Name+state.Due.Due.Format(" 2/15"))
			report.Outcomes[state.Rule.Name] = replicas.Outcome{Verdict: verdict, At: now, Why: "quota"}
		}
	}
	s.Status = Status(s.CronFederatedHPA, report)
	return strings.Join(due, ", ")
}

func (s *shop) expect(t *testing.T, now time.Time, want string) {
	t.Helper()
	if got := s.pass(now, replicas.Acts); got != want {
		t.Errorf("due at %s: %q, want %q", now.Format("2/15"), got, want)
	}
}

func TestOutageIsCaughtUpOnce(t *testing.T) {
	s := newShop()
	s.expect(t, at(1, 9), "open 1/08") // the hub first sees the object two hours late
	s.expect(t, at(4, 19), "open 4/08, close 4/18")
	s.expect(t, at(4, 20), "")
	s.expect(t, at(5, 8), "open 5/08")
	want := build.YAML[autoscalingv1alpha1.ExecutionHistory](`
		ruleName: open
		nextExecutionTime: "2027-01-06T08:00:00Z"
		successfulExecutions:
		- {scheduleTime: "2027-01-05T08:00:00Z", executionTime: "2027-01-05T08:00:00Z", appliedReplicas: 20}
		- {scheduleTime: "2027-01-04T08:00:00Z", executionTime: "2027-01-04T19:00:00Z", appliedReplicas: 20}`)
	if diff := cmp.Diff(want, s.Status.ExecutionHistories[0]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyTheEditedRuleStartsAfresh(t *testing.T) {
	s := newShop()
	s.expect(t, at(1, 7), "")
	s.edit(at(1, 19), func(rules []autoscalingv1alpha1.CronFederatedHPARule) { rules[0].TargetReplicas = new(int32(30)) })
	s.expect(t, at(1, 20), "close 1/18")
	s.edit(at(1, 21), func(rules []autoscalingv1alpha1.CronFederatedHPARule) { rules[0].Schedule = "0 22 * * *" })
	s.expect(t, at(1, 23), "open 1/22")
}

func TestResumingCatchesUpNothing(t *testing.T) {
	s := newShop()
	s.edit(at(1, 7), func(rules []autoscalingv1alpha1.CronFederatedHPARule) { rules[0].Suspend = new(true) })
	s.expect(t, at(1, 9), "")
	if next := s.Status.ExecutionHistories[0].NextExecutionTime; next != nil {
		t.Errorf("a suspended rule is due at %v", next)
	}
	s.edit(at(1, 10), func(rules []autoscalingv1alpha1.CronFederatedHPARule) { rules[0].Suspend = nil })
	s.expect(t, at(1, 11), "")
	s.expect(t, at(2, 8), "open 2/08, close 1/18")
}

func TestLostRecordsReplayNothing(t *testing.T) {
	s := newShop()
	s.expect(t, at(1, 9), "open 1/08")
	clear(s.Annotations)
	s.expect(t, at(1, 10), "")
	s.edit(at(1, 7), func(rules []autoscalingv1alpha1.CronFederatedHPARule) { rules[0].TimeZone = new("Europe/London") })
	s.expect(t, at(1, 11), "") // the guess at the edit's time is too early

	s.UID, s.Generation, s.CreationTimestamp.Time, s.Status = "restored", 1, at(1, 19), autoscalingv1alpha1.CronFederatedHPAStatus{}
	s.expect(t, at(1, 20), "")
}

func TestFailedFiringStaysDueAndIsListedOnce(t *testing.T) {
	s := newShop()
	s.pass(at(1, 18), replicas.Refused)
	before := *s.Status.DeepCopy()
	s.pass(at(1, 19), replicas.Refused)
	if !equality.Semantic.DeepEqual(before, s.Status) {
		t.Errorf("a retry changed the status:\n%s", cmp.Diff(before, s.Status))
	}
	histories := s.Status.ExecutionHistories
	if got := []int{len(histories[0].FailedExecutions), len(histories[1].FailedExecutions)}; !cmp.Equal(got, []int{1, 0}) {
		t.Errorf("failures listed: %v, want [1 0]", got)
	}
	s.expect(t, at(1, 20), "open 1/08, close 1/18")
	if !meta.IsStatusConditionTrue(s.Status.Conditions, autoscalingv1alpha1.ConditionReady) {
		t.Errorf("not Ready after the retry: %v", s.Status.Conditions)
	}
}

func TestInvalidRuleStopsNoOther(t *testing.T) {
	for want, spoil := range map[string]func(*autoscalingv1alpha1.CronFederatedHPARule){
		"spec.rules[0].schedule":       func(r *autoscalingv1alpha1.CronFederatedHPARule) { r.Schedule = "0 0 31 4 *" },
		"spec.rules[0].timeZone":       func(r *autoscalingv1alpha1.CronFederatedHPARule) { r.TimeZone = new("../etc") },
		"spec.rules[0].targetReplicas": func(r *autoscalingv1alpha1.CronFederatedHPARule) { r.TargetReplicas = nil },
	} {
		s := newShop()
		spoil(&s.Spec.Rules[0])
		s.expect(t, at(1, 19), "close 1/18")
		if ready := s.Status.Conditions[0]; ready.Reason != autoscalingv1alpha1.ReasonInvalidRule || !strings.HasPrefix(ready.Message, want) {
			t.Errorf("Ready = %+v, want it to name %s", ready, want)
		}
	}
}

func TestManyRulesShareTheRoomForHistory(t *testing.T) {
	past := make([]autoscalingv1alpha1.SuccessfulExecution, 3)
	for rules, want := range map[int]int{1365: 3, 1366: 2, 5000: 1} {
		report := Report{States: make([]State, rules)}
		history := report.advance(autoscalingv1alpha1.ExecutionHistory{SuccessfulExecutions: past}, State{Rule: &autoscalingv1alpha1.CronFederatedHPARule{}})
		if got := len(history.SuccessfulExecutions); got != want {
			t.Errorf("one of %d rules lists %d firings, want %d", rules, got, want)
		}
	}
}
