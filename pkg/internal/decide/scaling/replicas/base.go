package replicas

import (
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Lead is a count that a workload takes from another object, or is forced to. It beats every other source.
type Lead struct {
	Source Source
	// Name is the other object's kind and name.
	Name  string
	Count int32
	// Why is a clause such as "the workload mirrors ReplicaTemplate size".
	Why string
}

// Pending is true if a window, a hold or a gate keeps the workload from its base.
func (r Record) Pending() bool { return r.Base != nil && r.Written != nil && *r.Base != *r.Written }

// Base is the count that the sources have asked for so far, which is the live one unless the writer has held it back. A
// decrease that waits is dropped when the Lead that asked for it is gone.
func (in Input) Base() int32 {
	live, r := in.Live[Count], in.Record
	orphaned := in.Lead == nil && r.By != nil && r.By.Source.Leads()
	if !r.Pending() || !r.Stands(live) || orphaned && *r.Base < live {
		return live
	}
	return *r.Base
}

func (in Input) lead(d *Decision) {
	if lead := in.Lead; lead.Count != in.Live[Count] {
		d.setCount(lead.Count, &Author{Source: lead.Source, Name: lead.Name, At: in.Now, Why: lead.Why})
	}
}

// Wanted is the base after the decision.
func (d Decision) Wanted(in Input) int32 {
	if count, set := d.Write[Count]; set {
		return count
	}
	return in.Base()
}

// Limit changes a decision so that it writes the count that the holds and gates allow, and remembers the base and what
// that waits for. It says whether anything needs writing, which may be the Record alone.
func (d *Decision) Limit(in Input, allowed int32, waits []model.Wait) (write bool) {
	live, known := in.Live[Count]
	wanted, decided := d.Wanted(in), d.Write != nil
	if !known && !decided {
		return false
	}
	if !decided && (!in.Record.Stands(live) || ptr.Deref(in.Record.Base, live) != wanted) && (in.Record.Pending() || allowed != live || d.Record.Pin != nil) {
		// Somebody else's count is the base now.
		d.Record.By, decided = &Author{Source: Edit, At: in.Now}, true
	}
	d.Write = nil
	if !known || allowed != live {
		d.Write = Values{Count: allowed}
	}
	if decided || d.Write != nil {
		d.Record.Base, d.Record.Written = &wanted, &allowed
	}
	d.Record.Waits = waits
	notesChanged := !ptr.Equal(in.Record.Rival, d.Record.Rival) || !ptr.Equal(in.Record.Pin, d.Record.Pin) || !ptr.Equal(in.Record.Frozen, d.Record.Frozen)
	return decided || d.Write != nil || !SameWaits(in.Record.Waits, waits) || notesChanged
}
