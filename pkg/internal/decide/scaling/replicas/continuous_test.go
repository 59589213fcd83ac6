package replicas

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

func TestPrecedence(t *testing.T) {
	owner := func(wants *int32) *Owner { return &Owner{Name: "web", Min: 2, Max: 10, Wants: wants} }
	due, members := []Firing{firing("a", 0, 8, Values{Count: 20})}, map[string]int32{"a": 7, "b": 0}
	for name, c := range map[string]struct {
		live     int32
		in       Input
		write    Values
		verdicts []Verdict
	}{
		"the owner has its way":              {5, Input{Owner: owner(new(int32(8)))}, Values{Count: 8}, nil},
		"an edit stands between evaluations": {5, Input{Owner: owner(nil)}, nil, nil},
		"unless it is out of bounds":         {50, Input{Owner: owner(nil)}, Values{Count: 10}, nil},
		"a firing loses to the owner":        {5, Input{Owner: owner(nil), Due: due}, nil, []Verdict{Overruled}},
		"zero switches the owner off":        {0, Input{Owner: owner(new(int32(8)))}, nil, nil},
		"a firing wakes it, within bounds":   {0, Input{Owner: owner(nil), Due: due}, Values{Count: 10}, []Verdict{Acts}},
		"the members' sum is followed":       {5, Input{Members: members}, Values{Count: 7}, nil},
		"once":                               {7, Input{Members: members}, nil, nil},
		"after a firing has had its turn":    {5, Input{Members: members, Due: due}, Values{Count: 20}, []Verdict{Acts}},
		"and not under an owner":             {5, Input{Members: members, Owner: owner(nil)}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.in.Live = Values{Count: c.live}
			expect(t, c.in, c.write, c.verdicts)
		})
	}
}

// world is a workload, its sources, and what the API server has stored for them.
type world struct {
	now        time.Time
	count      int32
	annotation string
	// due are the firings that no status accounts for, and past those that one does.
	due, past []Firing
	owner     *Owner
	members   map[string]int32

	// base is the count that was last asked for by whoever had the right to, and acted are the firings that have.
	base  int32
	acted map[time.Time]bool
}

// pass is one look by a process that may die before its write, or between that and the status. It says whether there
// was anything to do.
func (w *world) pass(t *rapid.T, writes, reports bool) bool {
	in := Input{
		Live: Values{Count: w.count}, Record: mustRead(t, w.annotation),
		Due: w.due, Past: w.past, Owner: w.owner, Members: w.members, Now: w.now,
	}
	d := Decide(in)
	if !writes {
		return true
	}
	if d.Write != nil {
		w.count, w.annotation = d.Write[Count], d.Record.String()
		if !d.Record.Stands(w.count) || *d.Record.Base != w.count {
			t.Fatalf("wrote %d with the record %s", w.count, w.annotation)
		}
	}

	// The model: what the sources entitle this pass to.
	var winner *Firing
	for i, outcome := range d.Outcomes {
		if f := w.due[i]; outcome.Verdict == Acts {
			if in.Owned() || w.acted[f.Due] || slices.ContainsFunc(slices.Collect(maps.Keys(w.acted)), f.Due.Before) {
				t.Fatalf("%v acted under an owner, twice, or after a later firing", f)
			}
			if winner = &f; d.Write != nil || reports {
				w.acted[f.Due] = true
			}
		}
	}
	if n := len(w.due); n > 0 && winner == nil && !in.Owned() && !w.acted[w.due[n-1].Due] {
		t.Fatalf("the latest firing %v was lost", w.due[n-1])
	}
	switch {
	case in.Owned() && w.owner.Wants != nil:
		w.base = *w.owner.Wants
	case winner != nil && winner.Sets[Count] != w.base:
		w.base = winner.Sets[Count]
	case w.owner == nil && w.members != nil:
		w.base = Sum(w.members)
	}
	if w.owner != nil && w.base > 0 {
		w.base, w.owner.Wants = min(max(w.base, w.owner.Min), w.owner.Max), nil
	}
	if w.count != w.base {
		t.Fatalf("the count is %d, and the base %d", w.count, w.base)
	}

	if reports {
		for i, outcome := range d.Outcomes {
			if outcome.Verdict == Acts || outcome.Verdict == Acted {
				w.past = append(w.past, w.due[i])
			}
		}
		w.due = nil
	}
	return d.Write != nil || len(d.Outcomes) > 0
}

func TestSourcesEditsAndCrashesSettleAndKeepTheBase(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		w := &world{now: hour(0), count: 3, base: 3, acted: map[time.Time]bool{}}
		count := rapid.Int32Range(0, 12)
		t.Repeat(map[string]func(*rapid.T){
			"": func(*rapid.T) { w.now = w.now.Add(time.Minute) },
			"a rule falls due": func(t *rapid.T) {
				source := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "source")
				w.due = append(w.due, Firing{Source: source, Rule: w.now.String(), Due: w.now, Sets: Values{Count: count.Draw(t, "count")}})
			},
			"somebody edits": func(t *rapid.T) {
				w.count = count.Draw(t, "count")
				w.base = w.count
			},
			"an autoscaler comes or evaluates": func(t *rapid.T) {
				least := rapid.Int32Range(1, 6).Draw(t, "min")
				w.owner = &Owner{Min: least, Max: least + count.Draw(t, "range"), Memory: time.Hour, Wants: rapid.Ptr(rapid.Int32Range(1, 12), true).Draw(t, "wants")}
			},
			"the autoscaler goes": func(*rapid.T) { w.owner = nil },
			"the members report": func(t *rapid.T) {
				w.members = map[string]int32{"a": count.Draw(t, "a"), "b": count.Draw(t, "b")}
			},
			"a member falls silent": func(*rapid.T) { w.members = nil },
			"a pass crashes":        func(t *rapid.T) { w.pass(t, rapid.Bool().Draw(t, "after the write"), false) },
			"it is left alone": func(t *rapid.T) {
				// A firing, then the members' answer to it, and then nothing.
				for passes := 0; w.pass(t, true, true); passes++ {
					if passes == 2 {
						t.Fatal("it does not settle")
					}
				}
			},
		})
	})
}

func TestRecordOfTheFirstFormatIsRead(t *testing.T) {
	const text = `{"base":2,"written":2,"fired":{"replicas":{"source":"a","rule":"rule0","due":"2027-01-01T18:00:00Z","at":"2027-01-01T18:00:00Z"}}}`
	record := mustRead(t, text)
	if diff := cmp.Diff(`{"version":2,`+text[1:], record.String()); diff != "" {
		t.Error(diff)
	}
	due := firing("a", 0, 18, Values{Count: 2})
	expect(t, Input{Live: Values{Count: 5}, Record: record, Due: []Firing{due}}, nil, []Verdict{Acted})
}
