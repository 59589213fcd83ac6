// Package ical reads the dates of the events in an iCalendar file.
package ical

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"
	"github.com/teambition/rrule-go"
	"k8s.io/apimachinery/pkg/util/sets"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

const mostDates = 5000

// event has the properties of a VEVENT, without their parameters.
type event map[string][]string

func (e event) first(name string) string { return append(e[name], "")[0] }

// Dates returns the dates on which any event takes place, in order, with those in a row as one range. Events that repeat
// are followed from one time until another. A time of day counts for the date that is written, whatever its zone.
func Dates(text string, from, until time.Time) ([]scalingv1alpha1.Dates, error) {
	events, err := parse(text)
	if err != nil {
		return nil, err
	}
	// An event that names a RECURRENCE-ID replaces that occurrence of the series.
	replaced := map[string][]string{}
	for _, e := range events {
		replaced[e.first("UID")] = append(replaced[e.first("UID")], e["RECURRENCE-ID"]...)
	}
	days := sets.New[time.Time]()
	for i, e := range events {
		if e["RECURRENCE-ID"] == nil {
			e["EXDATE"] = append(e["EXDATE"], replaced[e.first("UID")]...)
		}
		if err := e.addTo(days, from, until); err != nil {
			return nil, fmt.Errorf("event %d (%.40q): %w", i+1, e.first("SUMMARY"), err)
		}
	}
	var dates []scalingv1alpha1.Dates
	for _, day := range slices.SortedFunc(maps.Keys(days), time.Time.Compare) {
		if written := scalingv1alpha1.Dates(day.Format(time.DateOnly)); days.Has(day.AddDate(0, 0, -1)) {
			dates[len(dates)-1] = dates[len(dates)-1][:len(written)] + ".." + written
		} else {
			dates = append(dates, written)
		}
	}
	if len(dates) == 0 {
		return nil, errors.New("it has no event that takes place")
	}
	return dates, nil
}

var contentLine = regexp.MustCompile(`^([A-Za-z0-9-]+)(?:;(?:"[^"]*"|[^":])*)?:(.*)$`)

func parse(text string) (events []event, err error) {
	var open []string
	for line := range strings.Lines(strings.NewReplacer("\n ", "", "\n\t", "").Replace(strings.TrimSpace(text))) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		parts := contentLine.FindStringSubmatch(line)
		if parts == nil || len(open) == 0 && !strings.EqualFold(line, "BEGIN:VCALENDAR") {
			return nil, fmt.Errorf("it is no iCalendar file: cannot read the line %.40q", line)
		}
		switch name, value := strings.ToUpper(parts[1]), strings.ToUpper(parts[2]); {
		case name == "BEGIN":
			if open = append(open, value); value == "VEVENT" {
				events = append(events, event{})
			}
		case name == "END" && open[len(open)-1] != value:
			return nil, fmt.Errorf("BEGIN:%.20s has no END", open[len(open)-1])
		case name == "END":
			open = open[:len(open)-1]
		case open[len(open)-1] == "VEVENT":
			events[len(events)-1][name] = append(events[len(events)-1][name], parts[2])
		}
	}
	if len(open) > 0 {
		return nil, errors.New("it is cut short: END:VCALENDAR is missing")
	}
	return events, nil
}

const day = 24 * time.Hour

func moment(name, text string) (time.Time, error) {
	for _, layout := range []string{"20060102", "20060102T150405", "20060102T150405Z"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s %.30q is no date such as 20261224", name, text)
}

func (e event) length(start time.Time) (time.Duration, error) {
	if text := e.first("DTEND"); text != "" {
		end, err := moment("DTEND", text)
		if err == nil && end.Before(start) {
			err = errors.New("DTEND is before DTSTART")
		}
		return end.Sub(start), err
	} else if text = e.first("DURATION"); text != "" {
		length, err := prommodel.ParseDuration(strings.NewReplacer("+", "", "p", "", "t", "").Replace(strings.ToLower(text)))
		// Before the T, an M would be months, which the format does not have.
		if date, _, _ := strings.Cut(strings.ToUpper(text), "T"); err != nil || strings.Contains(date, "M") {
			err = fmt.Errorf("DURATION %.30q is none such as P1D", text)
		}
		return time.Duration(length), err
	}
	return 0, nil
}

// list reads a property that has dates with commas between them.
func (e event) list(name string) (times []time.Time, err error) {
	for text := range strings.FieldsFuncSeq(strings.Join(e[name], ","), func(r rune) bool { return r == ',' }) {
		t, err := moment(name, text)
		if err != nil {
			return nil, err
		}
		times = append(times, t)
	}
	return times, nil
}

func (e event) addTo(days sets.Set[time.Time], from, until time.Time) error {
	if strings.EqualFold(e.first("STATUS"), "CANCELLED") {
		return nil
	}
	start, err := moment("DTSTART", e.first("DTSTART"))
	if err != nil {
		return err
	}
	length, err1 := e.length(start)
	starts, err2 := e.list("RDATE")
	skipped, err3 := e.list("EXDATE")
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	if text := e.first("RRULE"); text == "" {
		starts = append(starts, start)
	} else if starts, err = repeat(starts, text, start, from.Add(-length-day), until); err != nil {
		return fmt.Errorf("RRULE %.60q: %w", text, err)
	}
	for _, start := range starts {
		first := start.Truncate(day)
		if slices.ContainsFunc(skipped, func(t time.Time) bool { return t.Truncate(day).Equal(first) }) {
			continue
		}
		for at := first; at.Equal(first) || at.Before(start.Add(length)); at = at.Add(day) {
			if days.Insert(at); len(days) > mostDates {
				return fmt.Errorf("that makes more than %d dates", mostDates)
			}
		}
	}
	return nil
}

func repeat(starts []time.Time, text string, start, from, until time.Time) (all []time.Time, err error) {
	// The library indexes past its tables for some rules, such as one for the 53rd Friday of a month.
	defer func() {
		if recover() != nil {
			all, err = nil, errors.New("it names days that cannot be worked out")
		}
	}()
	options, err := rrule.StrToROption(strings.ToUpper(strings.TrimSuffix(text, ";")))
	if err != nil {
		return nil, err
	} else if options.Freq > rrule.DAILY {
		return nil, errors.New("it repeats more often than daily")
	}
	if options.Dtstart = start; options.Until.IsZero() || options.Until.After(until) {
		options.Until = until
	}
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, err
	}
	return append(starts, rule.Between(from, until, true)...), nil
}
