package replicas

import "testing"

func TestAHolderIsNamedAsItsAuthorKnowsIt(t *testing.T) {
	for want, limit := range map[string]Limit{
		"ScalingPlan cluster.nights": {Plan: "cluster.nights"},
		"ClusterScalingPlan nights":  {Plan: "cluster.nights.2", ClusterPlan: "nights"},
		"ScalingPin launch":          {Pin: "launch"},
	} {
		if got := Holders(limit.Holder()); got != want || !(Instance{HeldBy: limit.Holder()}).Sleeps() {
			t.Errorf("the holder %q is called %q, want a sleep by %q", limit.Holder(), got, want)
		}
	}
}
