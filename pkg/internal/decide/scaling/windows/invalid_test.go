package windows

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAnInvalidPlansReadableFloorsStillOpen(t *testing.T) {
	const day, typo = `{name: day, start: "0 8 * * *", duration: 10h, minReplicas: 10, maxReplicas: 20`, `{name: night, start: dusk, duration: 8h, sleep: true}`
	const raised = "{window: day, minReplicas: 10, raisesOnly: true}"
	for name, c := range map[string]struct{ spec, level, want string }{
		"beside a window with a mistake": {"windows: [" + day + "}, " + typo + "]", "{}", raised},
		"without its Calendar":           {"windows: [" + day + ", except: {calendars: [missing, broken]}}]", "{}", raised},
		"but not on a holiday":           {"windows: [" + day + ", except: {calendars: [missing, holidays]}}]", "{}", "{}"},
		"nor in an unknown zone":         {"timeZone: Mars/Base, windows: [" + day + "}]", "{}", "{}"},
		"a sleep that stands is left":    {"windows: [" + day + "}, " + typo + "]", "{window: night, sleep: true}", "{window: night, sleep: true}"},
		"so is a higher floor":           {"windows: [" + day + "}, " + typo + "]", "{window: w, minReplicas: 11, raisesOnly: true}", "{window: w, minReplicas: 11, raisesOnly: true}"},
	} {
		t.Run(name, func(t *testing.T) {
			limit, _ := ForFleet(Readable(planOf(c.spec), calendars), calendars, false).At(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
			if diff := cmp.Diff(build.YAML[scalingv1alpha1.LevelStatus](c.want), RaiseFloor(build.YAML[scalingv1alpha1.LevelStatus](c.level), limit)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnInvalidPlansBoundsExpire(t *testing.T) {
	const (
		open   = `openWindows: [w, w in east], `
		before = open + `nextChange: {time: "2027-01-04T06:00:01Z", description: sleeps and ceilings end}, `
		due    = open + `nextChange: {time: "2027-01-04T06:00:00Z"}, `
		asleep = "levels: [{window: w, sleep: true}, {cluster: east, window: w, sleep: true}]"
		awake  = "levels: [{}, {cluster: east}]"
	)
	for name, c := range map[string]struct{ status, want string }{
		"a sleep stands until its end":       {before + asleep, before + asleep},
		"and no longer":                      {due + asleep, awake},
		"its end is not known":               {open + asleep, awake},
		"a level that had yet to wake":       {before + "levels: [{}, {level: 1, window: night, sleep: true}]", "levels: [{}, {level: 1}]"},
		"a ceiling goes":                     {due + "levels: [{window: w, maxReplicas: 2}]", "levels: [{}]"},
		"a floor stays, and replaces no one": {due + "levels: [{window: w, minReplicas: 2, maxReplicas: 5}]", "levels: [{window: w, minReplicas: 2, raisesOnly: true}]"},
	} {
		t.Run(name, func(t *testing.T) {
			now, want := time.Date(2027, 1, 4, 6, 0, 0, 0, time.UTC), build.YAML[scalingv1alpha1.ScalingPlanStatus]("{"+c.want+"}")
			got := Expire(build.YAML[scalingv1alpha1.ScalingPlanStatus]("{"+c.status+"}"), now)
			if diff := cmp.Diff(want, got) + cmp.Diff(want, Expire(got, now)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
