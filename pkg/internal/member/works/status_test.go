package works

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

func TestWhatAnAgentReports(t *testing.T) {
	apply, deletion := scaledTo(t, 2), scaledTo(t, 2)
	apply.Origin.Generation, deletion.Origin.Generation = 2, 2
	deletion.Targets["edge"] = delivery.Depart(departure.Case{Cause: departure.TemplateDeleted})
	at := func(count int32) copystate.Observation {
		return copystate.Observation{Known: true, Copy: &delivery.Copy{Hash: apply.Target().Manifest.Hash, Instance: replicas.Instance{Count: &count}}}
	}
	earlier, current := workv1alpha1.Report{ObservedGeneration: 1, EverKnown: true}, workv1alpha1.Report{ObservedGeneration: 2}
	for name, c := range map[string]struct {
		order  copystate.Order
		stored workv1alpha1.Report
		seen   copystate.Observation
		// want is the reason of the Applied condition, or empty if the stored status stands.
		want string
	}{
		"before the member is read":        {apply, current, copystate.Observation{}, ""},
		"while a scale is under way":       {apply, earlier, at(1), ""},
		"after it":                         {apply, earlier, at(2), "AppliedSuccessful"},
		"somebody's scale":                 {apply, current, at(1), "Applying"},
		"a refused watch":                  {apply, earlier, copystate.Observation{WatchError: "no", Forbidden: true}, "AppliedFailed"},
		"an earlier process's failure":     {apply, workv1alpha1.Report{ObservedGeneration: 2, Failure: "no"}, at(2), ""},
		"an earlier process's removal":     {deletion, workv1alpha1.Report{ObservedGeneration: 2, Removed: true}, copystate.Observation{Known: true}, ""},
		"a removal that is found again":    {deletion, workv1alpha1.Report{ObservedGeneration: 2, Removed: true}, copystate.Observation{Forbidden: true}, ""},
		"a kind that it never could see":   {deletion, workv1alpha1.Report{}, copystate.Observation{Forbidden: true}, "Removed"},
		"a kind that it can no longer see": {deletion, earlier, copystate.Observation{Forbidden: true}, ""},
	} {
		var state copystate.State
		state.Desire(c.order)
		status, got := &workv1alpha1.WorkStatus{Report: c.stored}, ""
		if UpdateStatus(status, &state, c.seen, time.Unix(1000, 0)) {
			got = meta.FindStatusCondition(status.Conditions, workv1alpha1.ConditionApplied).Reason
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAStatusThatWasStoredIsNoNews(t *testing.T) {
	var state copystate.State
	state.Desire(scaledTo(t, 2))
	seen := copystate.Observation{Known: true, Copy: &delivery.Copy{Status: []byte(`{"replicas":2,"availableReplicas":2}`)}}
	work := &workv1alpha1.Work{}
	UpdateStatus(&work.Status, &state, seen, time.Unix(1000, 0))
	stored := throughTheHub(t, work).Status
	again := stored.DeepCopy()
	if !UpdateStatus(again, &state, seen, time.Unix(1000, 0)) {
		t.Fatal("there is no report")
	}
	if diff := cmp.Diff(&stored, again); diff != "" {
		t.Errorf("the agent would write again (-stored +new):\n%s", diff)
	}
}
