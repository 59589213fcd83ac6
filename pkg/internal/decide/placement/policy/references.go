package policy

import (
	"cmp"
	"fmt"
	"slices"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// References is what the hub has of the objects that a policy names.
type References struct {
	// Overrides are those of spec.dependentOverrides that exist.
	Overrides []string
	// Priority is the value of the PriorityClass in spec.schedulePriority, if that exists.
	Priority *int32
	// Strategy is the one that StrategyOf names, if that exists.
	Strategy *rolloutv1alpha1.StrategySpec
}

// Missing says what a policy names and the hub lacks, or nothing.
func Missing(p *Policy, found References) string {
	return cmp.Or(MissingInSpec(p, found), MissingStrategy(p, found))
}

// MissingInSpec says what a policy must wait for before it takes effect, or nothing.
func MissingInSpec(p *Policy, found References) string {
	kind := "OverridePolicy"
	if p.Namespace == "" {
		kind = "ClusterOverridePolicy"
	}
	for _, name := range p.Spec.DependentOverrides {
		if !slices.Contains(found.Overrides, name) {
			return fmt.Sprintf("spec.dependentOverrides: there is no %s %s; create it, or correct the name", kind, name)
		}
	}
	if p.Spec.SchedulePriority != nil && found.Priority == nil {
		return fmt.Sprintf("spec.schedulePriority: the hub has no PriorityClass %s; create it, or correct the name", p.Spec.SchedulePriority.PriorityClassName)
	}
	return ""
}
