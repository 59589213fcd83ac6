package replicas

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

// Freeze is a ScalingFreeze or a ClusterScalingFreeze. Its methods take nil for no freeze.
type Freeze struct {
	// Source is its kind and name.
	Source string
	// All is true if it stops increases too.
	All    bool
	Until  time.Time
	Reason string
}

// FreezeOf takes an object of either kind, and its spec.
func FreezeOf(object metav1.Object, spec scalingv1alpha1.FreezeSpec) Freeze {
	kind := scalingv1alpha1.ScalingFreezeKind
	if object.GetNamespace() == "" {
		kind = scalingv1alpha1.ClusterScalingFreezeKind
	}
	return Freeze{Source: kind + " " + object.GetName(), All: spec.Stops == scalingv1alpha1.AllChanges, Until: spec.Until.UTC(), Reason: spec.Reason}
}

// FreezeAt returns the freeze that counts at a time, or nil. That is the strictest, and then the one that lasts longest.
func FreezeAt(freezes []Freeze, now time.Time) *Freeze {
	inEffect := slices.DeleteFunc(slices.Clone(freezes), func(f Freeze) bool { return !now.Before(f.Until) })
	if slices.ContainsFunc(inEffect, func(f Freeze) bool { return f.All }) {
		inEffect = slices.DeleteFunc(inEffect, func(f Freeze) bool { return !f.All })
	}
	if len(inEffect) == 0 {
		return nil
	}
	return new(slices.MaxFunc(inEffect, func(a, b Freeze) int { return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(b.Source, a.Source)) }))
}

// Allows says whether something automatic may take a count from one value to another.
func (f *Freeze) Allows(from, to int32) bool {
	return f == nil || to == from || to > from && !f.All
}

// StopsIncreases is true for a freeze of all changes.
func (f *Freeze) StopsIncreases() bool { return f != nil && f.All }

// End is zero for no freeze.
func (f *Freeze) End() time.Time {
	if f == nil {
		return time.Time{}
	}
	return f.Until
}

// Bound returns the limit for an autoscaler whose workload has a count, under a window and the freeze.
func (f *Freeze) Bound(window Limit, count int32) Limit {
	if f == nil || window.Sleep || count == 0 {
		return window
	}
	window.Min = window.Clamp(count)
	if f.All {
		window.Max = window.Min
	}
	return window
}

// Frozen is what a freeze has done to a target.
type Frozen struct {
	// Source is the Freeze's.
	Source string `json:"source"`
	// Base stands in for the Record's until the freeze ends.
	Base int32 `json:"base"`
}
