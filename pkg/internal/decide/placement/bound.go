package placement

import (
	"cmp"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// DivideBound shares an autoscaler's bound among the current clusters, and gives each one first if there are enough.
//
// Static weights are used as they are. The current shares would bring in the rounding of the current total, which the
// autoscalers keep changing; they stand in only where a cluster has no such weight.
func DivideBound(in Input, bound int32) map[string]int32 {
	in.prepare()
	var current []*candidate
	for _, cluster := range in.Clusters {
		if _, incumbent := in.held[cluster.Name]; incumbent {
			current = append(current, &candidate{Cluster: cluster, needed: true})
		}
	}
	var shares []*share
	if Static(&in.Placement) {
		shares = in.shares(current)
	}
	if len(shares) < len(in.Current) {
		return Apportion(bound, in.Current, in.UID)
	}
	in.give(int64(bound), shares, func(s *share) party { return party{weight: s.weight, least: s.least, most: s.most} })
	parts := make(map[string]int32, len(shares))
	for _, s := range shares {
		parts[s.Name] = int32(s.count)
	}
	return parts
}

// FullShares returns the shares that the current clusters would have of a count that a window has lowered. earlier are
// shares that they had before, and stand if they are still those of that count.
func FullShares(in Input, full int32, earlier ...map[string]int32) map[string]int32 {
	in.prepare()
	in.Replicas = &full
	shares := sharesOf(in.Current)
	if !in.divided() {
		for cluster := range shares {
			shares[cluster] = full
		}
		return shares
	}
	for _, known := range earlier {
		var total int64
		for cluster := range shares {
			shares[cluster] = known[cluster]
			total += int64(known[cluster])
		}
		if total == int64(full) {
			return shares
		}
	}
	if in.keepsPlaces() {
		if counts, lacking := in.firstPlaces(in.alignPlaces(in.Volumes.Places, in.Current), int64(full)); lacking == 0 {
			return counts
		}
	}
	return DivideBound(in, full)
}

// refill gives the clusters of a placement that failed back what a window took from them. Their pods may have to wait for
// room, as in one cluster, but a workload that stayed at zero would not even ask for it.
func (in *Input) refill(d Decision) Decision {
	if d.Failure == nil || in.Replicas == nil || len(in.FullShares) == 0 {
		return d
	}
	d.Clusters = in.refilled(d.Clusters, *in.Replicas)
	return d
}

// refilled raises some shares toward their FullShares, as far as a count allows.
func (in *Input) refilled(targets []workv1alpha2.TargetCluster, count int32) []workv1alpha2.TargetCluster {
	var full []workv1alpha2.TargetCluster
	for _, target := range targets {
		full = append(full, workv1alpha2.TargetCluster{Name: target.Name, Replicas: max(target.Replicas, min(in.FullShares[target.Name], count))})
	}
	if !in.wasDivided() {
		return full
	}
	owed := min(int64(count), Total(full)) - Total(targets)
	if owed <= 0 {
		return targets
	}
	counts := sharesOf(targets)
	in.addToward(counts, full, owed)
	return in.targetsOf(counts)
}

// wasDivided is about the placement that led to the current shares, which one that has failed since did not change.
func (in *Input) wasDivided() bool { return Divided(cmp.Or(in.Applied, &in.Placement)) }

// SharesToRestore returns what the current clusters get back when no window lowers the count from its base. Those are
// the FullShares, unless the base has fallen since the last placement that succeeded.
func SharesToRestore(in Input, base int32) map[string]int32 {
	var total int64
	for _, share := range in.FullShares {
		total += int64(share)
	}
	if total <= int64(base) {
		return in.FullShares
	}
	in.prepare()
	return sharesOf(in.refilled(in.Current, base))
}
