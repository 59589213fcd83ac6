package forecast

import (
	"strings"
	"testing"
)

func TestTheHoursAreComparedWithTheBaseFirst(t *testing.T) {
	const sale = `{name: sale, from: "2027-01-01T10:00:00Z", until: "2027-01-01T11:00:00Z", minReplicas: 80}`
	const always = `{name: off-season, from: "2026-01-01T00:00:00Z", until: "2028-01-01T00:00:00Z", sleep: true}`
	for want, documents := range map[string][]string{
		"72.0 replica-hours, which saves 24.0 (25%) against the base's 96.0.":                                                    {web, planFor(toWeb, night)},
		"0.0 replica-hours, which saves 96.0 (100%) against the base's 96.0.":                                                    {web, planFor(toWeb, always)},
		"172.0 replica-hours, which adds 76.0 (79%) to the base's 96.0. Running the peak of 80 throughout would take 1920.0.":    {web, planFor(toWeb, sale)},
		"80.0 replica-hours, which adds 80.0 to the base's 0.0. Running the peak of 80 throughout would take 1920.0.":            {strings.Replace(web, "4", "0", 1), planFor(toWeb, sale)},
		"60.0 replica-hours, the same as the base's. Running the peak of 4 throughout would take 96.0.":                          {web, rulesFor(toWeb, `{name: one, schedule: "0 12 * * *", targetReplicas: 1}`)},
		"360.0 replica-hours, which saves 120.0 (25%) against the base's 480.0. These are at the top of the autoscaler's range.": {web, hpa, planFor(toWeb, night)},
	} {
		_, f, err := oneDay(documents...)
		if err != nil {
			t.Fatal(err)
		}
		s := f.Workloads[0]
		if got := strings.Join(s.describeHours(), " "); got != want || s.ReplicaHours != s.BaseReplicaHours-s.SavedAgainstBase+s.AddedToBase {
			t.Errorf("got %q from %+v\nwant %q", got, s, want)
		}
	}
}
