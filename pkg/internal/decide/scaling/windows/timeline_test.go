package windows

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var calendars = []scalingv1alpha1.Calendar{
	{ObjectMeta: metav1.ObjectMeta{Name: "holidays"}, Spec: scalingv1alpha1.CalendarSpec{Dates: []scalingv1alpha1.Dates{"2027-01-04..2027-01-05"}}},
	{ObjectMeta: metav1.ObjectMeta{Name: "broken"}, Spec: scalingv1alpha1.CalendarSpec{Dates: []scalingv1alpha1.Dates{"2027-02-30"}}},
}

// planOf takes the fields of a spec, less its targets.
func planOf(spec string) *Plan {
	return new(build.YAML[Plan]("{metadata: {name: hours, namespace: shop}, spec: {targets: [{apiVersion: apps/v1, kind: Deployment, name: web}], " + spec + "}}"))
}

// changes lists the bounds over three days from a midnight, by the date's day and the time in UTC.
func changes(t *testing.T, timeline Timeline, date string) (list []string) {
	t.Helper()
	from, err := time.Parse(time.DateOnly, date)
	if err != nil {
		t.Fatal(err)
	}
	limit, _ := timeline.At(from)
	for at := from; !at.IsZero() && at.Before(from.AddDate(0, 0, 3)); at, limit = timeline.Next(at) {
		list = append(list, strings.TrimSuffix(at.UTC().Format("02 15:04 ")+limit.Window+" "+limit.Bounds(), "  no bounds"))
	}
	return list
}

func TestBoundsOverTime(t *testing.T) {
	const (
		monday = "2027-01-04"
		day    = `{name: day, start: "0 8 * * mon", duration: 10h, minReplicas: 10, maxReplicas: 50`
		night  = `{name: night, start: "0 22 * * mon", end: "0 6 * * *", sleep: true`
		always = `{name: low, from: "1970-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z", minReplicas: 2, maxReplicas: 5}`
		oslo   = "timeZone: Europe/Oslo, "
	)
	for name, c := range map[string]struct{ spec, date, want string }{
		"a duration":                 {`windows: [` + day + `}]`, monday, "04 00:00|04 08:00 day 10 to 50|04 18:00"},
		"an end on the next day":     {`windows: [` + night + `}]`, monday, "04 00:00|04 22:00 night asleep|05 06:00"},
		"a start before the outset":  {`windows: [{name: w, start: "0 22 * * fri", end: "0 6 * * mon", maxReplicas: 0}]`, monday, "04 00:00 w asleep|04 06:00"},
		"the plan's zone":            {oslo + `windows: [` + day + `}]`, monday, "04 00:00|04 07:00 day 10 to 50|04 17:00"},
		"once":                       {`windows: [{name: w, from: "2027-01-05T00:00:00+01:00", until: "2027-01-06T00:00:00Z", minReplicas: 8}]`, monday, "04 00:00|04 23:00 w at least 8|06 00:00"},
		"once, since long ago":       {`windows: [` + always + `]`, monday, "04 00:00 low 2 to 5"},
		"an end within a second":     {`windows: [{name: w, from: "2027-01-04T00:00:00Z", until: "2027-01-04T23:59:59.999Z", sleep: true}]`, monday, "04 00:00 w asleep|05 00:00"},
		"a start at its own end":     {`windows: [{name: w, start: "0 0 * * mon,tue", end: "0 0 * * *", sleep: true}]`, monday, "04 00:00 w asleep|06 00:00"},
		"a start while it is open":   {`windows: [{name: w, start: "0 8,9 * * mon", duration: 2h, sleep: true}]`, monday, "04 00:00|04 08:00 w asleep|04 11:00"},
		"the last listed wins":       {`windows: [` + always + `,` + day + `}]`, monday, "04 00:00 low 2 to 5|04 08:00 day 10 to 50|04 18:00 low 2 to 5"},
		"the first listed is hidden": {`windows: [` + day + `, leadTime: 1h},` + always + `]`, monday, "04 00:00 low 2 to 5"},
		"one without bounds frees":   {`windows: [` + always + `, {name: free, start: "0 8 * * mon", duration: 1h}]`, monday, "04 00:00 low 2 to 5|04 08:00 free no bounds|04 09:00 low 2 to 5"},

		"an excepted date":                    {`windows: [` + day + `, leadTime: 1h, except: {dates: ["2027-01-04"]}}]`, monday, "04 00:00"},
		"a Calendar's range":                  {`windows: [{name: w, start: "0 23 * * *", duration: 30m, sleep: true, except: {calendars: [holidays]}}]`, monday, "04 00:00|06 23:00 w asleep|06 23:30"},
		"only the date of the start counts":   {`windows: [` + night + `, except: {dates: ["2027-01-05"]}}]`, monday, "04 00:00|04 22:00 night asleep|05 06:00"},
		"a date is in the window's zone":      {`timeZone: Asia/Tokyo, windows: [{name: w, start: "0 8 * * tue,wed", duration: 1h, sleep: true, except: {dates: ["2027-01-05"]}}]`, monday, "04 00:00|05 23:00 w asleep|06 00:00"},
		"a lead brings only the floor":        {`windows: [` + day + `, leadTime: 5m}]`, monday, "04 00:00|04 07:55 day at least 10|04 08:00 day 10 to 50|04 18:00"},
		"a lead lifts a lower ceiling":        {`windows: [` + always + `,` + day + `, leadTime: 5m}]`, monday, "04 00:00 low 2 to 5|04 07:55 day 10 to 50|04 18:00 low 2 to 5"},
		"a lead brings no decrease":           {`windows: [{name: w, start: "0 8 * * mon", duration: 1h, maxReplicas: 1, leadTime: 5m}]`, monday, "04 00:00|04 08:00 w at most 1|04 09:00"},
		"a lead ends a sleep early":           {`windows: [` + night + `, leadTime: 10m}]`, monday, "04 00:00|04 22:00 night asleep|05 05:50"},
		"Auto is two minutes at first":        {`windows: [` + night + `, leadTime: Auto}]`, monday, "04 00:00|04 22:00 night asleep|05 05:58"},
		"suspended":                           {`suspend: true, windows: [` + always + `]`, monday, "04 00:00"},
		"a pause ends by itself":              {`pausedUntil: "2027-01-04T12:00:00Z", windows: [` + day + `}]`, monday, "04 00:00|04 12:00 day 10 to 50|04 18:00"},
		"a pause that ends within a second":   {`pausedUntil: "2027-01-04T11:59:59.5Z", windows: [` + day + `}]`, monday, "04 00:00|04 12:00 day 10 to 50|04 18:00"},
		"a pause holds a lead back":           {`pausedUntil: "2027-01-04T07:30:00Z", windows: [` + day + `, leadTime: 1h}]`, monday, "04 00:00|04 07:30 day at least 10|04 08:00 day 10 to 50|04 18:00"},
		"an end follows the clock in spring":  {oslo + `windows: [{name: w, start: "0 22 * * sat", end: "0 6 * * *", sleep: true}]`, "2027-03-27", "27 00:00|27 21:00 w asleep|28 04:00"},
		"a duration does not":                 {oslo + `windows: [{name: w, start: "0 22 * * sat", duration: 8h, sleep: true}]`, "2027-03-27", "27 00:00|27 21:00 w asleep|28 05:00"},
		"a skipped start is at the jump":      {oslo + `windows: [{name: w, start: "30 2 * * sun", end: "0 4 * * *", sleep: true}]`, "2027-03-27", "27 00:00|28 01:00 w asleep|28 02:00"},
		"a skipped window stays closed":       {oslo + `windows: [{name: w, start: "0 2 * * *", end: "0 3 * * *", sleep: true}]`, "2027-03-27", "27 00:00|27 01:00 w asleep|27 02:00|29 00:00 w asleep|29 01:00"},
		"also with a zone in the expression":  {`windows: [{name: w, start: "CRON_TZ=Europe/Oslo 10 2 * * sun", end: "CRON_TZ=Europe/Oslo 50 2 * * sun", sleep: true}]`, "2027-03-27", "27 00:00"},
		"a skipped break leaves it open":      {oslo + `windows: [{name: w, start: "0 3 * * *", end: "0 2 * * sun", sleep: true}]`, "2027-03-27", "27 00:00 w asleep"},
		"a repeated hour opens a window once": {oslo + `windows: [{name: w, start: "10 2 * * sun", end: "50 2 * * sun", sleep: true}]`, "2027-10-30", "30 00:00|31 00:10 w asleep|31 00:50"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf(c.spec)
			if problems := Check(plan, calendars); len(problems) > 0 {
				t.Fatal(problems)
			}
			if diff := cmp.Diff(strings.Split(c.want, "|"), changes(t, ForFleet(plan, calendars, false), c.date)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOpenNamesEveryOpenWindow(t *testing.T) {
	timeline := ForFleet(planOf(`windows: [{name: a, start: "0 8 * * *", duration: 2h}, {name: b, start: "0 9 * * *", end: "0 11 * * *", leadTime: 1h}]`), nil, false)
	eight := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	for after, want := range map[time.Duration][]string{-1: nil, 0: {"a"}, time.Hour: {"a", "b"}, 2*time.Hour - 1: {"a", "b"}, 2 * time.Hour: {"b"}, 3 * time.Hour: nil} {
		if diff := cmp.Diff(want, timeline.Open(eight.Add(after))); diff != "" {
			t.Errorf("%s after eight: %s", after, diff)
		}
	}
}

func TestPerCluster(t *testing.T) {
	const lunch = `{name: lunch, start: "0 12 * * tue", duration: 2h, minReplicas: 6, perCluster: {clusterNames: [east]}}`
	const nap = `{name: nap, start: "0 13 * * tue", duration: 4h, sleep: true}`
	cluster := func(name, zone string) *clusterv1alpha1.Cluster {
		return &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{scalingv1alpha1.TimeZoneAnnotation: zone}}}
	}
	for name, c := range map[string]struct{ windows, zone, want string }{
		"in the cluster's zone":          {lunch, "Asia/Tokyo", "04 00:00|05 03:00 lunch at least 6|05 05:00"},
		"or else in the plan's":          {lunch, "", "04 00:00|05 12:00 lunch at least 6|05 14:00"},
		"a sleep listed later beats it":  {lunch + "," + nap, "", "04 00:00|05 12:00 lunch at least 6|05 13:00"},
		"it beats a sleep listed before": {nap + "," + lunch, "", "04 00:00|05 12:00 lunch at least 6|05 14:00"},
	} {
		t.Run(name, func(t *testing.T) {
			timeline, err := ForCluster(planOf("windows: ["+c.windows+"]"), nil, cluster("east", c.zone))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(strings.Split(c.want, "|"), changes(t, *timeline, "2027-01-04")); diff != "" {
				t.Error(diff)
			}
		})
	}
	plan := planOf("windows: [" + lunch + "]")
	if timeline, err := ForCluster(plan, nil, cluster("west", "")); timeline != nil || err != nil {
		t.Errorf("a cluster that is not selected got %v, %v", timeline, err)
	}
	if _, err := ForCluster(plan, nil, cluster("east", "Mars/Base")); err == nil || !strings.Contains(err.Error(), "tideway.io/time-zone of Cluster east") {
		t.Errorf("an unknown zone gave %v", err)
	}
	if hub, alone := changes(t, ForFleet(plan, nil, false), "2027-01-04"), changes(t, ForFleet(plan, nil, true), "2027-01-04"); len(hub) != 1 || len(alone) != 3 {
		t.Errorf("the count has %q on a hub and %q standalone", hub, alone)
	}
}
