package placement

import (
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// FromEarlier returns an input that starts from shares which the template had under the same placement, in one of its terms.
// Those stand if the count is still theirs. Clusters that are no candidates now are left out. The result is false if all are.
func FromEarlier(in Input, shares map[string]int32, affinityName string) (Input, bool) {
	in.prepare()
	in.AffinityName = affinityName
	candidates, _ := in.filter(in.terms()[0])
	var earlier []workv1alpha2.TargetCluster
	for _, c := range candidates {
		if share, had := shares[c.Name]; had {
			earlier = append(earlier, workv1alpha2.TargetCluster{Name: c.Name, Replicas: share})
		}
	}
	if free, present, assumed := in.Free, in.held, sharesOf(earlier); free != nil {
		// What a cluster holds and what it has free must add up as they really do.
		in.Free = func(cluster *clusterv1alpha1.Cluster) int32 {
			room := int64(free(cluster)) + int64(present[cluster.Name])
			return int32(min(max(0, room-int64(assumed[cluster.Name])), unlimited))
		}
	}
	in.Current = earlier
	return in, len(earlier) > 0
}
