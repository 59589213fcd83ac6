package replicas

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Owner is a FederatedHPA that has a workload's count.
type Owner struct {
	Name     string
	Min, Max int32
	// Wants is the result of an evaluation that began at the live count, and Why the metric behind it. It is nil
	// between evaluations.
	Wants *int32
	Why   string
	// Memory is how long its rate limits look back.
	Memory time.Duration
	// HasZero is Input.ScaledToZero.
	HasZero bool
	// Gone is true if it has been deleted or has another target, and only its zero is left to end.
	Gone bool
}

// Overruling tells the sources that lose who won, and what to do. It is empty if the last write stands.
func (in Input) Overruling() string {
	switch {
	case in.Lead != nil:
		return in.Lead.Why + "; scale " + cmp.Or(in.Lead.Name, "it by that annotation") + " instead"
	case in.Owned():
		return fmt.Sprintf("FederatedHPA %s decides this workload's count; point the rules at its bounds instead", in.Owner.Name)
	}
	return ""
}

// Owned is false for a workload at zero, which switches its autoscaler off, unless that zero is the autoscaler's own.
func (in Input) Owned() bool {
	return in.Owner != nil && !in.Owner.Gone && (in.Base() > 0 || in.Owner.HasZero)
}

func (in Input) own(d *Decision) {
	owner, live := in.Owner, in.Live[Count]
	count, woken := d.Write[Count]
	if !woken {
		count = live
	}
	if count <= 0 && !owner.HasZero {
		return
	}
	why := fmt.Sprintf("%d is outside its bounds of %d to %d", count, owner.Min, owner.Max)
	if owner.Gone {
		why = "it had stopped the workload, and is no longer there to wake it"
	}
	if owner.Wants != nil && in.Owned() {
		count, why = *owner.Wants, owner.Why
	} else if owner.Min <= count && count <= owner.Max {
		return
	}
	count = min(max(count, owner.Min), owner.Max)
	if count == live {
		return
	}
	d.setCount(count, &Author{Source: Autoscaler, Name: owner.Name, At: in.Now, Why: why, ToZero: count == 0})
	d.Record.Steps = slices.DeleteFunc(append(slices.Clone(in.Record.Steps), Step{At: in.Now, Change: count - live}), func(step Step) bool {
		return !step.Within(owner.Memory, in.Now)
	})
}

func (in Input) syncBack(d *Decision) {
	sum := Sum(in.Members)
	if live, known := in.Live[Count]; !known || live == sum {
		return
	}
	d.setCount(sum, &Author{Source: SyncBack, At: in.Now, Why: describeCounts(in.Members)})
	d.Record.Members = in.Members
}

// describeCounts names no member of many, since the record has them all anyway.
func describeCounts(members map[string]int32) string {
	const mostNamed = 100
	if len(members) > mostNamed {
		return fmt.Sprintf("the own counts of %d members add up to %d", len(members), Sum(members))
	}
	var parts []string
	for _, cluster := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, fmt.Sprintf("%s=%d", cluster, members[cluster]))
	}
	return "the members' own counts are " + strings.Join(parts, ", ")
}

// Sum adds up the members' counts, as far as a count can go.
func Sum(members map[string]int32) int32 {
	var sum int64
	for _, count := range members {
		sum += int64(max(0, count))
	}
	return int32(min(sum, math.MaxInt32))
}

func (d *Decision) setCount(count int32, by *Author) {
	d.Write = Values{Count: count}
	d.Record.Base, d.Record.Written, d.Record.By = &count, &count, by
}
