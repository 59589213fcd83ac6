package windows

import (
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestCheckNamesTheField(t *testing.T) {
	window := func(fields string) *Plan { return planOf("windows: [{name: w, " + fields + "}]") }
	const daily = `start: "0 8 * * *", duration: 1h`
	target := func(text string) *Plan {
		return new(build.YAML[Plan]("spec: {targets: [" + text + "], windows: [{name: w, " + daily + "}]}"))
	}
	for name, c := range map[string]struct {
		plan        *Plan
		field, says string
	}{
		"an unknown zone":          {planOf("timeZone: Europe/Olso, windows: [{name: w, " + daily + "}]"), "spec.timeZone", "Europe/Olso"},
		"no window":                {planOf("windows: []"), "spec", "at least one"},
		"one name twice":           {planOf("windows: [{name: w, " + daily + "}, {name: w, " + daily + "}]"), "spec.windows[1].name", "own name"},
		"a target with no name":    {target("{kind: Deployment}"), "spec.targets[0]", "name or a selector"},
		"a bad selector":           {target("{kind: Deployment, selector: {matchExpressions: [{key: a, operator: In}]}}"), "spec.targets[0].selector.matchExpressions[0].values", "must be specified"},
		"minimum above maximum":    {window(daily + ", minReplicas: 5, maxReplicas: 4"), "spec.windows[0].minReplicas", "maxReplicas"},
		"a negative maximum":       {window(daily + ", maxReplicas: -1"), "spec.windows[0].maxReplicas", "0 or more"},
		"a sleep with a floor":     {window(daily + ", sleep: true, minReplicas: 1"), "spec.windows[0].minReplicas", "sleeps"},
		"no end":                   {window(`start: "0 8 * * *"`), "spec.windows[0]", "end or duration"},
		"two ends":                 {window(daily + `, end: "0 9 * * *"`), "spec.windows[0]", "end or duration"},
		"from alone":               {window(`from: "2027-01-01T00:00:00Z"`), "spec.windows[0]", "from and until"},
		"until before from":        {window(`from: "2027-01-02T00:00:00Z", until: "2027-01-01T00:00:00Z"`), "spec.windows[0].until", "later"},
		"a range with no end":      {window(daily + `, except: {dates: ["2026-12-27.."]}`), "spec.windows[0].except.dates[0]", "range"},
		"an end that is the start": {window(`start: "0 8 * * *", end: "0 8  * * *"`), "spec.windows[0].end", "never close"},
		"a sleep led away":         {window(daily + ", sleep: true, leadTime: 1h"), "spec.windows[0].leadTime", "shorter"},
		"a bad start":              {window(`start: "0 25 * * *", duration: 1h`), "spec.windows[0].start", "25"},
		"a start that never is":    {window(`start: "0 0 30 2 *", duration: 1h`), "spec.windows[0].start", "never"},
		"an end that never is":     {window(`start: "0 8 * * *", end: "0 0 30 2 *"`), "spec.windows[0].end", "never"},
		"@every":                   {window(`start: "@every 1h", duration: 1h`), "spec.windows[0].start", "cron expression"},
		"no length":                {window(`start: "0 8 * * *", duration: 0s`), "spec.windows[0].duration", "whole seconds"},
		"a duration with no unit":  {window(`start: "0 8 * * *", duration: "10"`), "spec.windows[0].duration", "such as"},
		"a negative lead":          {window(daily + ", leadTime: -5m"), "spec.windows[0].leadTime", "such as"},
		"a date that never is":     {window(daily + `, except: {dates: ["2027-02-30"]}`), "spec.windows[0].except.dates[0]", "exists"},
		"a range backwards":        {window(daily + `, except: {dates: ["2027-02-02..2027-02-01"]}`), "spec.windows[0].except.dates[0]", "later"},
		"its only start excepted":  {window(`from: "2027-01-01T08:00:00Z", until: "2027-01-03T00:00:00Z", except: {dates: ["2027-01-01"]}`), "spec.windows[0]", "never open"},
		"always skipped":           {planOf(`timeZone: Europe/Oslo, windows: [{name: w, start: "0 2 * 3 0L", end: "0 3 * * *"}]`), "spec.windows[0]", "never open"},
		"a missing Calendar":       {window(daily + ", except: {calendars: [holidays, holydays]}"), "spec.windows[0].except.calendars[1]", "no such Calendar"},
		"an invalid Calendar":      {window(daily + ", except: {calendars: [broken]}"), "spec.windows[0].except.calendars[0]", "spec.dates[0]"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Check(c.plan, calendars); len(got) != 1 || got[0].Field != c.field || !strings.Contains(got[0].Error(), c.says) {
				t.Errorf("got %v, and want one problem with %s that says %q", got, c.field, c.says)
			}
		})
	}
	if problems := CheckSpec(window(`from: "2001-01-01T00:00:00Z", until: "2001-01-02T00:00:00Z", except: {calendars: [later]}`)); len(problems) > 0 {
		t.Errorf("a window that is over, with a Calendar still to come, is refused: %v", problems)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "1.5h": 90 * time.Minute, "1d12h": 36 * time.Hour, "2w": 14 * 24 * time.Hour} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q is %s, %v", text, got, err)
		}
	}
}
