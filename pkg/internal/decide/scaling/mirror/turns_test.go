package mirror

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

func TestEveryZoneGetsATurnOfItsOwn(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		// Each asks first within the gathering time, within the others' patience, or else much later.
		names := rapid.Permutation([]string{"a", "b", "c", "d"}).Draw(t, "names")
		spread := rapid.SampledFrom([]time.Duration{gathering, patience, 4 * patience}).Draw(t, "spread")
		asks, asked, announced := map[string]time.Time{}, map[string]bool{}, rapid.Bool().Draw(t, "announced")
		for _, name := range names {
			asks[name] = noon.Add(time.Duration(rapid.Int64Range(0, int64(spread)-1).Draw(t, "at")))
		}
		var turns Turns
		var order []string
		var last time.Time
		for steps := 0; len(asks) > 0; steps++ {
			name := slices.MinFunc(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return asks[name].IsZero() }),
				func(a, b string) int { return asks[a].Compare(asks[b]) })
			now := asks[name]
			asked[name] = true
			granted, _, retry := turns.Take(name, now, announced && slices.ContainsFunc(names, func(other string) bool { return other < name && !asked[other] }))
			if asks[name] = retry; steps > 1000 || granted && now.Sub(last) < turnLength {
				t.Fatalf("after %d steps %s has %v at %s, and the last turn was at %s", steps, name, granted, now, last)
			}
			if granted {
				last, order = now, append(order, name)
				delete(asks, name)
			}
		}
		if (spread == gathering || spread == patience && announced) && !slices.IsSorted(order) {
			t.Fatalf("the order is %v", order)
		}
	})
}

func TestWhenALaterZoneGoes(t *testing.T) {
	for name, test := range map[string]struct {
		before  func(*Turns)
		awaited bool
		want    time.Duration
		// busy is true if another is still expected after the turn.
		busy bool
	}{
		"alone":                        {before: func(*Turns) {}, want: gathering},
		"the earlier never arrives":    {before: func(*Turns) {}, awaited: true, want: patience},
		"the earlier never comes back": {before: func(turns *Turns) { turns.Take("a", noon, false) }, want: patience + 2*gathering},
		"the earlier withdraws": {want: gathering, before: func(turns *Turns) {
			turns.Take("a", noon, false)
			turns.Withdraw("a")
		}},
		"the earlier's write was slow": {want: turnLength, before: func(turns *Turns) {
			_, _, retry := turns.Take("a", noon.Add(-3*time.Second), false)
			turns.Take("a", retry, false)
			turns.Write("a")(noon)
		}},
		"a write needed no turn":       {before: func(turns *Turns) { turns.Write("a") }, want: gathering},
		"the earlier is due, and late": {before: func(turns *Turns) { turns.Expect("a", noon) }, want: patience},
		"the earlier is not due yet":   {before: func(turns *Turns) { turns.Expect("a", noon.Add(time.Second)) }, want: gathering, busy: true},
		"a later one is due":           {before: func(turns *Turns) { turns.Expect("c", noon) }, want: gathering, busy: true},
	} {
		t.Run(name, func(t *testing.T) {
			var turns Turns
			test.before(&turns)
			now := noon
			for now.Sub(noon) < time.Minute {
				granted, _, retry := turns.Take("b", now, test.awaited || turns.Expects("b", now))
				if granted {
					break
				}
				now = retry
			}
			if got := now.Sub(noon); got != test.want {
				t.Errorf("it goes after %s, want %s", got, test.want)
			}
			if turns.Idle(now) || turns.Idle(now.Add(turnLength+1)) == test.busy {
				t.Error("the group should be busy for the turn, and no longer")
			}
		})
	}
}

func TestATurnLastsThroughASlowWrite(t *testing.T) {
	var turns Turns
	_, _, now := turns.Take("a", noon, false)
	turns.Take("a", now, false)
	done := turns.Write("a")
	now = noon.Add(time.Minute)
	if turns.Idle(now) {
		t.Error("the group is idle during a write")
	}
	granted, first, retry := turns.Take("b", now, false)
	if granted || first != "a" {
		t.Fatalf("during the write b has %v, and waits for %q", granted, first)
	}
	done(now.Add(time.Second))
	if _, _, retry = turns.Take("b", retry, false); !retry.Equal(now.Add(time.Second + turnLength)) {
		t.Errorf("b is to come back at %s", retry)
	}
	if granted, _, _ = turns.Take("b", retry, false); !granted {
		t.Error("b gets no turn")
	}
}
