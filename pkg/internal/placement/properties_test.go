package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/build"
	"github.com/tideway-io/tideway/pkg/internal/build/property"
)

func drawInput(t *rapid.T) (Input, []int64) {
	weights := rapid.SliceOfN(rapid.Int64Range(1, 50), 1, 8).Draw(t, "weights")
	in := Input{
		UID: types.UID(rapid.String().Draw(t, "uid")), GVK: deployment,
		Replicas:  new(rapid.Int32Range(0, 500).Draw(t, "replicas")),
		Placement: build.YAML[policyv1alpha1.Placement](static(weights...)),
	}
	for i := range weights {
		in.Clusters = append(in.Clusters, build.Cluster(fmt.Sprintf("%c", 'a'+i)).Obj())
	}
	return in, weights
}

func shareOf(d Decision, name string) int32 {
	if i := indexOfTarget(d.Clusters, name); i >= 0 {
		return d.Clusters[i].Replicas
	}
	return 0
}

func TestSharesAreWebstersAndAddUp(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in, weights := drawInput(t)
		got := Place(in)
		var sum int32
		for i, a := range in.Clusters {
			sum += shareOf(got, a.Name)
			for j, b := range in.Clusters {
				// a's last replica had at least as good a claim as b's next would have.
				hasA, hasB := int64(shareOf(got, a.Name)), int64(shareOf(got, b.Name))
				if hasA > 0 && weights[i]*(2*hasB+1) < weights[j]*(2*hasA-1) {
					t.Fatalf("%s holds a replica that belongs to %s: %v", a.Name, b.Name, got.Clusters)
				}
			}
		}
		if sum != *in.Replicas {
			t.Fatalf("%v adds up to %d", got.Clusters, sum)
		}
	})
}

func TestRaisingTheTotalLowersNoShare(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in, _ := drawInput(t)
		before := Place(in)
		in.Current, in.Applied = before.Clusters, &in.Placement
		in.Replicas = new(*in.Replicas + rapid.Int32Range(1, 20).Draw(t, "more"))
		after := Place(in)
		for _, cluster := range in.Clusters {
			if shareOf(after, cluster.Name) < shareOf(before, cluster.Name) {
				t.Fatalf("%v became %v", before.Clusters, after.Clusters)
			}
		}
	})
}

func TestDecisionIsStableAndIgnoresOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in, _ := drawInput(t)
		first := Place(in)
		in.Clusters = rapid.Permutation(in.Clusters).Draw(t, "order")
		if rapid.Bool().Draw(t, "remembered") {
			in.Current, in.Applied = slices.Clone(first.Clusters), &in.Placement
			slices.Reverse(in.Current)
		}
		if diff := cmp.Diff(first, Place(in)); diff != "" {
			t.Fatal(diff)
		}
	})
}
