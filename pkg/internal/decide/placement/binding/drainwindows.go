package binding

import (
	"math"
	"slices"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

const noRoomByWindows = "a perCluster window keeps its replicas from running in the cluster that they would go to"

// isCutByWindows is true if perCluster windows would keep the receivers from replacing what runs now, so that the move could not finish.
func (dr *drainer) isCutByWindows(decision placement.Decision) bool {
	limits := dr.w.limits
	isCut := func(target workv1alpha2.TargetCluster) bool {
		return limits.In(target.Name).Clamp(target.Replicas) < target.Replicas
	}
	if limits.Pinned() || !slices.ContainsFunc(dr.receivers(decision), isCut) {
		return false
	}
	var runs, asked, wouldRun int64
	for cluster, count := range dr.running() {
		runs += int64(limits.In(cluster).Clamp(count))
	}
	for _, target := range decision.Clusters {
		asked += int64(target.Replicas)
		wouldRun += int64(limits.In(target.Name).Clamp(target.Replicas))
	}
	return wouldRun < min(runs, asked)
}

// capsByWindows is capsByRoom, with no growth beyond a cluster's window.
func (dr *drainer) capsByWindows() map[string]int32 {
	caps, running := dr.capsByRoom(), dr.running()
	for cluster, room := range caps {
		most := max(running[cluster], dr.w.limits.In(cluster).Clamp(math.MaxInt32))
		if !placement.Divided(&dr.in.Placement) && most < dr.d.Spec.Replicas {
			most = 0 // a part of the count is of no use
		}
		caps[cluster] = min(room, most)
	}
	return caps
}
