package windows

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// It goes by the stored levels, as the writer of replicas and the binding do.
func TestNothingShrinksEarly(t *testing.T) {
	const (
		rush  = `{name: rush, start: "0 8 * * *", duration: 4h, leadTime: 3h, minReplicas: 5`
		night = `{name: night, start: "0 0 * * *", duration: 7h, leadTime: 1h, sleep: true}`
		all   = `{name: all, from: "2020-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z", `
		local = ", perCluster: {}}"
	)
	for name, c := range map[string]struct {
		better, lesser, cluster string
		// want are the counts at 4, 5, 6, 7 and 8 o'clock, for a base of 1.
		want []int32
	}{
		"a lesser plan's higher floor stands": {rush + "}", all + "minReplicas: 10}", "", []int32{10, 10, 10, 10, 5}},
		"its lower floor is raised":           {rush + "}", all + "minReplicas: 2}", "", []int32{2, 5, 5, 5, 5}},
		"its sleep ends":                      {rush + "}", all + "sleep: true}", "", []int32{0, 5, 5, 5, 5}},
		"in one cluster":                      {rush + local, all + "minReplicas: 10" + local, "east", []int32{10, 10, 10, 10, 5}},
		"a cluster wakes from the fleet's":    {rush + local, all + "sleep: true}", "east", []int32{0, 5, 5, 5, 5}},
		"after a sleep that ends early":       {night + "," + rush + "}", all + "minReplicas: 10}", "", []int32{0, 5, 10, 10, 5}},
		"within one plan":                     {all + "minReplicas: 10}," + rush + "}", all + "minReplicas: 20}", "", []int32{10, 10, 10, 10, 5}},
		"a lesser plan that is early":         {all + "minReplicas: 2}", rush + "}", "", []int32{2, 2, 2, 2, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			plans := []Plan{*planOf("priority: 1, windows: [" + c.better + "]"), *planOf("windows: [" + c.lesser + "]")}
			plans[1].Name = "lesser"
			var got []int32
			for hour := 4; hour <= 8; hour++ {
				for i := range plans {
					advanceTo(&plans[i], time.Date(2027, 1, 4, hour, 0, 0, 0, time.UTC))
				}
				limits := Resolve(plans, build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}"))
				limit := limits.Fleet()
				if c.cluster != "" {
					limit = limits.In(c.cluster)
				}
				got = append(got, limit.Clamp(1))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// advanceTo stores a plan's bounds for the fleet and for the cluster east.
func advanceTo(plan *Plan, now time.Time) {
	plan.Status.Targets = []scalingv1alpha1.TargetStatus{{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", Level: new(int32(0))}}
	wanted, _ := ForFleet(plan, nil, false).At(now)
	levels, _ := Advance(plan, "", []int32{0}, wanted, nil, nil)
	if timeline, _ := ForCluster(plan, nil, &clusterv1alpha1.Cluster{}); timeline != nil {
		wanted, _ = timeline.At(now)
		local, _ := Advance(plan, "east", []int32{0}, wanted, nil, nil)
		levels = slices.Concat(levels, local)
	}
	plan.Status.Levels = levels
}
