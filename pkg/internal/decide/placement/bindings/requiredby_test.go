package bindings

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func parentName(i int) string { return fmt.Sprintf("service-%04d-deployment", i) }

func entriesOf(parents int, clustersOf func(parent int) []string) (whole []workv1alpha2.BindingSnapshot) {
	for i := range parents {
		whole = append(whole, Requirement("shop", parentName(i), clustersOf(i)))
	}
	return whole
}

func TestEightyParentsOnAHundredClustersAreNotFolded(t *testing.T) {
	hundred := thousandNames()[:100]
	all := func(int) []string { return hundred }
	if diff := cmp.Diff(entriesOf(80, all), FoldIfLong(entriesOf(80, all))); diff != "" {
		t.Errorf("%.500s", diff)
	}
}

func TestThousandsOfParentsFitAndEachKeepsItsClusters(t *testing.T) {
	const parents = 2500
	names := thousandNames()
	for name, clustersOf := range map[string]func(int) []string{
		"all are everywhere": func(int) []string { return names },
		"each has one":       func(i int) []string { return []string{names[i%1000]} },
		"each has its own part, or none": func(i int) []string {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			return slices.DeleteFunc(slices.Clone(names), func(string) bool { return random.IntN(10) >= i%10 })
		},
	} {
		text, err := json.Marshal(FoldIfLong(entriesOf(parents, clustersOf)))
		if err != nil || len(text) > 700<<10 {
			t.Errorf("%s: the list has %d bytes, with the error %v", name, len(text), err)
		}
		b := &Binding{}
		if err := json.Unmarshal(text, &b.Spec.RequiredBy); err != nil {
			t.Fatal(err)
		}
		if present := Present(b, Record{}); !present.HasAll(names...) {
			t.Errorf("%s: it is present in %d clusters", name, len(present))
		}
		isGone := func(cluster string) bool { return cluster == names[3] }
		stored, without := ParentsIn(b.Spec.RequiredBy), ParentsIn(WithoutClusters(b.Spec.RequiredBy, isGone))
		for i := range parents {
			parent, want := parentName(i), clustersOf(i)
			if !slices.Equal(stored.Clusters(parent), want) || stored.Needs(parent, names[3]) != slices.Contains(want, names[3]) {
				t.Fatalf("%s: %s is read back with other clusters", name, parent)
			}
			if !slices.Equal(without.Clusters(parent), slices.DeleteFunc(slices.Clone(want), isGone)) {
				t.Fatalf("%s: after one has gone, %s has the wrong clusters", name, parent)
			}
		}
	}
}

func TestALongListThatIsNotFoldedIsReadWhole(t *testing.T) {
	names := thousandNames()
	stored := ParentsIn(entriesOf(20, func(i int) []string { return names[i:] }))
	if got := stored.Clusters(parentName(19)); !slices.Equal(got, names[19:]) {
		t.Errorf("the last parent has %d clusters", len(got))
	}
}

func TestAMaskOfTheWrongLengthHidesNoClusterThatIsNamed(t *testing.T) {
	for _, mask := range [][]byte{{0}, {0xff, 0xff, 0xff}} {
		entry := Requirement("shop", "web", thousandNames()[:9])
		entry.ClusterMask = mask
		if got := ParentsIn([]workv1alpha2.BindingSnapshot{entry}).Clusters("web"); len(got) != 9 {
			t.Errorf("with the mask %x it has %d clusters", mask, len(got))
		}
	}
}
