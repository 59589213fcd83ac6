package placement

import (
	"cmp"
	"hash/fnv"
	"math/big"
	"math/bits"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// party is a cluster that takes part in an apportionment. Its weight is above zero.
type party struct {
	name   string
	weight int64
	given  int32
}

func (in Input) assign(candidates []*clusterv1alpha1.Cluster, term policyv1alpha1.NamedAffinity) []workv1alpha2.TargetCluster {
	var targets []workv1alpha2.TargetCluster
	if in.Replicas == nil || !Divided(&in.Placement) {
		for _, cluster := range candidates {
			targets = append(targets, workv1alpha2.TargetCluster{Name: cluster.Name, Replicas: ptr.Deref(in.Replicas, 0)})
		}
		return targets
	}

	parties := staticWeights(candidates, in.Placement.ReplicaScheduling.WeightPreference)
	total := *in.Replicas
	if total == 0 && in.unchanged(term) {
		// Scaling to zero keeps the copies where they are, and makes no new ones.
		if remaining := in.remaining(); len(remaining) > 0 {
			for _, target := range remaining {
				targets = append(targets, workv1alpha2.TargetCluster{Name: target.Name})
			}
			return targets
		}
	}
	apportion(total, parties, in.UID)
	for _, p := range parties {
		if p.given > 0 || total == 0 {
			targets = append(targets, workv1alpha2.TargetCluster{Name: p.name, Replicas: p.given})
		}
	}
	// A total that only follows the members must not take away the replicas that it counted.
	if kept := in.asKept(); in.unchanged(term) && slices.ContainsFunc(kept, func(k workv1alpha2.TargetCluster) bool { return indexOfTarget(targets, k.Name) < 0 }) {
		return kept
	}
	return targets
}

// asKept returns the current clusters with their own counts, if those are what the total is the sum of.
func (in Input) asKept() []workv1alpha2.TargetCluster {
	kept, left := in.remaining(), int64(*in.Replicas)
	for i := range kept {
		count, known := in.Kept[kept[i].Name]
		if !known || count < 0 {
			return nil
		}
		kept[i].Replicas, left = count, left-int64(count)
	}
	if left != 0 {
		return nil
	}
	return kept
}

func staticWeights(candidates []*clusterv1alpha1.Cluster, preference *policyv1alpha1.ClusterPreferences) []party {
	var weighted, equal []party
	for _, cluster := range candidates {
		var weight int64
		for _, rule := range ptr.Deref(preference, policyv1alpha1.ClusterPreferences{}).StaticWeightList {
			if mismatch(&rule.TargetCluster, cluster) == "" {
				weight = max(weight, rule.Weight)
			}
		}
		if weight > 0 {
			weighted = append(weighted, party{name: cluster.Name, weight: weight})
		}
		equal = append(equal, party{name: cluster.Name, weight: 1})
	}
	if len(weighted) == 0 {
		return equal
	}
	return weighted
}

// Completions divides a Job's completions in proportion to the clusters' shares of its parallelism.
func Completions(completions int32, targets []workv1alpha2.TargetCluster, uid types.UID) map[string]int32 {
	var parties []party
	for _, target := range targets {
		// All shares are zero in a paused Job, whose completions must still add up.
		parties = append(parties, party{name: target.Name, weight: max(1, int64(target.Replicas))})
	}
	apportion(completions, parties, uid)
	shares := make(map[string]int32, len(parties))
	for _, p := range parties {
		shares[p.name] = p.given
	}
	return shares
}

// apportion gives out total by Webster's method: each replica goes to the largest weight / (2 × given + 1). So a
// larger total never lowers a share. Ties go to the party with fewer, then by name in an order that uid picks.
func apportion(total int32, parties []party, uid types.UID) {
	if len(parties) == 0 {
		return
	}
	hash := fnv.New32a()
	hash.Write([]byte(uid))
	nameOrder := 1 - 2*int(hash.Sum32()%2)
	next := func(a, b party) int {
		return cmp.Or(compareQuotients(b, a), cmp.Compare(a.given, b.given), nameOrder*cmp.Compare(a.name, b.name))
	}
	for left := total - headStart(total, parties); left > 0; left-- {
		winner := slices.MinFunc(parties, next)
		parties[slices.Index(parties, winner)].given++
	}
}

// headStart gives each party what it is sure to win, so that the time taken does not grow with the total. Webster's
// share of n is never below the rounded-down proportional share of n less the number of parties.
func headStart(total int32, parties []party) (given int32) {
	sure := big.NewInt(max(0, int64(total)-int64(len(parties))))
	var sum, share big.Int
	for _, p := range parties {
		sum.Add(&sum, big.NewInt(p.weight))
	}
	for i, p := range parties {
		parties[i].given = int32(share.Quo(share.Mul(sure, big.NewInt(p.weight)), &sum).Int64())
		given += parties[i].given
	}
	return given
}

// compareQuotients compares by cross-multiplying in 128 bits, which is exact for any weights.
func compareQuotients(a, b party) int {
	aHigh, aLow := bits.Mul64(uint64(a.weight), 2*uint64(b.given)+1)
	bHigh, bLow := bits.Mul64(uint64(b.weight), 2*uint64(a.given)+1)
	return cmp.Or(cmp.Compare(aHigh, bHigh), cmp.Compare(aLow, bLow))
}
