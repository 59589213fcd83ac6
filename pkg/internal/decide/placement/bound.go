package placement

import (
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
	counts := sharesOf(d.Clusters)
	var full []workv1alpha2.TargetCluster
	for _, target := range d.Clusters {
		full = append(full, workv1alpha2.TargetCluster{Name: target.Name, Replicas: max(target.Replicas, min(in.FullShares[target.Name], *in.Replicas))})
	}
	if !in.divided() {
		d.Clusters = full
		return d
	}
	if owed := min(int64(*in.Replicas), Total(full)) - Total(d.Clusters); owed > 0 {
		in.addToward(counts, full, owed)
		d.Clusters = in.targetsOf(counts)
	}
	return d
}
