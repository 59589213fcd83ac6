package cron

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	robfig "github.com/robfig/cron/v3"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

// oddYears are years in which a zone's clock changed by half an hour, by two hours, at midnight, backwards in
// spring, or by a whole day.
var oddYears = map[string]int{
	"Europe/Oslo": 2027, "Australia/Lord_Howe": 2027, "Antarctica/Troll": 2027, "America/Santiago": 2027,
	"America/Havana": 2027, "Africa/Casablanca": 2024, "Pacific/Chatham": 2027, "America/Nuuk": 2027, "Pacific/Apia": 2011,
}

// The reference watches a wall clock minute by minute, and fires when it first reaches or passes the set time.
func TestAYearOfFiringsInOddZones(t *testing.T) {
	for zoneName, year := range oddYears {
		t.Run(zoneName, func(t *testing.T) {
			t.Parallel()
			for _, clock := range [][2]int{{0, 0}, {0, 30}, {1, 0}, {1, 45}, {2, 0}, {2, 15}, {2, 50}, {3, 0}, {3, 30}, {12, 0}, {23, 30}} {
				s := mustParse(t, fmt.Sprintf("%d %d * * *", clock[1], clock[0]), zoneName)
				start, end := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(year+1, 1, 2, 0, 0, 0, 0, time.UTC)
				setTime := time.Duration(clock[0])*time.Hour + time.Duration(clock[1])*time.Minute
				dayReached := func(t time.Time) time.Time {
					_, offset := t.In(s.zone).Zone()
					return t.Add(time.Duration(offset)*time.Second - setTime).Truncate(24 * time.Hour)
				}
				var want, got []time.Time
				for at, reached := start, dayReached(start); at.Before(end); at = at.Add(time.Minute) {
					if day := dayReached(at); day.After(reached) {
						want, reached = append(want, at), day
					}
				}
				for at := s.Next(start); at.Before(end); at = s.Next(at) {
					got = append(got, at)
				}
				if diff := cmp.Diff(want, got); diff != "" || len(got) < 364 {
					t.Errorf("%02d:%02d fired %d times (-want +got):\n%s", clock[0], clock[1], len(got), diff)
				}
			}
		})
	}
}

// drawSchedule keeps to the grammar that robfig/cron, which runs Karmada's rules, also has.
func drawSchedule(t *rapid.T) string {
	var words []string
	for _, f := range []field{minuteField, hourField, {name: "day", min: 1, max: 28}, monthField, weekdayField} {
		item := rapid.Custom(func(t *rapid.T) string {
			first := rapid.IntRange(f.min, f.max).Draw(t, "first")
			span := rapid.SampledFrom([]string{"*", "?", fmt.Sprint(first), fmt.Sprintf("%d-%d", first, rapid.IntRange(first, f.max).Draw(t, "last"))})
			return span.Draw(t, "span") + rapid.SampledFrom([]string{"", "", "/1", "/2", "/7"}).Draw(t, "step")
		})
		words = append(words, strings.Join(rapid.SliceOfN(item, 1, 2).Draw(t, f.name), ","))
	}
	return strings.Join(words, " ")
}

func drawTime(t *rapid.T) time.Time {
	return time.Date(2027, 1, 1, 0, 0, rapid.IntRange(0, 366*86400).Draw(t, "second"), 0, time.UTC)
}

func TestAgreesWithRobfigInUTC(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text, at := drawSchedule(t), drawTime(t)
		reference, err := robfig.ParseStandard("TZ=UTC " + text)
		if err != nil {
			t.Fatal(err)
		}
		s := mustParse(t, text, "")
		for range 20 {
			want := reference.Next(at)
			if got := s.Next(at); !got.Equal(want) {
				t.Fatalf("%q after %v: got %v, want %v", text, at, got, want)
			}
			at = want
		}
	})
}

func TestLatestIsWhereSteppingEnds(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.Custom(drawSchedule), rapid.Just("@every 37m")).Draw(t, "schedule")
		s := mustParse(t, text, rapid.SampledFrom([]string{"", "Australia/Lord_Howe", "America/Santiago"}).Draw(t, "zone"))
		first := s.Next(drawTime(t))
		now := first.Add(time.Duration(rapid.Int64Range(0, int64(20*24*time.Hour)).Draw(t, "outage")))
		want := first
		for next := s.Next(want); !next.After(now); next = s.Next(next) {
			want = next
		}
		if got := s.Latest(first, now); !got.Equal(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAnyTextIsRefusedOrMovesForward(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		word := rapid.OneOf(rapid.Just("*"), rapid.StringMatching(`[0-9*?LW#/,-]{1,3}`))
		s, err := Parse(strings.Join(rapid.SliceOfN(word, 5, 6).Draw(t, "words"), " "), time.UTC)
		if at := drawTime(t); err == nil && !s.Next(at).After(at) {
			t.Fatalf("no firing after %v", at)
		}
	})
}
