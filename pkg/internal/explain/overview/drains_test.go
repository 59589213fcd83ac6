package overview

import (
	"strings"
	"testing"
)

func TestStatusNamesWhatADrainCannotMove(t *testing.T) {
	for drains, want := range map[string]string{
		`"stays":{"west":{"reason":"NoRoom","message":"no room"}}`:                             "a drain cannot move it out of west: no room",
		`"away":["north"],"staysAway":{"north":{"reason":"Unavailable","message":"cordoned"}}`: "it cannot come back yet to north: cordoned",
		`"stays":{"west":{"reason":"NothingRuns","message":"it has finished"}}`:                "",
	} {
		b := bindingOf(running(2, 2), condition("Scheduled", "True", "Success", 0))
		b = strings.Replace(b, "metadata: {", `metadata: {annotations: {tideway.io/progress: '{"drains":{`+drains+`}}'}, `, 1)
		var out strings.Builder
		if err := build(snapshotOf(t, web(6, "", ""), b), &forecastCache{}, now).Status().Print(&out, false); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); !strings.Contains(got, want) || strings.Contains(got, "WAITING") != (want != "") {
			t.Errorf("it printed\n%s\nwant in it %q", got, want)
		}
	}
}
