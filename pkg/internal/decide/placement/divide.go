package placement

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// share is a selected cluster and what it gets.
type share struct {
	*candidate
	// weight is its static one, and least and most are the policy's limits.
	weight, least, most int64
	count               int64
}

func (in *Input) assign(selected []*candidate, term policyv1alpha1.ClusterAffinityTerm) ([]workv1alpha2.TargetCluster, *Failure) {
	targets := make([]workv1alpha2.TargetCluster, 0, len(selected))
	if !in.divided() {
		for _, c := range selected {
			targets = append(targets, workv1alpha2.TargetCluster{Name: c.Name, Replicas: ptr.Deref(in.Replicas, 0)})
		}
		return targets, nil
	}
	total, unchanged := int64(*in.Replicas), in.unchanged(term)
	if total == 0 && unchanged {
		// Scaling to zero keeps the copies where they are, and makes no new ones.
		for _, target := range in.remaining() {
			targets = append(targets, workv1alpha2.TargetCluster{Name: target.Name})
		}
		if len(targets) > 0 {
			return targets, nil
		}
	}

	shares, divide := in.shares(selected), in.byWeight
	if byRoom(&in.Placement) {
		divide = in.byCapacity
	}
	if left := divide(total, shares); left > 0 {
		return nil, &Failure{workv1alpha2.ReasonUnschedulable, fmt.Sprintf(
			"the clusters have room for %d of %d replicas, within their free capacity and the policy's maximums; add capacity or clusters, or ask for less", total-left, total)}
	}
	for _, s := range shares {
		if s.count > 0 || total == 0 {
			targets = append(targets, workv1alpha2.TargetCluster{Name: s.Name, Replicas: int32(s.count)})
		}
	}
	if in.Retained != nil {
		targets = in.keepRetained(targets, shares, unchanged)
	}
	return targets, nil
}

// shares gives each cluster the limits and the weight of its heaviest entry. Under static weights, those that no entry
// matches are left out, unless that is all of them.
func (in *Input) shares(selected []*candidate) []*share {
	scheduling := in.Placement.ReplicaScheduling
	entries := ptr.Deref(scheduling.WeightPreference, policyv1alpha1.ClusterPreferences{}).StaticWeightList
	all, byName := make([]share, len(selected)), map[string]*share{}
	shares := make([]*share, len(selected))
	for i, c := range selected {
		all[i] = share{candidate: c, least: int64(ptr.Deref(scheduling.MinReplicasPerCluster, 0)), most: int64(ptr.Deref(scheduling.MaxReplicasPerCluster, unlimited))}
		if shares[i] = &all[i]; len(entries) > 0 {
			byName[c.Name] = &all[i]
		}
	}
	var matched bool
	for i := range entries {
		entry, m, reached := &entries[i], newMatcher(&entries[i].TargetCluster).indexed(), shares
		if len(m.ClusterNames) > 0 {
			reached = nil // so that an entry per cluster does not cost the square of the fleet
			for _, name := range m.ClusterNames {
				if s := byName[name]; s != nil {
					reached = append(reached, s)
				}
			}
		}
		for _, s := range reached {
			if entry.Weight > s.weight && m.mismatch(s.Cluster) == "" {
				s.least = int64(ptr.Deref(cmp.Or(entry.MinReplicas, scheduling.MinReplicasPerCluster), 0))
				s.most = int64(ptr.Deref(cmp.Or(entry.MaxReplicas, scheduling.MaxReplicasPerCluster), unlimited))
				if s.weight, matched = entry.Weight, true; entry.MaxReplicas == nil {
					s.most = max(s.most, s.least)
				}
			}
		}
	}
	if matched && !byRoom(&in.Placement) {
		shares = slices.DeleteFunc(shares, func(s *share) bool { return s.weight == 0 })
	}
	for _, s := range shares {
		if s.weight = max(s.weight, 1); s.needed {
			s.least = max(s.least, 1)
		}
		s.least = min(s.least, s.most)
	}
	return shares
}

func (in *Input) capped(s *share) int64 {
	if most, capped := in.Caps[s.Name]; capped {
		return min(s.most, int64(most))
	}
	return s.most
}

// give apportions an amount on top of each share's count, and returns what is left.
func (in *Input) give(amount int64, shares []*share, describe func(*share) party) (left int64) {
	all, parties := make([]party, len(shares)), make([]*party, len(shares))
	for i, s := range shares {
		all[i] = describe(s)
		all[i].name, all[i].least, parties[i] = s.Name, min(all[i].least, all[i].most), &all[i]
	}
	left = apportion(amount, parties, in.UID)
	for i, s := range shares {
		s.count += all[i].given
	}
	return left
}

// byWeight ignores capacity, except that what a cap displaces goes only where there is room.
func (in *Input) byWeight(total int64, shares []*share) (left int64) {
	left = in.give(total, shares, func(s *share) party { return party{weight: s.weight, least: s.least, most: s.most} })
	if left > 0 || len(in.Caps) == 0 {
		return left
	}
	return in.give(total, shares, func(s *share) party {
		intended := s.count
		s.count = 0
		return party{weight: s.weight, least: s.least, most: min(in.capped(s), max(intended, s.room()))}
	})
}

// byCapacity starts from what the clusters hold, unless the decision is a fresh one. It fills the tiers in order, and
// empties them from the last.
func (in *Input) byCapacity(total int64, shares []*share) (left int64) {
	var wanted int64
	tiers := make([][]*share, 1)
	for _, s := range shares {
		if s.most = min(in.capped(s), s.room(), unlimited); !in.Fresh {
			s.count = min(s.held, s.most)
		}
		s.least = min(s.least, s.most)
		wanted += max(s.count, s.least)
		for len(tiers) <= s.tier {
			tiers = append(tiers, nil)
		}
		tiers[s.tier] = append(tiers[s.tier], s)
	}
	sum := func(tier []*share, of func(*share) int64) (sum int64) {
		for _, s := range tier {
			sum += of(s)
		}
		return sum
	}
	least := func(s *share) int64 { return s.least }
	if sum(shares, least) > total {
		return in.give(total, shares, func(s *share) party {
			held := s.count
			s.count = 0
			return party{weight: 1 + held, least: s.least, most: s.least}
		})
	}

	left = total - wanted
	if left < 0 {
		for _, tier := range slices.Backward(tiers) {
			has := sum(tier, func(s *share) int64 { return max(s.count, s.least) })
			keep := max(has+left, sum(tier, least))
			left += has - keep
			in.concentrate(keep, tier, false, func(s *share) party {
				held := max(s.count, s.least)
				s.count = 0
				return party{weight: held, least: s.least, most: held}
			})
		}
		return 0
	}
	for _, tier := range tiers {
		owed := sum(tier, func(s *share) int64 { return max(0, s.least-s.count) })
		left = in.concentrate(left+owed, tier, !in.Fresh, func(s *share) party {
			return party{weight: s.room() - s.count, least: max(0, s.least-s.count), most: s.most - s.count}
		})
	}
	return left
}

// concentrate is give, which under Aggregated uses only as few of the heaviest as can take the amount.
func (in *Input) concentrate(amount int64, shares []*share, incumbentsFirst bool, describe func(*share) party) (left int64) {
	if in.Placement.ReplicaScheduling.ReplicaDivisionPreference != policyv1alpha1.DivisionAggregated {
		return in.give(amount, shares, describe)
	}
	type ranked struct {
		*share
		party party
		first bool
	}
	order := make([]*ranked, len(shares))
	for i, s := range shares {
		order[i] = &ranked{s, describe(s), incumbentsFirst && s.held > 0}
	}
	slices.SortFunc(order, func(a, b *ranked) int {
		if a.first != b.first {
			return ahead(a.first)
		} else if a.party.weight != b.party.weight {
			return cmp.Compare(b.party.weight, a.party.weight)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	var used []*share
	parties, uncovered := map[*share]party{}, amount
	for _, r := range order {
		if uncovered > 0 || r.party.least > 0 {
			used, parties[r.share], uncovered = append(used, r.share), r.party, uncovered-r.party.most
		}
	}
	return in.give(amount, used, func(s *share) party { return parties[s] })
}

// shortOfMinimums says so if the total cannot give every cluster its minimum.
func (in *Input) shortOfMinimums(term policyv1alpha1.ClusterAffinityTerm) string {
	if !in.divided() || *in.Replicas == 0 {
		return ""
	}
	scheduling := in.Placement.ReplicaScheduling
	if scheduling.MinReplicasPerCluster == nil && !slices.ContainsFunc(ptr.Deref(scheduling.WeightPreference, policyv1alpha1.ClusterPreferences{}).StaticWeightList,
		func(entry policyv1alpha1.StaticClusterWeight) bool { return entry.MinReplicas != nil }) {
		return ""
	}
	candidates, _ := in.filter(term)
	selected, _ := in.spread(candidates, true)
	var minimums int64
	for _, s := range in.shares(selected) {
		minimums += s.least
	}
	if minimums <= int64(*in.Replicas) {
		return ""
	}
	return fmt.Sprintf("the clusters' minimums add up to %d, which is more than %d, so some have less than theirs", minimums, *in.Replicas)
}
