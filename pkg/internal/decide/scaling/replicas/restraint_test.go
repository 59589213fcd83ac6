package replicas

import (
	"testing"
	"time"

	"k8s.io/utils/ptr"
)

func TestRestraint(t *testing.T) {
	now := time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)
	earlier, later := now.Add(-time.Second), now.Add(time.Hour)
	decreases, all := []Freeze{{Source: "a", Until: later}}, []Freeze{{Source: "b", All: true, Until: later}}
	written := func(base, count int32) Record { return Record{Base: &base, Written: &count} }
	pinned := func(base, count int32) Record {
		r := written(base, count)
		r.Pin = &Pin{Name: "web", Replicas: count, Until: earlier}
		return r
	}
	frozen := func(base, count int32) Record {
		r := written(base, count)
		r.Frozen = &Frozen{Source: "a", Base: count}
		return r
	}
	expired := func(count int32) []Pin { return []Pin{{Name: "web", Replicas: count, Until: earlier}} }
	ceiling := Limit{Window: "day", Max: 5}

	for name, c := range map[string]struct {
		live    int32
		record  Record
		rule    *int32
		orders  Orders
		windows Windows
		// count is the one to run, and base the one to return to.
		count, base int32
	}{
		"a pin beats a rule and a window":      {live: 4, rule: new(int32(3)), orders: Orders{Pins: []Pin{{Name: "web", Replicas: 9, Until: later}}}, windows: Windows{Fleet: ceiling}, count: 9, base: 3},
		"a pin ends at its very time":          {live: 9, record: pinned(3, 9), orders: Orders{Pins: []Pin{{Name: "web", Replicas: 9, Until: now}}}, count: 3, base: 3},
		"a freeze stops a decrease":            {live: 4, rule: new(int32(3)), orders: Orders{Freezes: decreases}, count: 4, base: 3},
		"it lets an increase pass":             {live: 4, rule: new(int32(6)), orders: Orders{Freezes: decreases}, count: 6, base: 6},
		"the strictest freeze counts":          {live: 4, rule: new(int32(6)), orders: Orders{Freezes: append(all, Freeze{Until: later.Add(time.Hour)})}, count: 4, base: 6},
		"one that has expired does not":        {live: 4, record: frozen(3, 4), orders: Orders{Freezes: []Freeze{{Until: now}}}, count: 3, base: 3},
		"an edit replaces what was kept":       {live: 2, record: frozen(3, 4), orders: Orders{Freezes: all}, count: 2, base: 2},
		"a ceiling in force stays":             {live: 8, record: written(5, 5), orders: Orders{Freezes: decreases}, windows: Windows{Fleet: ceiling}, count: 5, base: 8},
		"a base falls no lower than a ceiling": {live: 5, record: written(9, 5), rule: new(int32(2)), orders: Orders{Freezes: decreases}, count: 5, base: 2},
		"an expiry lowers nothing":             {live: 9, record: pinned(3, 9), orders: Orders{Pins: expired(9), Freezes: decreases}, count: 9, base: 3},
		"also against a ceiling":               {live: 9, record: pinned(3, 9), orders: Orders{Pins: expired(9), Freezes: decreases}, windows: Windows{Fleet: ceiling}, count: 9, base: 3},
		"nor does it uncover a lower pin":      {live: 9, record: pinned(3, 9), orders: Orders{Pins: append(expired(9), Pin{Name: "low", Replicas: 7, Until: later}), Freezes: decreases}, count: 9, base: 3},
		"but a pin made since then acts":       {live: 9, record: pinned(3, 9), orders: Orders{Pins: append(expired(9), Pin{Name: "low", Replicas: 7, Created: now, Until: later}), Freezes: decreases}, count: 7, base: 3},
		"an expiry raises":                     {live: 1, record: pinned(3, 1), orders: Orders{Pins: expired(1), Freezes: decreases}, count: 3, base: 3},
		"unless all is frozen":                 {live: 1, record: pinned(3, 1), orders: Orders{Pins: expired(1), Freezes: all}, count: 1, base: 3},
		"an unpin acts":                        {live: 9, record: pinned(3, 9), orders: Orders{Freezes: all}, count: 3, base: 3},
		"as does an edit after an expiry":      {live: 4, record: pinned(3, 9), orders: Orders{Pins: expired(9), Freezes: all}, windows: Windows{Fleet: ceiling}, count: 4, base: 4},
	} {
		in := Input{Live: Values{Count: c.live}, Record: c.record, Now: now}
		if c.rule != nil {
			in.Due = []Firing{{Source: "web", Rule: "noon", Due: now, Sets: Values{Count: *c.rule}}}
		}
		restraint := in.Restrain(c.orders, c.windows)
		d := Decide(in)
		count := restraint.Limit(c.windows.Fleet).Clamp(restraint.Keep(in, &d))
		d.Limit(in, count, nil)
		after := Input{Live: Values{Count: count}, Record: d.Record, Now: now}
		if count != c.count || after.Base() != c.base {
			t.Errorf("%s: got the count %d and the base %d, want %d and %d", name, count, after.Base(), c.count, c.base)
		}

		// A second pass changes nothing.
		restraint = after.Restrain(c.orders, c.windows)
		again := Decide(after)
		if again.Limit(after, restraint.Limit(c.windows.Fleet).Clamp(restraint.Keep(after, &again)), nil) {
			t.Errorf("%s: a second pass writes %v, with the base %d", name, again.Write, ptr.Deref(again.Record.Base, -1))
		}
	}
}
