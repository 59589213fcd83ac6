package placement

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// database is a workload with claims, which is placed again and again.
type database struct {
	Input
	losses []Loss
}

func newDatabase(placement, current string) *database {
	db := &database{Input: settled(placement, current, 0)}
	db.Volumes, db.Free = &Volumes{}, freeOf(counts("a=100 b=100 c=100"))
	return db
}

func TestAWorkloadThatIsCreatedAgainHasTheSamePlaces(t *testing.T) {
	shares := counts("a=0 b=1")
	for _, uid := range []types.UID{"1", "2", "3", "4", "5", "6"} {
		volumes := Volumes{Places: Places{counts("a=1 b=1")}}.BeginningWith(shares)
		in := settled(dynamic, "", 0)
		in.UID = uid
		first, _ := in.firstPlaces(volumes.Places, 1)
		all, _ := in.firstPlaces(volumes.Places, 2)
		if diff := cmp.Diff(counts("b=1"), first) + cmp.Diff(counts("a=1 b=1"), all); diff != "" {
			t.Errorf("UID %s: %s", uid, diff)
		}
	}
}

// scale places a count, and takes the decision as a binding would.
func (db *database) scale(count int32) Decision {
	in, before := db.Input, db.Current
	in.Replicas = &count
	in.Current = slices.DeleteFunc(slices.Clone(before), func(target workv1alpha2.TargetCluster) bool { return slices.Contains(in.Evicting, target.Name) })
	d := Place(in)
	if d.Failure == nil {
		var volumes Volumes
		volumes, db.losses = Remember(in, before, d)
		db.Volumes, db.Current, db.AffinityName, db.Applied, db.Fresh, db.Evicting = &volumes, d.Clusters, d.AffinityName, new(db.Placement), false, nil
	}
	return d
}

func (db *database) want(t *testing.T, count int32, want string, losses ...Loss) {
	t.Helper()
	d := db.scale(count)
	if diff := cmp.Diff(shares(want), d.Clusters) + cmp.Diff(losses, db.losses); diff != "" || d.Failure != nil {
		t.Fatalf("at %d, with failure %v (-want +got):\n%s", count, d.Failure, diff)
	}
}

func TestAChangeOfCountMovesNoReplicaFromItsVolume(t *testing.T) {
	type step struct {
		count int32
		want  string
	}
	for name, c := range map[string]struct {
		placement, current string
		steps              []step
	}{
		"it wakes where it slept":             {equalWeights, "b=1", []step{{1, "b=1"}, {0, "b=0"}, {1, "b=1"}}},
		"it wakes with the shares it had":     {dynamic, "a=1 c=5", []step{{6, "a=1 c=5"}, {0, "a=0 c=0"}, {6, "a=1 c=5"}}},
		"a copy at zero stays":                {static(10, 1), "a=1 b=1", []step{{2, "a=1 b=1"}, {1, "a=1 b=0"}, {2, "a=1 b=1"}}},
		"only new replicas go elsewhere":      {equalWeights, "c=3", []step{{3, "c=3"}, {5, "a=1 b=1 c=3"}, {9, "a=3 b=3 c=3"}}},
		"the newest replica goes first":       {static(1, 9), "a=1", []step{{1, "a=1"}, {3, "a=1 b=2"}, {2, "a=1 b=1"}, {1, "a=1 b=0"}}},
		"minimums hold on the way down":       {limited(dynamic, "minReplicasPerCluster: 2"), "a=8 b=2", []step{{10, "a=8 b=2"}, {4, "a=2 b=2"}}},
		"format 1, asleep, has only its copy": {equalWeights, "c=0", []step{{0, "c=0"}, {2, "c=2"}}},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(c.placement, c.current)
			for _, s := range c.steps {
				db.want(t, s.count, s.want)
			}
		})
	}
}

func TestAFullClusterDoesNotSendAWorkloadAwayFromItsVolumes(t *testing.T) {
	db := newDatabase(with(fallback, dynamic), "a=2")
	db.AffinityName, db.Free = "first", freeOf(counts("b=100"))
	db.want(t, 2, "a=2")
	db.want(t, 0, "a=0")
	if d := db.scale(3); d.Failure == nil || !cmp.Equal(d.Clusters, shares("a=2")) {
		t.Errorf("growth that fits only in the second term gave %+v", d)
	}
	db.want(t, 2, "a=2")
}

func TestWhatMovesAWorkloadWithClaimsNamesTheLoss(t *testing.T) {
	db := newDatabase(static(1, 1), "a=4")
	db.Clusters = db.Clusters[:2]
	db.want(t, 4, "a=4")
	db.Fresh = true
	db.want(t, 4, "a=2 b=2", Loss{"a", 2, 4})

	db.Evicting = []string{"a"}
	db.want(t, 4, "b=4", Loss{"a", 0, 4})
	db.want(t, 6, "b=6") // a is a candidate again, and has older data
	db.Evicting = []string{"b"}
	if d := db.scale(6); d.Failure == nil {
		t.Fatalf("a second failover went back to older data: %+v", d)
	}
	db.Evicting = nil
	if rejected := Explain(db.Input); !strings.Contains(rejected[0].Reason, "older data") {
		t.Errorf("the explanation is %v", rejected)
	}

	db.Placement = build.YAML[policyv1alpha1.Placement](static(1))
	db.want(t, 6, "a=6", Loss{"b", 0, 6})
}

func TestADuplicatedWorkloadAvoidsOnlyTheClusterThatWasReplaced(t *testing.T) {
	everywhere := newDatabase("{}", "a=1 b=1 c=1")
	everywhere.Evicting = []string{"a"}
	everywhere.want(t, 1, "b=1 c=1", Loss{"a", 0, 1})
	everywhere.want(t, 1, "a=1 b=1 c=1")

	one := newDatabase("{spreadConstraints: [{maxGroups: 1}]}", "a=1")
	one.Evicting = []string{"a"}
	one.want(t, 1, "b=1", Loss{"a", 0, 1})
	one.Evicting = []string{"b"}
	one.want(t, 1, "c=1", Loss{"b", 0, 1})
}

func TestEveryCountKeepsItsPlaces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		db := newDatabase(rapid.SampledFrom([]string{
			equalWeights, dynamic, aggregated, static(5, 2, 1), limited(dynamic, "minReplicasPerCluster: 2"), with(exactlyTwo, dynamic),
		}).Draw(t, "placement"), "")
		db.UID, db.Applied = types.UID(rapid.StringN(1, 4, -1).Draw(t, "uid")), nil
		first := map[int32]map[string]int32{}
		for _, count := range rapid.SliceOfN(rapid.Int32Range(0, 20), 1, 30).Draw(t, "counts") {
			free := rapid.Int32Range(0, 30)
			db.Free = freeOf(map[string]int32{"a": free.Draw(t, "a"), "b": free.Draw(t, "b"), "c": free.Draw(t, "c")})
			before, total := sharesOf(db.Current), Total(db.Current)
			if db.scale(count).Failure != nil {
				continue
			}
			after := sharesOf(db.Current)
			if Total(db.Current) != int64(count) {
				t.Fatalf("%v does not add up to %d", after, count)
			}
			for _, cluster := range []string{"a", "b", "c"} {
				if change := int64(after[cluster] - before[cluster]); change*(int64(count)-total) < 0 || change != 0 && int64(count) == total {
					t.Fatalf("a replica moved from %v to %v", before, after)
				}
				if earlier, seen := first[count]; seen && earlier[cluster] != after[cluster] {
					t.Fatalf("%d was %v before, and is %v now", count, earlier, after)
				}
				if _, stays := after[cluster]; before[cluster] > 0 && !stays {
					t.Fatalf("%s lost its copy, from %v to %v", cluster, before, after)
				}
			}
			first[count] = after
		}
	})
}

func TestFullShares(t *testing.T) {
	for name, c := range map[string]struct {
		placement, current, earlier, want string
	}{
		"the shares from before the window": {dynamic, "a=0 b=0", "a=5 b=1", "a=5 b=1"},
		"a base that has changed since":     {equalWeights, "a=0 b=0", "a=1 b=1", "a=3 b=3"},
		"a cluster that a ceiling dropped":  {equalWeights, "a=1", "a=3 b=3", "a=6"},
		"duplicated":                        {"{}", "a=0 b=0", "", "a=6 b=6"},
	} {
		if diff := cmp.Diff(counts(c.want), FullShares(settled(c.placement, c.current, 0), 6, counts(c.earlier))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAWakeThatCannotBePlacedGetsItsSharesBack(t *testing.T) {
	for name, c := range map[string]struct {
		placement, current, full string
		count                    int32
		want                     string
	}{
		"too little room":            {dynamic, "a=0 b=0", "a=7 b=3", 10, "a=7 b=3"},
		"a base that has grown":      {dynamic, "a=0 b=0", "a=7 b=3", 12, "a=7 b=3"},
		"a ceiling after the sleep":  {dynamic, "a=0 b=0", "a=8 b=4", 6, "a=4 b=2"},
		"duplicated, and no fit":     {"{clusterAffinity: {clusterNames: [z]}}", "a=0 b=0", "a=5 b=5", 5, "a=5 b=5"},
		"no window lowered anything": {dynamic, "a=1 b=1", "", 10, "a=1 b=1"},
	} {
		in := settled(c.placement, c.current, c.count)
		in.FullShares, in.Free = counts(c.full), freeOf(counts("a=1 b=1"))
		d := Place(in)
		if diff := cmp.Diff(shares(c.want), d.Clusters); diff != "" || d.Failure == nil {
			t.Errorf("%s, with failure %v (-want +got):\n%s", name, d.Failure, diff)
		}
	}
}
