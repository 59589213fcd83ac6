package departure

import (
	"reflect"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
)

// Scheduling is how a binding came by its clusters in one pass.
type Scheduling int

const (
	// NotScheduled covers a placement that failed, and a binding that is frozen.
	NotScheduled Scheduling = iota
	// Scheduled means that a placement succeeded.
	Scheduled
	// ScheduledByOthers means that the user, or another scheduler, writes the clusters.
	ScheduledByOthers
)

// History is what is known of a cluster that may have a copy, and that its binding has just stopped wanting it in.
type History struct {
	// Placed is true if the stored binding had the cluster in its own right, and Required if a workload needed it there.
	Placed, Required bool
	Scheduling
}

// CauseOf says why the copy is no longer wanted.
func CauseOf(h History) Cause {
	switch {
	case h.Placed:
		// Only a placement that succeeded drops a cluster, though a move or a failover may end long after it.
		return PlacementDropped
	case h.Required:
		return LastUserLeft
	}
	// Somebody has taken the cluster out of the binding.
	switch h.Scheduling {
	case Scheduled:
		return PlacementDropped
	case ScheduledByOthers:
		return UserAsked
	}
	return NoCause
}

// Dependencies are what a workload's binding lists, and what its kind's rules name now.
type Dependencies struct {
	Listed, Named []podspec.Dependency
	// Unnamed is the last result of KeepUnnamed.
	Unnamed []podspec.Dependency
	// RulesChanged is true if Listed came from other scripts than Named.
	RulesChanged bool
}

// KeepUnnamed returns the dependencies that stay listed though the rules no longer name them. A script that is edited or
// removed says nothing about what a running workload needs.
func KeepUnnamed(d Dependencies) []podspec.Dependency {
	kept := d.Unnamed
	if d.RulesChanged {
		kept = d.Listed
	}
	return slices.DeleteFunc(slices.Clone(kept), func(old podspec.Dependency) bool {
		return slices.ContainsFunc(d.Named, func(named podspec.Dependency) bool { return reflect.DeepEqual(named, old) })
	})
}
