package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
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
	if i := slices.IndexFunc(d.Clusters, func(c workv1alpha2.TargetCluster) bool { return c.Name == name }); i >= 0 {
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

// drawAny is a workload under any division, with limits that it can meet, and the clusters' room for it.
func drawAny(t *rapid.T) (in Input, least, most int32, room map[string]int32) {
	in, weights := drawInput(t)
	least = rapid.Int32Range(0, 3).Draw(t, "least")
	most = least + rapid.Int32Range(1, 200).Draw(t, "range")
	division := rapid.SampledFrom([]string{static(weights...), dynamic, aggregated}).Draw(t, "division")
	in.Placement = build.YAML[policyv1alpha1.Placement](limited(division, fmt.Sprintf("minReplicasPerCluster: %d, maxReplicasPerCluster: %d", least, most)))
	room = map[string]int32{}
	for _, cluster := range in.Clusters {
		room[cluster.Name] = rapid.Int32Range(least, 200).Draw(t, "room")
	}
	in.Free = freeOf(room)
	return in, least, most, room
}

// after is the input once a decision has been carried out.
func after(in Input, d Decision, room map[string]int32) Input {
	in.Current, in.Applied = slices.Clone(d.Clusters), &in.Placement
	in.Free = func(cluster *clusterv1alpha1.Cluster) int32 { return room[cluster.Name] - shareOf(d, cluster.Name) }
	return in
}

func TestSharesAddUpWithinLimitsAndMoveWithTheTotal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in, least, most, room := drawAny(t)
		var before Decision
		for range 4 {
			total, space := rapid.Int32Range(0, 300).Draw(t, "total"), int32(0)
			in.Replicas = &total
			limit := func(name string) int32 {
				return map[bool]int32{true: min(most, room[name]), false: most}[byRoom(&in.Placement)]
			}
			for name := range room {
				space += limit(name)
			}
			d := Place(in)
			if (d.Failure != nil) != (total > space) {
				t.Fatalf("%d in a capacity of %d gives %+v", total, space, d)
			} else if d.Failure != nil {
				continue
			}
			for name := range room {
				has, had, covered := shareOf(d, name), shareOf(before, name), total >= least*int32(len(room))
				if has > limit(name) || covered && has < least || (d.Remark == "") != (covered || total == 0) {
					t.Fatalf("%s breaks its limits in %+v", name, d)
				}
				if change := int64(total) - Total(before.Clusters); change >= 0 && has < had || change <= 0 && has > had {
					t.Fatalf("%v became %v", before.Clusters, d.Clusters)
				}
			}
			if Total(d.Clusters) != int64(total) {
				t.Fatalf("%v does not add up to %d", d.Clusters, total)
			}
			in, before = after(in, d, room), d
		}
	})
}

func TestDecisionIsStableAndIgnoresOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in, _, _, room := drawAny(t)
		if rapid.Bool().Draw(t, "duplicated") {
			in.Placement.ReplicaScheduling = nil
		}
		for _, cluster := range in.Clusters {
			cluster.Spec.Region = rapid.SampledFrom([]string{"east", "west", "north"}).Draw(t, "region")
		}
		in.Placement.SpreadConstraints = build.YAML[policyv1alpha1.Placement](rapid.SampledFrom([]string{"{}", exactlyTwo, twoOf("spreadByField: region", 3)}).Draw(t, "spread")).SpreadConstraints
		first := Place(in)
		in.Clusters = rapid.Permutation(in.Clusters).Draw(t, "order")
		if rapid.Bool().Draw(t, "remembered") && first.Failure == nil {
			in = after(in, first, room)
			slices.Reverse(in.Current)
		}
		if diff := cmp.Diff(first.Clusters, Place(in).Clusters); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestRemaindersSpreadOverTheFleet(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const workloads = 600
		in := settled(equalWeights, "", rapid.SampledFrom([]int32{1, 2, 7, 11}).Draw(t, "replicas"))
		seed, extra := rapid.Int().Draw(t, "seed"), map[string]int32{}
		for i := range workloads {
			in.UID = types.UID(uuid.NewSHA1(uuid.Nil, fmt.Append(nil, seed, i)).String())
			for _, target := range Place(in).Clusters {
				extra[target.Name] += target.Replicas - *in.Replicas/3
			}
		}
		fair := workloads * (*in.Replicas % 3) / 3
		for _, cluster := range in.Clusters {
			if got := extra[cluster.Name]; got < fair-60 || got > fair+60 {
				t.Fatalf("the remainders are %v, and %d each would be even", extra, fair)
			}
		}
	})
}

func TestMoveNeverDipsAndEnds(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		draw := func(label string) (targets []workv1alpha2.TargetCluster) {
			for _, name := range []string{"a", "b", "c"} {
				if count := rapid.Int32Range(0, 6).Draw(t, label); count > 0 {
					targets = append(targets, workv1alpha2.TargetCluster{Name: name, Replicas: count})
				}
			}
			return targets
		}
		before, shares, ready := draw("before"), draw("after"), map[string]int32{}
		for _, target := range before {
			ready[target.Name] = rapid.Int32Range(0, target.Replicas).Draw(t, "ready")
		}
		floor, look := min(int64(replicas.Sum(ready)), Total(shares)), func(name string) Readiness { return Readiness{Ready: ready[name]} }
		move := Continue(nil, before, shares, look)
		for steps := 0; move != nil; steps++ {
			// One cluster takes a step towards its count: down at once, and up by one pod.
			name := []string{"a", "b", "c"}[steps%3]
			count := max(move.Counts[name], shareOf(Decision{Clusters: shares}, name))
			if ready[name] = min(ready[name]+1, count); int64(replicas.Sum(ready)) < floor || steps > 100 {
				t.Fatalf("after %d steps %v are ready, and the floor is %d", steps, ready, floor)
			}
			move = Continue(move, shares, shares, look)
		}
	})
}

func TestAMoveThatIsUndoneCountsOnNoOldReport(t *testing.T) {
	inA, inB := []workv1alpha2.TargetCluster{{Name: "a", Replicas: 4}}, []workv1alpha2.TargetCluster{{Name: "b", Replicas: 4}}
	var move *Move
	for _, step := range []struct {
		what   string
		before []workv1alpha2.TargetCluster
		a      Readiness
		keeps  int32
	}{
		{"a was told to go, and has not reported since", inB, Readiness{Ready: 4, Changing: true}, 4},
		{"a was told to come back, and has not confirmed that", inA, Readiness{Ready: 4, Changing: true}, 4},
		{"a has one pod again", inA, Readiness{Ready: 1}, 3},
	} {
		readiness := map[string]Readiness{"a": step.a, "b": {Ready: 4}}
		move = Continue(move, step.before, inA, func(name string) Readiness { return readiness[name] })
		if move == nil || move.Counts["b"] != step.keeps {
			t.Fatalf("%s: got %+v, and b should keep %d", step.what, move, step.keeps)
		}
	}
}

func BenchmarkPlace(b *testing.B) {
	in := Input{UID: evenUID, GVK: deployment}
	for i := range 1000 {
		cluster := build.Cluster(fmt.Sprintf("c%04d", i)).In(fmt.Sprint("r", i%20)).Obj()
		cluster.Status.ResourceSummary = new(build.YAML[clusterv1alpha1.ResourceSummary](fmt.Sprintf(
			"{allocatable: {cpu: %d, memory: 4Ti, pods: 99999}, allocated: {cpu: 10, memory: 1Gi, pods: 50}}", 300+i*7%500)))
		in.Clusters = append(in.Clusters, cluster)
	}
	request := capacity.RequestOf(new(build.YAML[workv1alpha2.ResourceBindingSpec]("{replicaRequirements: {resourceRequest: {cpu: 100m, memory: 128Mi}}}")))
	in.Free = func(cluster *clusterv1alpha1.Cluster) int32 { return capacity.Free(cluster, request) }
	for _, c := range []struct{ name, placement string }{
		{"duplicated", "{}"}, {"static", equalWeights}, {"dynamic", dynamic}, {"aggregated", aggregated},
		{"regions", with(dynamic, "{spreadConstraints: [{spreadByField: region, minGroups: 3}, {minGroups: 3}]}")},
	} {
		for _, count := range []int32{10, 1500, 1000000} {
			in.Placement, in.Replicas = build.YAML[policyv1alpha1.Placement](c.placement), &count
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					if d := Place(in); d.Failure != nil {
						b.Fatal(d.Failure)
					}
				}
			})
		}
	}
}
