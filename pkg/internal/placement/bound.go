package placement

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
