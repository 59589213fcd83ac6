package placement

import (
	"cmp"
	"maps"
	"slices"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Retained describes a workload whose members keep their own counts. Its maps are by cluster.
type Retained struct {
	// Synced are the counts that sync-back last added up.
	Synced map[string]int32
	// Running are the counts that the members report now. A member that does not report is missing.
	Running map[string]int32
	// Last are the counts that the members reported when they last did.
	Last map[string]int32
	// Minimum is the least that each member's autoscaler keeps. Where it is missing, that is one.
	Minimum map[string]int32
}

// expendable says whether an edit of the count may remove a member's copy.
func (r *Retained) expendable(cluster string) bool {
	running, known := r.Running[cluster]
	return known && running <= cmp.Or(r.Minimum[cluster], 1)
}

// estimate is the best that is known of a member's count.
func (r *Retained) estimate(target workv1alpha2.TargetCluster) int32 {
	if running, known := r.Running[target.Name]; known {
		return running
	}
	if last, known := r.Last[target.Name]; known {
		return last
	}
	if synced, known := r.Synced[target.Name]; known {
		return max(0, synced)
	}
	return target.Replicas
}

// keepRetained amends a division so that a low count removes no copy that its member has grown. Such a copy gets a share
// of zero, and sync-back then puts the count right. eligible are the clusters that could have had a share.
func (in *Input) keepRetained(targets []workv1alpha2.TargetCluster, eligible []*share, unchanged bool) []workv1alpha2.TargetCluster {
	shares := sharesOf(targets)
	var dropped []workv1alpha2.TargetCluster
	var running int64
	for _, target := range in.remaining() {
		running += int64(in.Retained.estimate(target))
		if _, placed := shares[target.Name]; !placed {
			dropped = append(dropped, target)
		}
	}
	if len(dropped) == 0 {
		return targets
	}
	// A total that only follows the members must not take away the replicas that it counted.
	if synced := in.asSynced(); synced != nil && unchanged && len(in.Evicting) == 0 {
		return synced
	}
	for _, target := range dropped {
		forLackOfReplicas := int64(*in.Replicas) < running && slices.ContainsFunc(eligible, func(s *share) bool { return s.Name == target.Name })
		if (unchanged || forLackOfReplicas) && !in.Retained.expendable(target.Name) {
			targets = append(targets, workv1alpha2.TargetCluster{Name: target.Name})
		}
	}
	slices.SortFunc(targets, func(a, b workv1alpha2.TargetCluster) int { return cmp.Compare(a.Name, b.Name) })
	return targets
}

// asSynced returns the current clusters with their own counts, if those are what the total is the sum of.
func (in *Input) asSynced() []workv1alpha2.TargetCluster {
	synced := in.remaining()
	for i := range synced {
		count, known := in.Retained.Synced[synced[i].Name]
		if !known || count < 0 {
			return nil
		}
		synced[i].Replicas = count
	}
	if Total(synced) != int64(*in.Replicas) {
		return nil
	}
	return synced
}

// TakeOver returns the counts from which clusters must start, so that the fleet keeps the replicas of those that a
// decision drops. before are the clusters that the workload had, with those that it is leaving. The input must have Retained.
func TakeOver(in Input, before []workv1alpha2.TargetCluster, d Decision) map[string]int32 {
	in.prepare()
	shares, remaining := sharesOf(d.Clusters), sharesOf(in.remaining())
	counts := maps.Clone(shares) // a new copy starts from its share
	var lost int64
	var evicted bool
	for _, was := range before {
		_, placed := shares[was.Name]
		_, couldStay := remaining[was.Name]
		switch {
		case placed:
			counts[was.Name] = in.Retained.estimate(was)
		case !couldStay || d.Rearranged || !in.divided():
			lost += int64(in.Retained.estimate(was))
			evicted = evicted || slices.Contains(in.Evicting, was.Name)
		}
	}
	had, receivers := sharesOf(before), d.Clusters
	var newcomers []workv1alpha2.TargetCluster
	for _, target := range d.Clusters {
		if _, incumbent := had[target.Name]; !incumbent {
			newcomers = append(newcomers, target)
			lost -= int64(target.Replicas)
		}
	}
	// Duplicated copies do not share one load, unless one replaces another or fails. Those that all run nothing replace the
	// others too: no autoscaler raises them from zero, so a move would wait for them forever.
	anyRuns := slices.ContainsFunc(d.Clusters, func(target workv1alpha2.TargetCluster) bool { return counts[target.Name] > 0 })
	if !in.divided() && (len(newcomers) > 0 || !evicted && anyRuns) {
		receivers = newcomers
	}
	if lost <= 0 || len(receivers) == 0 {
		return nil
	}

	// The receivers aim for the policy's proportions of all that they are to run.
	whole := lost
	for _, target := range receivers {
		whole += int64(counts[target.Name])
	}
	parts := Apportion(int32(min(whole, unlimited)), receivers, in.UID)
	var aims []workv1alpha2.TargetCluster
	for _, target := range receivers {
		aims = append(aims, workv1alpha2.TargetCluster{Name: target.Name, Replicas: parts[target.Name]})
	}
	starts := maps.Clone(counts)
	in.addToward(starts, aims, min(lost, unlimited))
	maps.DeleteFunc(starts, func(cluster string, start int32) bool { return start <= counts[cluster] })
	return starts
}
