package windows

import (
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// UnderFreeze returns how far a plan's bounds may go from those in force towards those that are wanted. Bounds that a freeze
// has kept from being the wanted ones, or that it lets come in, replace no other plan's.
func UnderFreeze(inForce, wanted replicas.Limit, freeze *replicas.Freeze) replicas.Limit {
	switch {
	case freeze == nil:
		return wanted
	case freeze.All || inForce == wanted:
		return inForce
	}
	kept := raise(inForce, wanted)
	if !differ(kept, wanted) && wanted.Window != "" {
		kept = wanted
	}
	kept.RaisesOnly = kept.Window != "" && !kept.Sleep
	return kept
}

func differ(a, b replicas.Limit) bool { return a.Min != b.Min || a.Max != b.Max || a.Sleep != b.Sleep }

func frozenWait(freeze *replicas.Freeze) model.Wait {
	wait := model.Waitf(replicas.WaitFreeze, "%s keeps its bounds until %s", freeze.Source, replicas.Stamp(freeze.Until))
	wait.Until = freeze.Until
	return wait
}
