package autoscale

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// The reasons of a ScalingLimited condition that is True.
const (
	tooFew    = "TooFewReplicas"
	tooMany   = "TooManyReplicas"
	upLimit   = "ScaleUpLimit"
	downLimit = "ScaleDownLimit"
)

// Input is a proposal and what went before it.
type Input struct {
	Settings Settings
	Spec     Spec
	// Count is the hub's, and Proposed what the metrics call for.
	Count, Proposed int32
	History         History
	Steps           []replicas.Step
	Now             time.Time
}

// Recommendation is the count to scale to.
type Recommendation struct {
	Count int32
	// History includes the proposal. It must be stored before the count is.
	History History
	// Stabilized is the proposal after the windows. If they changed it, HeldUntil is when the earlier proposal that is
	// to blame leaves its window.
	Stabilized int32
	HeldUntil  time.Time
	// Limit is the reason why Count is not Stabilized.
	Limit string
}

// Correction returns the nearer bound for a count that is outside the bounds, and otherwise nil.
func Correction(spec Spec, count int32) *Recommendation {
	switch least, greatest := Bounds(spec); {
	case count < least:
		return &Recommendation{Count: least, Stabilized: count, Limit: tooFew}
	case count > greatest:
		return &Recommendation{Count: greatest, Stabilized: count, Limit: tooMany}
	}
	return nil
}

// Recommend stabilises a proposal, limits its rate, and keeps it within the bounds, where the count must be already.
func Recommend(in Input) Recommendation {
	up, down := in.Settings.directions(in.Spec)
	r := Recommendation{History: in.History.with(in.Proposed, up.window, down.window, in.Now)}
	lowest, lowUntil := r.History.extreme(up.window, in.Now, func(a, b int32) bool { return a < b })
	highest, highUntil := r.History.extreme(down.window, in.Now, func(a, b int32) bool { return a > b })

	floor, ceiling := int64(0), max(2*int64(in.Count), 4)
	r.Stabilized = highest
	if in.Spec.Behavior != nil {
		floor, ceiling = min(in.reach(down, -1), int64(in.Count)), max(in.reach(up, +1), int64(in.Count))
		r.Stabilized = min(max(in.Count, lowest), highest)
	}
	if in.Count == 0 && in.Proposed > 0 && up.selects != autoscalingv2.DisabledPolicySelect {
		// Work must not wait for a window to pass, and no percentage of zero would ever allow a replica.
		r.Stabilized, ceiling = max(r.Stabilized, 1), max(ceiling, 1)
	}
	if r.Stabilized > in.Proposed {
		r.HeldUntil = highUntil
	} else if r.Stabilized < in.Proposed {
		r.HeldUntil = lowUntil
	}

	least, greatest := Bounds(in.Spec)
	switch want := int64(r.Stabilized); {
	case want > ceiling && ceiling < int64(greatest):
		r.Count, r.Limit = int32(ceiling), upLimit
	case want > int64(greatest):
		r.Count, r.Limit = greatest, tooMany
	case want < floor && floor > int64(least):
		r.Count, r.Limit = int32(floor), downLimit
	case want < int64(least):
		r.Count, r.Limit = least, tooFew
	default:
		r.Count = r.Stabilized
	}
	return r
}

// reach is how far a direction's policies let the count go. sign is +1 for up and -1 for down.
func (in Input) reach(d direction, sign int64) int64 {
	if d.selects == autoscalingv2.DisabledPolicySelect {
		return int64(in.Count)
	}
	var limits []int64 // times sign, so that more is always further
	for _, policy := range d.policies {
		base := int64(in.Count)
		for _, step := range in.Steps {
			if step.Within(seconds(policy.PeriodSeconds), in.Now) {
				base -= int64(step.Change)
			}
		}
		change := int64(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			change = (min(max(base, 0), math.MaxInt32)*change + 99) / 100
		}
		limits = append(limits, sign*base+change)
	}
	if d.selects == autoscalingv2.MinChangePolicySelect {
		return sign * slices.Min(limits)
	}
	return sign * slices.Max(limits)
}
