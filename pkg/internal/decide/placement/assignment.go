package placement

import (
	"maps"
	"slices"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Assignment is the stored record of a workload's last shares. It tells what another scheduler's next edit moves.
type Assignment struct {
	Shares map[string]int32 `json:"shares,omitempty"`
	// Count is the workload's count when its shares last added up to it.
	Count int32 `json:"count,omitempty"`
}

// Next is the record after the shares or the count have changed.
func (a Assignment) Next(targets []workv1alpha2.TargetCluster, count int32) Assignment {
	a.Shares = sharesOf(targets)
	if Total(targets) == int64(count) {
		a.Count = count
	}
	return a
}

// Losses returns what new shares leave behind. A move may take two edits, in either order, so a share that falls is taken
// for one unless a lower count explains it.
func (a Assignment) Losses(targets []workv1alpha2.TargetCluster, count int32, divided bool) []Loss {
	shares := sharesOf(targets)
	follows := a.onlyFollows(shares, count)
	var losses []Loss
	for _, cluster := range slices.Sorted(maps.Keys(a.Shares)) {
		share, stays := shares[cluster]
		moved := !follows
		if !divided {
			// Each cluster is to run the whole count, unless the scheduler divides it all the same.
			moved = moved && share < count
		}
		if had := a.Shares[cluster]; !stays || moved && share < had {
			losses = append(losses, Loss{cluster, share, had})
		}
	}
	return losses
}

// onlyFollows says whether new shares do nothing but come down toward a count that has fallen.
func (a Assignment) onlyFollows(shares map[string]int32, count int32) bool {
	var before, after int64
	for _, share := range a.Shares {
		before += int64(share)
	}
	for cluster, share := range shares {
		if share > a.Shares[cluster] {
			return false
		}
		after += int64(share)
	}
	return before <= int64(a.Count) && after >= int64(count)
}
