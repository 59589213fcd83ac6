package replicas

import (
	"testing"
	"time"

	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

func TestHoldsAndGatesNeverLoseTheBase(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		count := rapid.Int32Range(0, 9)
		live, base, now := int32(3), int32(3), hour(0)
		var annotation string
		var lead *Lead
		var due []Firing
		// pass is one look. limit stands for the holds and gates, and it says whether anything was written.
		pass := func(limit func(wanted int32) int32) bool {
			now = now.Add(time.Minute)
			in := Input{Live: Values{Count: live}, Record: mustRead(t, annotation), Lead: lead, Due: due, Now: now}
			d := Decide(in)
			if lead != nil {
				base = lead.Count
			} else if len(due) > 0 {
				base = due[0].Sets[Count]
			}
			if wanted := d.Wanted(in); wanted != base {
				t.Fatalf("the base is %d, and should be %d; the record is %s", wanted, base, annotation)
			}
			due = nil
			allowed := limit(base)
			write := d.Limit(in, allowed, nil)
			if write {
				annotation = d.Record.String()
			}
			if written, set := d.Write[Count]; set {
				live = written
			}
			if live != allowed {
				t.Fatalf("the count is %d, and %d is allowed", live, allowed)
			}
			return write
		}
		held := func(int32) int32 { return 0 }
		t.Repeat(map[string]func(*rapid.T){
			"a hold": func(*rapid.T) { pass(held) },
			"a gate": func(t *rapid.T) {
				step := rapid.Int32Range(0, 2).Draw(t, "step")
				pass(func(wanted int32) int32 { return max(wanted, live-step) })
			},
			"a rule falls due": func(t *rapid.T) {
				now = now.Add(time.Minute)
				due = []Firing{{Source: "a", Due: now, Sets: Values{Count: count.Draw(t, "count")}}}
			},
			"somebody edits, and it is noticed": func(t *rapid.T) {
				if edit := count.Draw(t, "count"); edit != live {
					live, base = edit, edit
					pass(func(int32) int32 { return rapid.SampledFrom([]int32{0, edit}).Draw(t, "allowed") })
				}
			},
			"it mirrors": func(t *rapid.T) { lead = &Lead{Source: Mirror, Count: count.Draw(t, "count")} },
			"it no longer mirrors": func(*rapid.T) {
				by := mustRead(t, annotation).By
				if lead = nil; by != nil && by.Source == Mirror {
					base = max(base, live)
				}
			},
			"it is left alone": func(t *rapid.T) {
				free := func(wanted int32) int32 { return wanted }
				if pass(free); pass(free) {
					t.Fatal("it does not settle")
				}
			},
		})
	})
}

func TestHold(t *testing.T) {
	at := func(count int32, heldBy, saved string) Instance {
		return Instance{Count: &count, HeldBy: heldBy, Saved: saved}
	}
	ignored := at(0, "guard", "3")
	ignored.Ignored = true
	for name, c := range map[string]struct {
		instance Instance
		by       []string
		// own is the count that it would have, with 9 as the fallback, and saved is what it is told to save.
		own   int32
		held  bool
		saved string
		marks int
	}{
		"it is saved and marked":        {at(3, "", "8"), []string{"guard"}, 3, true, "3", 4},
		"once":                          {at(0, "guard", "3"), []string{"guard"}, 3, true, "", 0},
		"a second holder joins":         {at(0, "guard", "3"), []string{"guard", "other"}, 3, true, "3", 4},
		"a count set meanwhile is kept": {at(5, "guard", "3"), []string{"guard"}, 5, true, "5", 4},
		"a zero of its own is unmarked": {at(0, "", "8"), []string{"guard"}, 0, false, "", 0},
		"and is never raised":           {at(0, "", "8"), nil, 0, false, "", 0},
		"a release takes the marks off": {at(0, "guard", "3"), nil, 3, false, "", 3},
		"so does opting out":            {ignored, []string{"guard"}, 3, false, "", 3},
		"a spoilt count":                {at(0, "guard", "three"), nil, 9, false, "", 3},
	} {
		own := c.instance.Own(9)
		held, annotations := c.instance.Hold(own, c.by)
		if saved := ptr.Deref(annotations[SavedAnnotation], ""); own != c.own || held != c.held || saved != c.saved || len(annotations) != c.marks {
			t.Errorf("%s: got %d, %v, %q and %d annotations", name, own, held, saved, len(annotations))
		}
	}
}
