package placement

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestDivideBound(t *testing.T) {
	for name, c := range map[string]struct {
		placement, current string
		bound              int32
		want               string
	}{
		"an odd total does not tilt equal weights": {equalWeights, "a=2 b=3", 6, "a=3 b=3"},
		"nor does a small one":                     {equalWeights, "a=2 b=1", 30, "a=15 b=15"},
		"nor do counts that the members chose":     {static(3, 1), "a=0 b=5", 8, "a=6 b=2"},
		"a cluster without a copy has no part":     {static(1, 1, 8), "a=1 b=1", 10, "a=5 b=5"},
		"a light cluster still has one":            {static(100, 1), "a=100 b=1", 4, "a=3 b=1"},
		"the policy's maximum holds":               {limited(static(3, 1), "maxReplicasPerCluster: 5"), "a=3 b=1", 8, "a=5 b=3"},
		"by capacity the shares are the weights":   {dynamic, "a=6 b=2", 20, "a=15 b=5"},
		"so they are if a cluster is not known":    {equalWeights, "a=6 z=2", 20, "a=15 z=5"},
		"or has lost its weight":                   {static(1), "a=6 b=2", 20, "a=15 b=5"},
	} {
		in := Input{UID: evenUID, Placement: build.YAML[policyv1alpha1.Placement](c.placement), Clusters: fleet(), Current: shares(c.current)}
		if diff := gocmp.Diff(counts(c.want), DivideBound(in, c.bound)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
