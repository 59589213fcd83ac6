package placement

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func TestALowCountRemovesOnlyARetainedCopyAtItsMinimum(t *testing.T) {
	for name, c := range map[string]struct {
		running, minimum string
		edited           bool
		want             string
	}{
		"both have grown":                {running: "a=9 b=9", want: "a=1 b=0"},
		"one replica, and no autoscaler": {running: "a=9 b=1", want: "a=1"},
		"at its autoscaler's minimum":    {running: "a=9 b=3", minimum: "a=3 b=3", want: "a=1"},
		"just above that":                {running: "a=9 b=4", minimum: "a=3 b=3", want: "a=1 b=0"},
		"its member does not report":     {running: "a=9", want: "a=1 b=0"},
		"the policy is edited along too": {running: "a=9 b=9", edited: true, want: "a=1 b=0"},
	} {
		in := settled(static(2, 1), "a=12 b=6", 1)
		in.Retained = &Retained{Running: counts(c.running), Minimum: counts(c.minimum)}
		if c.edited {
			in.Applied = &policyv1alpha1.Placement{}
		}
		if diff := cmp.Diff(shares(c.want), Place(in).Clusters); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTheSurvivorsStartFromTheWholeCount(t *testing.T) {
	for name, c := range map[string]struct {
		placement, before, running, synced, last string
		count                                    int32
		evicted                                  string
		edited                                   bool
		want                                     string
	}{
		"a failover":                        {placement: static(1, 1), before: "a=5 b=4", count: 9, running: "a=1 b=8", evicted: "b", want: "a=9"},
		"from a member that is down":        {placement: static(1, 1), before: "a=5 b=4", count: 9, running: "a=1", synced: "a=1 b=8", evicted: "b", want: "a=9"},
		"to two survivors":                  {placement: equalWeights, before: "a=4 b=4 c=4", count: 12, running: "a=1 b=8 c=3", evicted: "b", want: "a=6 c=6"},
		"none is lowered":                   {placement: equalWeights, before: "a=4 b=4 c=4", count: 12, running: "a=9 b=2 c=1", evicted: "b", want: "c=3"},
		"a new copy takes its share":        {placement: equalWeights, before: "a=5 b=5", count: 10, running: "a=2 b=8", evicted: "b", want: "a=5"},
		"a change of placement":             {placement: static(1), before: "a=5 b=4", count: 9, running: "a=1 b=8", edited: true, want: "a=9"},
		"with a pipeline's count":           {placement: static(1), before: "a=9 b=9", count: 1, running: "a=9 b=9", edited: true, want: "a=18"},
		"an edit that removes a small copy": {placement: static(2, 1), before: "a=1 b=1", count: 1, running: "a=1 b=1"},
		"duplicated, to a spare cluster":    {placement: exactlyTwo, before: "a=1 b=1", count: 1, running: "a=2 b=8", evicted: "b", want: "c=8"},
		"duplicated, with no spare":         {placement: "{}", before: "a=1 b=1 c=1", count: 1, running: "a=1 b=8 c=1", evicted: "b", want: "a=5 c=5"},
		"duplicated, from one that is down": {placement: "{clusterAffinity: {clusterNames: [a, b]}}", before: "a=1 b=1", count: 1, running: "a=1", last: "b=8", evicted: "b", want: "a=9"},
		"duplicated, in fewer clusters":     {placement: "{clusterAffinity: {clusterNames: [a]}}", before: "a=1 b=1", count: 1, running: "a=1 b=8", edited: true},
		"duplicated, to a copy at zero":     {placement: "{clusterAffinity: {clusterNames: [a]}}", before: "a=1 b=1", count: 1, running: "a=0 b=8", edited: true, want: "a=8"},
	} {
		in := settled(c.placement, c.before, c.count)
		in.Retained = &Retained{Running: counts(c.running), Synced: counts(c.synced), Last: counts(c.last)}
		if c.evicted != "" {
			in.Evicting = []string{c.evicted}
			in.Current = slices.DeleteFunc(in.Current, func(target workv1alpha2.TargetCluster) bool { return target.Name == c.evicted })
		}
		if c.edited {
			in.Applied = &policyv1alpha1.Placement{}
		}
		if diff := cmp.Diff(counts(c.want), TakeOver(in, shares(c.before), Place(in)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
