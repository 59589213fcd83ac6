package windows

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

func anyLimit(t *rapid.T, plan string) replicas.Limit {
	limit := replicas.Limit{Plan: plan, Window: rapid.SampledFrom([]string{"", "day", "night"}).Draw(t, "window")}
	switch {
	case limit.Window == "":
		return replicas.Limit{}
	case rapid.IntRange(0, 3).Draw(t, "sleeps") == 0:
		limit.Sleep = true
		return limit
	}
	limit.Min = rapid.Int32Range(0, 5).Draw(t, "floor")
	if rapid.Bool().Draw(t, "has a ceiling") {
		limit.Max = rapid.Int32Range(max(limit.Min, 1), 8).Draw(t, "ceiling")
	}
	limit.RaisesOnly = rapid.IntRange(0, 3).Draw(t, "early") == 0
	return limit
}

func TestNoStepOfAnyPlanLowersACountUnderAFreeze(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inForce := []replicas.Limit{anyLimit(t, "a"), anyLimit(t, "b"), anyLimit(t, "c")}
		for range 20 {
			before := Combine(inForce)
			i := rapid.IntRange(0, 2).Draw(t, "plan")
			wanted := anyLimit(t, "abc"[i:i+1])
			inForce[i] = UnderFreeze(inForce[i], wanted, &replicas.Freeze{})
			for base := range int32(10) {
				if from, to := before.Clamp(base), Combine(inForce).Clamp(base); to < from {
					t.Fatalf("with a base of %d the count falls from %d to %d, under %+v", base, from, to, inForce)
				}
			}
			if again := UnderFreeze(inForce[i], wanted, &replicas.Freeze{}); again != inForce[i] {
				t.Fatalf("a second pass makes %+v of %+v", again, inForce[i])
			}
			if inForce[i].Min < wanted.Min {
				t.Fatalf("the floor of %+v does not come: %+v", wanted, inForce[i])
			}
		}
	})
}
