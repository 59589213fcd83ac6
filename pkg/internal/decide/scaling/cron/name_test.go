package cron

import (
	"testing"
	"time"
)

func TestOnlySchedulesWithTheSameFiringsShareAName(t *testing.T) {
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	in := func(zoneName, text string) *Schedule {
		zone, err := Zone(zoneName)
		if err != nil {
			t.Fatal(err)
		}
		schedule, err := Parse(text, zone)
		if err != nil {
			t.Fatal(err)
		}
		return schedule
	}
	hourly := in("", "@every 1h")
	for name, c := range map[string]struct {
		a, b *Schedule
		same bool
	}{
		"a descriptor and its fields":     {in("", "@daily"), in("UTC", "0  0 0 * * *"), true},
		"a zone, however it is given":     {in("Europe/Oslo", "0 8 * * *"), in("", "TZ=Europe/Oslo 0 8 * * *"), true},
		"two zones":                       {in("Europe/Oslo", "0 8 * * *"), in("", "0 8 * * *"), false},
		"a CronHPA's plain schedule":      {in("", "0 8 * * 1").AsTKE(), in("", "0 8 * * 1"), true},
		"a CronHPA's stepped day":         {in("", "0 8 */2 * 1").AsTKE(), in("", "0 8 */2 * 1"), false},
		"intervals that fire together":    {hourly.Through(noon), in("", "@every 60m").Through(noon.Add(5 * time.Hour)), true},
		"intervals that are out of phase": {hourly.Through(noon), hourly.Through(noon.Add(time.Minute)), false},
	} {
		if (c.a.String() == c.b.String()) != c.same {
			t.Errorf("%s: the names are %q and %q", name, c.a, c.b)
		}
	}

	fixed := in("", "@every 7m").Through(noon)
	for after, want := range map[time.Duration]time.Duration{-time.Second: 0, 0: 7 * time.Minute, 8 * time.Minute: 14 * time.Minute} {
		if got := fixed.Next(noon.Add(after)); !got.Equal(noon.Add(want)) {
			t.Errorf("the firing after %s is %s", noon.Add(after), got)
		}
	}
}
