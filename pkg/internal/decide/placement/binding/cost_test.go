package binding

import (
	"fmt"
	"testing"
)

const amongTen = `placement: {clusterAffinity: {clusterNames: [m0, m1, m2, m3, m4, m5, m6, m7, m8, m9]},
	replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}}`

func fleetOf(t testingT, members int) *hub {
	h := newHub(t)
	h.unchecked = true
	for i := range members {
		h.join(fmt.Sprint("m", i))
	}
	return h
}

// scaling returns the snapshot of a workload that has just been scaled.
func scaling(t testingT, members int, placement string) *Snapshot {
	h := fleetOf(t, members).policy(web, placement).create(web, fourPods).scale(web, 2*members).settle()
	return h.scale(web, 3*members).snapshot(web, Answers{})
}

func TestAScaleAmongTenClustersDoesNotGrowWithTheFleet(t *testing.T) {
	clustersRead := func(members int) int {
		o := Decide(scaling(t, members, amongTen), noon)
		if len(o.Writes) != 1 || !o.Final || !o.Read.OnlyByName() {
			t.Fatalf("with %d members: %+v", members, o)
		}
		return len(o.Read.Names())
	}
	if small, large := clustersRead(20), clustersRead(200); small != 10 || large != 10 {
		t.Errorf("it read %d clusters of 20, and %d of 200", small, large)
	}
}

func TestAClusterThatJoinsHasANamespaceRenderedForItAlone(t *testing.T) {
	h := fleetOf(t, 3).create(shop, "").settle()
	before := h.plans[shop]
	for cluster, target := range h.join("new").pass(shop).plans[shop].Targets {
		if isKept := target.Manifest == before.Targets[cluster].Manifest; isKept == (cluster == "new") {
			t.Errorf("%s kept its manifest: %t", cluster, isKept)
		}
	}
}

func BenchmarkScale(b *testing.B) {
	for _, c := range []struct {
		name, placement string
		members         int
	}{{"10 of 100", amongTen, 100}, {"10 of 1000", amongTen, 1000}, {"all of 100", evenly, 100}, {"all of 1000", evenly, 1000}} {
		b.Run(c.name, func(b *testing.B) {
			s := scaling(b, c.members, c.placement)
			for b.Loop() {
				Decide(s, noon)
			}
		})
	}
}

func BenchmarkNamespaceAfterAJoin(b *testing.B) {
	s := fleetOf(b, 1000).create(shop, "").settle().join("new").snapshot(shop, Answers{})
	for b.Loop() {
		Decide(s, noon)
	}
}
