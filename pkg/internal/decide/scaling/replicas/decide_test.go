package replicas

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

func hour(h int) time.Time { return time.Date(2027, 1, 1, h, 0, 0, 0, time.UTC) }

func firing(source string, index, due int, sets Values) Firing {
	return Firing{Source: source, Rule: fmt.Sprint("rule", index), Index: index, Due: hour(due), Sets: sets}
}

func TestDecide(t *testing.T) {
	morning, evening := firing("a", 1, 8, Values{Count: 20}), firing("a", 0, 18, Values{Count: 2})
	recorded := func(f Firing) Record {
		return Record{Fired: map[Field]Fired{Count: {Source: f.Source, Rule: f.Rule, Due: f.Due, At: f.Due}}}
	}
	five, bounds := Values{Count: 5}, Values{Min: 2, Max: 10}
	for name, c := range map[string]struct {
		in       Input
		write    Values
		verdicts []Verdict
	}{
		"the last write stands":           {Input{Live: five, Record: recorded(morning)}, nil, nil},
		"the latest due wins":             {Input{Live: five, Due: []Firing{evening, morning}}, Values{Count: 2}, []Verdict{Acts, Superseded}},
		"already there is a success":      {Input{Live: Values{Count: 2}, Due: []Firing{evening}}, nil, []Verdict{Acts}},
		"an absent count is written":      {Input{Due: []Firing{firing("a", 0, 8, Values{Count: 0})}}, Values{Count: 0}, []Verdict{Acts}},
		"no replay over a later edit":     {Input{Live: five, Record: recorded(evening), Due: []Firing{evening}}, nil, []Verdict{Acted}},
		"a retry loses to the record":     {Input{Live: five, Record: recorded(evening), Due: []Firing{morning}}, nil, []Verdict{Superseded}},
		"a retry loses to a past success": {Input{Live: five, Past: []Firing{evening}, Due: []Firing{morning}}, nil, []Verdict{Superseded}},
		"a future record blocks nothing": {
			Input{Live: five, Record: recorded(firing("z", 0, 99, five)), Due: []Firing{morning}}, Values{Count: 20}, []Verdict{Acts},
		},
		"ties go by name, then to the last listed": {
			Input{Live: five, Due: []Firing{firing("b", 1, 8, Values{Count: 1}), firing("b", 0, 8, Values{Count: 2}), firing("a", 5, 8, Values{Count: 3})}},
			Values{Count: 1}, []Verdict{Acts, Superseded, Superseded},
		},
		"bounds from two rules change together": {
			Input{Live: bounds, Due: []Firing{firing("a", 0, 8, Values{Min: 30}), firing("a", 1, 9, Values{Max: 50})}},
			Values{Min: 30, Max: 50}, []Verdict{Acts, Acts},
		},
		"a contradiction is refused, and the rest goes on": {
			Input{Live: bounds, Due: []Firing{firing("a", 0, 8, Values{Min: 6}), firing("a", 1, 9, Values{Max: 5})}},
			Values{Min: 6}, []Verdict{Acts, Refused},
		},
		"a target without a minimum gets one": {
			Input{Live: Values{Max: 10}, Due: []Firing{firing("a", 0, 8, Values{Min: 6})}}, Values{Min: 6}, []Verdict{Acts},
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, c.in, c.write, c.verdicts) })
	}
}

// expect decides at 19:00.
func expect(t *testing.T, in Input, write Values, want []Verdict) {
	t.Helper()
	in.Now = hour(19)
	got := Decide(in)
	var verdicts []Verdict
	for _, outcome := range got.Outcomes {
		verdicts = append(verdicts, outcome.Verdict)
	}
	if diff := cmp.Diff(write, got.Write) + cmp.Diff(want, verdicts); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOneWriteSettlesEveryFiring(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in := Input{Live: Values{Min: 3, Max: 6}, Now: hour(19)}
		for i := range rapid.IntRange(1, 6).Draw(t, "rules") {
			least := rapid.Int32Range(1, 9).Draw(t, "bound")
			sets := rapid.SampledFrom([]Values{{Min: least}, {Max: least}, {Min: least, Max: least + 2}}).Draw(t, "sets")
			in.Due = append(in.Due, firing(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "source"), i, rapid.IntRange(8, 10).Draw(t, "due"), sets))
		}
		first := Decide(in)
		in.Due = rapid.Permutation(in.Due).Draw(t, "order")
		if diff := cmp.Diff(first.Write, Decide(in).Write); diff != "" {
			t.Fatalf("the order of the input mattered:\n%s", diff)
		}
		if first.Write == nil {
			return
		}
		maps.Copy(in.Live, first.Write)
		if contradictory(in.Live) {
			t.Fatalf("wrote %v", in.Live)
		}
		// The process dies before any status is written.
		in.Record = mustRead(t, first.Record.String())
		again := Decide(in)
		for field := range again.Write {
			if fired := again.Record.Fired[field]; !fired.Due.After(first.Record.Fired[field].Due) {
				t.Fatalf("%s was set again by %v", field, fired)
			}
		}
	})
}
