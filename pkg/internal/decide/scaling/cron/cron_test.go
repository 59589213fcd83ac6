package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func mustParse(t interface{ Fatal(...any) }, text, zoneName string) *Schedule {
	zone, err := Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Parse(text, zone)
	if err != nil {
		t.Fatal(text, ": ", err)
	}
	return s
}

func TestNext(t *testing.T) {
	const layout = "2006-01-02 15:04:05"
	const friday = "2027-01-01 00:00:00"
	for _, c := range []struct {
		schedule, zone, after string
		want                  []string // in UTC; a date alone is midnight, and "" is no firing
	}{
		{"45 7 * * mon-sat", "Europe/Oslo", "2027-01-02 00:00:00", []string{"2027-01-02 06:45:00", "2027-01-04 06:45:00"}},
		{"0 0 * * *", "", friday, []string{"2027-01-02"}},
		{"0 0 ? JAN,Mar 7", "", "2027-01-25 00:00:00", []string{"2027-01-31", "2027-03-07"}},
		{"0 0 * * fri-mon", "", friday, []string{"2027-01-02", "2027-01-03", "2027-01-04", "2027-01-08"}},
		{"0 0 * * 6-7", "", friday, []string{"2027-01-02", "2027-01-03", "2027-01-09"}},
		{"0 0 * * 7-1", "", friday, []string{"2027-01-03", "2027-01-04", "2027-01-10"}},
		{"0 22-2/2 * * *", "", friday, []string{"2027-01-01 02:00:00", "2027-01-01 22:00:00", "2027-01-02"}},
		{"50/5 0 * * *", "", friday, []string{"2027-01-01 00:50:00", "2027-01-01 00:55:00", "2027-01-02 00:50:00"}},
		{"0 0 5 * sun", "", friday, []string{"2027-01-03", "2027-01-05", "2027-01-10"}},
		{"0 0 */10 * sun", "", friday, []string{"2027-01-03", "2027-01-10", "2027-01-11"}},
		{"0 0 L * *", "", "2028-01-31 00:00:00", []string{"2028-02-29", "2028-03-31", "2028-04-30"}},
		{"0 0 L-2,1 * *", "", friday, []string{"2027-01-29", "2027-02-01", "2027-02-26"}},
		{"0 0 LW * *", "", friday, []string{"2027-01-29", "2027-02-26", "2027-03-31"}},
		{"0 0 1W 5,8 *", "", friday, []string{"2027-05-03", "2027-08-02"}},
		{"0 0 31W * *", "", friday, []string{"2027-01-29", "2027-03-31", "2027-05-31", "2027-07-30"}},
		{"0 0 * * 5L", "", friday, []string{"2027-01-29", "2027-02-26"}},
		{"0 0 * * 7#2", "", friday, []string{"2027-01-10", "2027-02-14"}},
		{"0 0 * feb mon#5", "", friday, []string{"2044-02-29", "2072-02-29", "2112-02-29"}},
		{"*/20 0 0 * * *", "", friday, []string{"2027-01-01 00:00:20", "2027-01-01 00:00:40", "2027-01-02"}},
		{"0 0 1 6 * 2028", "", friday, []string{"2028-06-01", ""}},
		{"5 0 0 1 6 * 2028-2029", "", friday, []string{"2028-06-01 00:00:05", "2029-06-01 00:00:05", ""}},
		{"@WEEKLY", "", friday, []string{"2027-01-03"}},
		{"@midnight", "Asia/Kathmandu", friday, []string{"2027-01-01 18:15:00"}},
		{"@every 90m0.7s", "", friday, []string{"2027-01-01 01:30:00", "2027-01-01 03:00:00"}},
		{"@every 1ms", "", friday, []string{"2027-01-01 00:00:01"}},
		{"CRON_TZ=Asia/Tokyo 0 12 * * *", "Europe/Oslo", friday, []string{"2027-01-01 03:00:00"}},
		{"0 12 * * *", "Europe/Oslo", "2040-12-30 12:00:00", []string{"2040-12-31 11:00:00", "2041-01-01 11:00:00"}},

		// Oslo skips 02:00 to 03:00 on 28 March 2027, and repeats that hour on 31 October.
		{"15,45 2 * * *", "Europe/Oslo", "2027-03-28 00:00:00", []string{"2027-03-28 01:00:00", "2027-03-29 00:15:00"}},
		{"30 2 * * *", "Europe/Oslo", "2027-10-31 00:00:00", []string{"2027-10-31 00:30:00", "2027-11-01 01:30:00"}},
		{"30 2 * * *", "Europe/Oslo", "2027-10-31 01:10:00", []string{"2027-11-01 01:30:00"}},
		{"30 * * * *", "Europe/Oslo", "2027-10-31 00:00:00", []string{"2027-10-31 00:30:00", "2027-10-31 01:30:00", "2027-10-31 02:30:00"}},
		{"30 * * * *", "Europe/Oslo", "2027-03-28 00:00:00", []string{"2027-03-28 00:30:00", "2027-03-28 01:30:00"}},
		// Samoa skipped 30 December 2011 altogether.
		{"0 12 30 12 *", "Pacific/Apia", "2011-12-01 00:00:00", []string{"2011-12-30 10:00:00"}},
	} {
		t.Run(c.schedule+" "+c.zone, func(t *testing.T) {
			s := mustParse(t, c.schedule, c.zone)
			at, err := time.Parse(layout, c.after)
			if err != nil {
				t.Fatal(err)
			}
			got := make([]string, len(c.want))
			for i := range got {
				if at = s.Next(at); !at.IsZero() {
					got[i] = strings.TrimSuffix(at.Format(layout), " 00:00:00")
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "found 0 fields",
		"TZ=UTC":                    "found 0 fields",
		"* * * *":                   "found 4 fields",
		"* * * * * * * *":           "found 8 fields",
		"60 * * * *":                `"60" is no minute; use 0 to 59`,
		"+5 * * * *":                `"+5" is no minute`,
		"1,,2 * * * *":              `"" is no minute`,
		"0 24 * * *":                `"24" is no hour`,
		"0 0 0 * *":                 `"0" is no day of month`,
		"0 0 * july *":              `"july" is no month; use 1 to 12, or jan to dec`,
		"0 0 * * 8":                 `"8" is no weekday; use 0 to 7, or sun to sat`,
		"0 0 * * mon-":              `"" is no weekday`,
		"*/0 * * * *":               "step \"0\" must be",
		"0 0 32W * *":               `"32" is no day of month`,
		"0 0 L-31 * *":              "after L- use 0 to 30",
		"0 0 * * 1#6":               "after # use 1 to 5",
		"0 0 31 4 *":                "never fire",
		"0 0 29 2 * 2027":           "never fire",
		"@fortnightly":              "unknown descriptor",
		"@daily 5":                  "unknown descriptor",
		"@every":                    "positive duration",
		"@every -1s":                "positive duration",
		"TZ=Mars/Olympus 0 0 * * *": `unknown time zone "Mars/Olympus"`,
		"TZ=Local 0 0 * * *":        `unknown time zone "Local"`,
	} {
		if _, err := Parse(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}

func BenchmarkRuleForAFarYear(b *testing.B) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for b.Loop() {
		zone, _ := Zone("Europe/Oslo")
		if s, err := Parse("0 0 0 24 12 * 2099", zone); err != nil || s.Next(now).Year() != 2099 {
			b.Fatal("it is not due in 2099", err)
		}
	}
}
