package placement

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Explain says of every cluster that is not in Current why not, sorted by name.
func Explain(in Input) []Rejection {
	term := in.terms()[0]
	candidates, rejected := in.filter(&term.ClusterAffinity)
	divided := in.Replicas != nil && Divided(&in.Placement)
	reasonFor := func(cluster *clusterv1alpha1.Cluster) string {
		if !divided {
			return "fits, and is not placed yet"
		}
		parties := staticWeights(candidates, in.Placement.ReplicaScheduling.WeightPreference)
		apportion(*in.Replicas, parties, in.UID)
		switch i := slices.IndexFunc(parties, func(p party) bool { return p.name == cluster.Name }); {
		case i < 0:
			return "has no weight in staticWeightList"
		case parties[i].given == 0:
			return fmt.Sprintf("fits, but its share of %d rounds to zero", *in.Replicas)
		}
		return "fits, and gets a share when the count is next divided"
	}
	for _, cluster := range candidates {
		rejected = append(rejected, Rejection{cluster.Name, reasonFor(cluster)})
	}
	rejected = slices.DeleteFunc(rejected, func(r Rejection) bool { return in.isIncumbent(r.Cluster) })
	slices.SortFunc(rejected, func(a, b Rejection) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return rejected
}
