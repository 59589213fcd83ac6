package ical

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var from, until = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2028, 12, 31, 23, 59, 59, 0, time.UTC)

// calendar takes events whose lines have a bar between them.
func calendar(events ...string) string {
	return strings.ReplaceAll("BEGIN:VCALENDAR|BEGIN:VEVENT|"+strings.Join(events, "|END:VEVENT|BEGIN:VEVENT|")+"|END:VEVENT|END:VCALENDAR|", "|", "\n")
}

func TestDates(t *testing.T) {
	const may = "DTSTART;VALUE=DATE:20270517"
	for name, c := range map[string]struct{ text, want string }{
		"one day":                   {calendar(may), "2027-05-17"},
		"the end is not included":   {calendar(may + "|DTEND;VALUE=DATE:20270520"), "2027-05-17..2027-05-19"},
		"an end at the start":       {calendar(may + "|DTEND;VALUE=DATE:20270517"), "2027-05-17"},
		"a duration":                {calendar(may + "|DURATION:P1W"), "2027-05-17..2027-05-23"},
		"hours past midnight":       {calendar("DTSTART:20270517T230000Z|DURATION:PT1H30M"), "2027-05-17..2027-05-18"},
		"the date that is written":  {calendar(`DTSTART;TZID="(UTC+09:00) Tokyo":20270517T010000|DTEND:20270518T000000`), "2027-05-17"},
		"sorted and joined":         {calendar("DTSTART:20271224", "DTSTART:20270518", may, may), "2027-05-17..2027-05-18 2027-12-24"},
		"yearly since long ago":     {calendar("DTSTART:19700517|RRULE:FREQ=YEARLY"), "2027-05-17 2028-05-17"},
		"a rule with a last ;":      {calendar(may + "|RRULE:FREQ=YEARLY;"), "2027-05-17 2028-05-17"},
		"the fourth Thursday":       {calendar("DTSTART:20201126|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH"), "2027-11-25 2028-11-23"},
		"a count":                   {calendar(may + "|RRULE:FREQ=WEEKLY;COUNT=2"), "2027-05-17 2027-05-24"},
		"until":                     {calendar(may + "|RRULE:FREQ=DAILY;UNTIL=20270519"), "2027-05-17..2027-05-19"},
		"under way at the outset":   {calendar("DTSTART:20201231|DURATION:P2D|RRULE:FREQ=YEARLY;UNTIL=20270601"), "2026-12-31..2027-01-01"},
		"dates added and taken out": {calendar(may + "|RRULE:FREQ=YEARLY|EXDATE:20280517|RDATE:20270601,20270701"), "2027-05-17 2027-06-01 2027-07-01"},
		"an occurrence moved":       {calendar("UID:a|"+may+"|RRULE:FREQ=YEARLY", "UID:a|RECURRENCE-ID:20280517|DTSTART:20280519"), "2027-05-17 2028-05-19"},
		"one called off":            {calendar(may, "DTSTART:20270601|STATUS:CANCELLED"), "2027-05-17"},
		"folded lines":              {calendar("SUMMARY:a|\tb|DTSTART:2027| 0517"), "2027-05-17"},
		"lower case":                {strings.ToLower(calendar(may + "|RRULE:FREQ=YEARLY;COUNT=1")), "2027-05-17"},
		"an alarm's duration":       {calendar(may + "|BEGIN:VALARM|DURATION:P3D|END:VALARM"), "2027-05-17"},
		"two files joined":          {calendar(may) + "\n" + calendar("DTSTART:20270601"), "2027-05-17 2027-06-01"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := Dates(c.text, from, until); fmt.Sprint(got) != "["+c.want+"]" || err != nil {
				t.Errorf("got %v, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	const may = "DTSTART:20270517"
	for name, c := range map[string]struct{ text, says string }{
		"empty":                {"", "no event"},
		"a web page":           {"<html>", "no iCalendar file"},
		"cut short":            {strings.TrimSuffix(calendar(may), "END:VCALENDAR\n"), "cut short"},
		"an event left open":   {strings.Replace(calendar(may), "END:VEVENT\n", "", 1), "BEGIN:VEVENT has no END"},
		"no start":             {calendar(may, "SUMMARY:Easter"), `event 2 ("Easter"): DTSTART`},
		"no such date":         {calendar("DTSTART:20270230"), `"20270230" is no date`},
		"an end before it":     {calendar(may + "|DTEND:20270516"), "before DTSTART"},
		"a duration in months": {calendar(may + "|DURATION:P1M"), "DURATION"},
		"a bad rule":           {calendar(may + "|RRULE:FREQ=OFTEN"), "RRULE"},
		"an hourly rule":       {calendar(may + "|RRULE:FREQ=HOURLY"), "more often than daily"},
		"a day past the year":  {calendar(may + "|RRULE:FREQ=MONTHLY;BYDAY=53FR"), "cannot be worked out"},
		"the year zero":        {calendar("DTSTART:00000101|RRULE:FREQ=YEARLY;BYDAY=1TH"), "cannot be worked out"},
		"an endless event":     {calendar(may + "|DTEND:99991231"), "more than 5000 dates"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := Dates(c.text, from, until); err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, %v; want an error that says %q", got, err, c.says)
			}
		})
	}
}
