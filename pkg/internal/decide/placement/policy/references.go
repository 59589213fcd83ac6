package policy

import (
	"fmt"
	"slices"
)

// References is what the hub has of the objects that a policy names.
type References struct {
	// Overrides are those of spec.dependentOverrides that exist.
	Overrides []string
	// Priority is the value of the PriorityClass in spec.schedulePriority, if that exists.
	Priority *int32
}

// Missing says what a policy must wait for before it takes effect, or nothing.
func Missing(p *Policy, found References) string {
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
