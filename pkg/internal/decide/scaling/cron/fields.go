package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// set holds the values of one field, in ascending order.
type set []int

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
	size := f.max - f.min + 1
	listed := make([]bool, size)
	var count int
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
		if last < first {
			last += size
		}
		for value := first; value <= last; value += step {
			listed[(value-f.min)%size] = true
			count++
		}
	}
	values := make(set, 0, min(count, size))
	for offset, has := range listed {
		if has {
			values = append(values, f.min+offset)
		}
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
