package status

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
)

// Shortages say which of a template's copies call for a read of their pods. A cluster in neither field has no such copy.
type Shortages struct {
	Short map[string]cause.Short
	// Silent are the clusters that cannot be heard.
	Silent sets.Set[string]
}

// addCauses gives the copies that are short of pods their cause, which is the stored one until the pods are being watched.
func addCauses(s Snapshot, entries []entry) *Shortages {
	shortages := &Shortages{Short: map[string]cause.Short{}, Silent: sets.New[string]()}
	stored := cause.ByCluster(s.Binding.Status)
	for i := range entries {
		e := &entries[i]
		cluster := e.member.Name
		if e.member.Silent {
			shortages.Silent.Insert(cluster)
		}
		held := s.Reports[cluster].Copy
		shortage, isShort := aggregate.ShortageOf(s.Plan.Rules.Kind, e.member)
		if !isShort || held == nil || held.Terminating {
			continue
		}
		short := cause.Short{Shortage: shortage, UID: held.UID}
		if was, isStored := stored[cluster]; isStored {
			short.Stored = &was
		}
		shortages.Short[cluster] = short
		e.item.Cause = short.Stored
		if inquiry, exists := s.Inquiries[cluster]; exists {
			e.item.Cause = inquiry.CauseOf(held.UID)
		}
	}
	return shortages
}
