package placement

import (
	"maps"
	"slices"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// mostSteps bounds the size of the record. Later growth is added to the last step.
const mostSteps = 100

// Places are where replicas have run, in the order in which they were first wanted, as a StatefulSet's ordinals are in
// one cluster. Each step has what one growth added to each cluster. A count of N has the first N places.
type Places []map[string]int32

func (p Places) sum() map[string]int32 {
	sum := map[string]int32{}
	for _, step := range p {
		for cluster, count := range step {
			sum[cluster] += count
		}
	}
	return sum
}

// firstPlaces returns each cluster's part of the first places, without zeros, and how many of those are lacking.
func (in *Input) firstPlaces(places Places, count int64) (counts map[string]int32, lacking int64) {
	counts = map[string]int32{}
	minimums := in.minimums(places.sum())
	for _, step := range places {
		var parties []*party
		for _, cluster := range slices.Sorted(maps.Keys(step)) {
			size := int64(step[cluster])
			owed := max(0, minimums[cluster]-int64(counts[cluster]))
			parties = append(parties, &party{name: cluster, weight: size, least: min(owed, size), most: size})
		}
		count = apportion(count, parties, in.UID)
		for _, p := range parties {
			if p.given > 0 {
				counts[p.name] += int32(p.given)
			}
		}
	}
	return counts, count
}

// minimums are the least that the policy gives some clusters.
func (in *Input) minimums(of map[string]int32) map[string]int64 {
	var candidates []*candidate
	for _, cluster := range in.Clusters {
		if of[cluster.Name] > 0 {
			candidates = append(candidates, &candidate{Cluster: cluster, needed: len(in.Placement.SpreadConstraints) > 0})
		}
	}
	minimums := map[string]int64{}
	for _, s := range in.shares(candidates) {
		minimums[s.Name] = s.least
	}
	return minimums
}

// alignPlaces returns places that begin with some shares, and are only in their clusters. It changes as little as it can.
func (in *Input) alignPlaces(places Places, targets []workv1alpha2.TargetCluster) Places {
	shares := sharesOf(targets)
	places = places.filter(func(cluster string, count int32) int32 {
		if _, placed := shares[cluster]; !placed {
			return 0
		}
		return count
	})
	maps.DeleteFunc(shares, func(_ string, share int32) bool { return share <= 0 })
	first, _ := in.firstPlaces(places, Total(targets))
	if maps.Equal(first, shares) {
		return places
	}

	added, lowered := maps.Clone(shares), false
	for cluster, count := range places.sum() {
		added[cluster] -= count
		lowered = lowered || added[cluster] < 0
	}
	if !lowered {
		return places.grow(added)
	}

	// Replicas have moved.
	return places.beginningWith(shares)
}

// beginningWith returns places whose first step is some shares, without zeros. The places that those leave unused follow.
func (p Places) beginningWith(shares map[string]int32) Places {
	inUse := maps.Clone(shares)
	unused := p.filter(func(cluster string, count int32) int32 {
		taken := min(count, inUse[cluster])
		inUse[cluster] -= taken
		return count - taken
	})
	return append(Places{shares}, unused...)
}

// filter returns new places, with the counts that keep returns for each step in turn.
func (p Places) filter(keep func(cluster string, count int32) int32) (kept Places) {
	for _, step := range p {
		next := map[string]int32{}
		for cluster, count := range step {
			if count = keep(cluster, count); count > 0 {
				next[cluster] = count
			}
		}
		if len(next) > 0 {
			kept = append(kept, next)
		}
	}
	return kept
}

// grow adds a step, and may modify p.
func (p Places) grow(step map[string]int32) Places {
	maps.DeleteFunc(step, func(_ string, count int32) bool { return count == 0 })
	last := len(p) - 1
	sameCluster := last >= 0 && len(Places{p[last], step}.sum()) == 1
	if len(p) < mostSteps && !sameCluster {
		return append(p, step)
	}
	p[last] = Places{p[last], step}.sum()
	return p
}
