package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// set holds the values of one field, in ascending order.
type set []int

func (s set) has(value int) bool {
	_, found := slices.BinarySearch(s, value)
	return found
}

// from returns the values that are not below least.
func (s set) from(least int) set {
	i, _ := slices.BinarySearch(s, least)
	return s[i:]
}

type field struct {
	name     string
	min, max int
	// names stand for min, min+1 and so on.
	names []string
	// maxWraps allows max+1 as another way to write min.
	maxWraps bool
}

var (
	secondField   = field{name: "second", max: 59}
	minuteField   = field{name: "minute", max: 59}
	hourField     = field{name: "hour", max: 23}
	monthDayField = field{name: "day of month", min: 1, max: 31}
	monthField    = field{name: "month", min: 1, max: 12, names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")}
	weekdayField  = field{name: "weekday", max: 6, names: strings.Fields("sun mon tue wed thu fri sat"), maxWraps: true}
	yearField     = field{name: "year", min: 1970, max: 2199}
)

func isWildcard(item string) bool {
	item = strings.TrimSuffix(item, "/1")
	return item == "*" || item == "?"
}

// parse reads a comma list of *, ?, N and A-B, each with an optional /step.
func (f field) parse(text string) (set, error) {
	var values set
	for item := range strings.SplitSeq(strings.ToLower(text), ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		step := 1
		if stepped {
			var ok bool
			if step, ok = number(stepText, 1, 1<<16); !ok {
				return nil, fmt.Errorf("the %s's step %q must be a number of 1 or more", f.name, stepText)
			}
		}
		first, last, err := f.bounds(span, stepped)
		if err != nil {
			return nil, err
		}
		size := f.max - f.min + 1
		if last < first {
			last += size
		}
		for value := first; value <= last; value += step {
			values = append(values, f.min+(value-f.min)%size)
		}
		slices.Sort(values)
		values = slices.Compact(values)
	}
	return values, nil
}

func (f field) bounds(span string, stepped bool) (first, last int, err error) {
	if isWildcard(span) {
		return f.min, f.max, nil
	}
	firstText, lastText, ranged := strings.Cut(span, "-")
	if first, err = f.value(firstText); err != nil {
		return 0, 0, err
	}
	switch {
	case ranged:
		last, err = f.value(lastText)
		return first, last, err
	case stepped:
		return first, f.max, nil
	default:
		return first, first, nil
	}
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(f.names, text); i >= 0 {
		return f.min + i, nil
	}
	greatest := f.max
	if f.maxWraps {
		greatest++
	}
	if value, ok := number(text, f.min, greatest); ok {
		return value, nil
	}
	allowed := fmt.Sprintf("%d to %d", f.min, greatest)
	if f.names != nil {
		allowed += fmt.Sprintf(", or %s to %s", f.names[0], f.names[len(f.names)-1])
	}
	return 0, fmt.Errorf("%q is no %s; use %s", text, f.name, allowed)
}

func number(text string, least, greatest int) (int, bool) {
	value, err := strconv.ParseUint(text, 10, 31)
	return int(value), err == nil && least <= int(value) && int(value) <= greatest
}

// days is one of the two day fields.
type days struct {
	plain   set
	special []dayRule
	// wildcard is true if the field is unrestricted, and starred if it has a * or ?, with or without a step.
	wildcard, starred bool
}

// dayRule matches dates in a way that depends on their month.
type dayRule func(date time.Time) bool

func (d days) match(value int, date time.Time) bool {
	return d.plain.has(value) || slices.ContainsFunc(d.special, func(rule dayRule) bool { return rule(date) })
}

// parseDays hands each item to special, which returns nil for those that are plain.
func parseDays(text string, f field, special func(item string) (dayRule, error)) (days, error) {
	var d days
	var plain []string
	items := strings.Split(strings.ToLower(text), ",")
	slices.Sort(items)
	for _, item := range slices.Compact(items) {
		rule, err := special(item)
		switch {
		case err != nil:
			return d, err
		case rule != nil:
			d.special = append(d.special, rule)
		default:
			plain = append(plain, item)
			d.wildcard, d.starred = d.wildcard || isWildcard(item), d.starred || strings.ContainsAny(item, "*?")
		}
	}
	var err error
	if plain != nil {
		d.plain, err = f.parse(strings.Join(plain, ","))
	}
	return d, err
}

// specialMonthDay reads L, L-3, LW and 15W.
func specialMonthDay(item string) (dayRule, error) {
	switch {
	case item == "l":
		return func(date time.Time) bool { return date.Day() == lastDay(date) }, nil
	case item == "lw":
		return func(date time.Time) bool { return date.Day() == nearestWorkday(date, lastDay(date)) }, nil
	case strings.HasPrefix(item, "l-"):
		before, ok := number(item[2:], 0, 30)
		if !ok {
			return nil, fmt.Errorf("%q is no day of month; after L- use 0 to 30", item)
		}
		return func(date time.Time) bool { return date.Day() == lastDay(date)-before }, nil
	case strings.HasSuffix(item, "w"):
		day, err := monthDayField.value(item[:len(item)-1])
		return func(date time.Time) bool { return day <= lastDay(date) && date.Day() == nearestWorkday(date, day) }, err
	}
	return nil, nil
}

// specialWeekday reads 5L and 5#3.
func specialWeekday(item string) (dayRule, error) {
	if name, nthText, found := strings.Cut(item, "#"); found {
		nth, ok := number(nthText, 1, 5)
		if !ok {
			return nil, fmt.Errorf("%q is no weekday; after # use 1 to 5", item)
		}
		weekday, err := weekdayField.value(name)
		return func(date time.Time) bool { return int(date.Weekday()) == weekday%7 && (date.Day()+6)/7 == nth }, err
	}
	if item == "l" {
		return func(date time.Time) bool { return date.Weekday() == time.Saturday }, nil
	}
	if name, found := strings.CutSuffix(item, "l"); found {
		weekday, err := weekdayField.value(name)
		return func(date time.Time) bool { return int(date.Weekday()) == weekday%7 && date.Day()+7 > lastDay(date) }, err
	}
	return nil, nil
}

func lastDay(date time.Time) int {
	return time.Date(date.Year(), date.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// nearestWorkday returns the Monday to Friday closest to a day of date's month, without leaving that month.
func nearestWorkday(date time.Time, day int) int {
	switch weekday := date.AddDate(0, 0, day-date.Day()).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == lastDay(date):
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}
