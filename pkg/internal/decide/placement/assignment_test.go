package placement

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func TestWhatAnotherSchedulerLeavesBehind(t *testing.T) {
	type edit struct {
		shares string
		count  int32
	}
	for name, c := range map[string]struct {
		duplicated bool
		edits      []edit
		want       []Loss
	}{
		"the first shares":                       {edits: []edit{{"", 4}, {"a=4", 4}}},
		"a move":                                 {edits: []edit{{"a=4", 4}, {"a=2 b=2", 4}}, want: []Loss{{"a", 2, 4}}},
		"a move that shrinks first":              {edits: []edit{{"a=4", 4}, {"a=2", 4}, {"a=2", 4}, {"a=2 b=2", 4}}, want: []Loss{{"a", 2, 4}}},
		"a move that grows first":                {edits: []edit{{"a=4", 4}, {"a=4 b=2", 4}, {"a=2 b=2", 4}}, want: []Loss{{"a", 2, 4}}},
		"a move while the count falls":           {edits: []edit{{"a=4", 4}, {"a=1 b=1", 2}}, want: []Loss{{"a", 1, 4}}},
		"a cluster that is dropped":              {edits: []edit{{"a=2 b=2", 4}, {"b=2", 2}}, want: []Loss{{"a", 0, 2}}},
		"a decrease, in steps":                   {edits: []edit{{"a=2 b=2", 4}, {"a=2 b=2", 2}, {"a=1 b=2", 2}, {"a=1 b=1", 2}}},
		"an increase":                            {edits: []edit{{"a=2 b=2", 4}, {"a=2 b=2", 6}, {"a=3 b=3", 6}}},
		"a move that the policy does not divide": {duplicated: true, edits: []edit{{"a=4", 4}, {"a=2 b=2", 4}}, want: []Loss{{"a", 2, 4}}},
		"a duplicated decrease":                  {duplicated: true, edits: []edit{{"a=4 b=4", 4}, {"a=2 b=2", 2}}},
	} {
		var record Assignment
		var losses []Loss
		for _, e := range c.edits {
			var targets []workv1alpha2.TargetCluster
			for cluster, share := range counts(e.shares) {
				targets = append(targets, workv1alpha2.TargetCluster{Name: cluster, Replicas: share})
			}
			losses = append(losses, record.Losses(targets, e.count, !c.duplicated)...)
			record = record.Next(targets, e.count)
		}
		if diff := cmp.Diff(c.want, losses); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
