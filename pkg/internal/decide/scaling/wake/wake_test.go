package wake

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

const (
	night = `{name: night, start: "0 22 * * *", end: "0 6 * * *", sleep: true}`
	day   = `{name: day, start: "0 8 * * *", duration: 10h, minReplicas: 10}`
	late  = `{name: late, start: "0 22 * * *", duration: 4h}`
)

func planOf(t *testing.T, name, spec, status string) *windows.Plan {
	var plan windows.Plan
	text := fmt.Sprintf("{metadata: {name: %s}, spec: {targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], %s}, status: {%s}}", name, spec, status)
	if err := yaml.UnmarshalStrict([]byte(text), &plan); err != nil {
		t.Fatal(err)
	}
	return &plan
}

func TestObjection(t *testing.T) {
	const losesFloor = "window day would lose its floor of 10"
	both := "windows: [" + night + ", " + day + "]"
	for name, c := range map[string]struct {
		spec, status, lesser string
		from, hours          int
		want                 string
	}{
		"a sleep":                               {spec: "windows: [" + night + "]", from: 23, hours: 100},
		"a ceiling of zero is a sleep":          {spec: `windows: [{name: closed, start: "0 22 * * *", duration: 1h, maxReplicas: 0}]`, from: 22, hours: 1},
		"a plan that never sleeps":              {spec: "windows: [" + day + "]", from: 23, hours: 1, want: "it never sleeps"},
		"a pause that ends as the floor begins": {spec: both, from: 5, hours: 3},
		"a floor that comes during the pause":   {spec: both, from: 5, hours: 4, want: losesFloor},
		"a floor in force":                      {spec: both, from: 17, hours: 1, want: losesFloor},
		"a floor that is paused already":        {spec: both + `, pausedUntil: "2027-01-04T18:00:00Z"`, from: 17, hours: 8},
		"a floor that a freeze has kept":        {spec: both, status: "levels: [{level: 0, window: day, minReplicas: 10}]", from: 23, hours: 1, want: losesFloor},
		"a floor's lead time": {
			spec: "windows: [" + night + `, {name: day, start: "0 8 * * *", duration: 1h, minReplicas: 10, leadTime: 5m}]`, from: 5, hours: 3, want: losesFloor,
		},
		"a floor in a cluster's own zone": {
			spec: "windows: [" + night + `, {name: day, start: "0 8 * * *", duration: 1h, minReplicas: 10, perCluster: {}}]`, from: 23, hours: 1, want: losesFloor,
		},
		"a floor of an invalid plan": {spec: both + ", timeZone: Mars", from: 23, hours: 1, want: losesFloor},
		"a window that keeps a lesser plan's sleep off": {
			spec: "windows: [" + night + ", " + late + "]", lesser: "windows: [" + night + "]", from: 23, hours: 1,
			want: "window late would give way to window night of ScalingPlan b (asleep)",
		},
		"the same, once the lesser plan is paused": {
			spec: "windows: [" + night + ", " + late + "]", lesser: "windows: [" + night + `], pausedUntil: "2027-01-05T00:00:00Z"`, from: 23, hours: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf(t, "a", c.spec, c.status)
			neighbours := []*windows.Plan{plan}
			if c.lesser != "" {
				neighbours = append(neighbours, planOf(t, "b", c.lesser, ""))
			}
			from := time.Date(2027, 1, 4, c.from, 0, 0, 0, time.UTC)
			if got := (Pause{From: from, Until: from.Add(time.Duration(c.hours) * time.Hour)}).Objection(plan, neighbours); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
