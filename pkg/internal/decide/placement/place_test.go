package placement

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const (
	evenUID types.UID = "00000000-0000-0000-0000-000000000001"
	oddUID  types.UID = "00000000-0000-0000-0000-000000000000"

	equalWeights = "{replicaScheduling: {}}"
	dynamic      = "{replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}}"
	aggregated   = "{replicaScheduling: {replicaDivisionPreference: Aggregated}}"
	exactlyTwo   = "{spreadConstraints: [{minGroups: 2, maxGroups: 2}]}"
	fallback     = "{clusterAffinities: [{affinityName: first, clusterNames: [a]}, {affinityName: second, clusterNames: [b]}]}"
)

var deployment = appsv1.SchemeGroupVersion.WithKind("Deployment")

// static gives the weights to a, b, c and so on.
func static(weights ...int64) string {
	var rules []string
	for i, weight := range weights {
		rules = append(rules, fmt.Sprintf("{targetCluster: {clusterNames: [%c]}, weight: %d}", 'a'+i, weight))
	}
	return "{replicaScheduling: {weightPreference: {staticWeightList: [" + strings.Join(rules, ",") + "]}}}"
}

func shares(text string) (targets []workv1alpha2.TargetCluster) {
	for share := range strings.FieldsSeq(text) {
		name, count, _ := strings.Cut(share, "=")
		targets = append(targets, workv1alpha2.TargetCluster{Name: name, Replicas: build.YAML[int32](count)})
	}
	return targets
}

func counts(text string) map[string]int32 {
	all := map[string]int32{}
	for _, target := range shares(text) {
		all[target.Name] = target.Replicas
	}
	return all
}

func freeOf(counts map[string]int32) func(*clusterv1alpha1.Cluster) int32 {
	return func(cluster *clusterv1alpha1.Cluster) int32 { return counts[cluster.Name] }
}

// with joins two placements.
func with(a, b string) string { return a[:len(a)-1] + ", " + b[1:] }

func limited(placement, limits string) string {
	return strings.Replace(placement, "replicaScheduling: {", "replicaScheduling: {"+limits+", ", 1)
}

func twoOf(group string, mostClusters int) string {
	return fmt.Sprintf("{spreadConstraints: [{%s, minGroups: 2, maxGroups: 2}, {minGroups: 2, maxGroups: %d}]}", group, mostClusters)
}

// fleet is a, b and c, with some of them replaced.
func fleet(replaced ...*build.ClusterBuilder) []*clusterv1alpha1.Cluster {
	clusters := []*clusterv1alpha1.Cluster{build.Cluster("a").Obj(), build.Cluster("b").Obj(), build.Cluster("c").Obj()}
	for _, b := range replaced {
		clusters[b.Obj().Name[0]-'a'] = b.Obj()
	}
	return clusters
}

func TestPlace(t *testing.T) {
	const none = -1
	world := append(fleet(build.Cluster("a").In("east", "z1", "z2"), build.Cluster("b").In("east", "z1", "z2").Label("rack", "1"), build.Cluster("c").In("west", "z1").Label("rack", "1")),
		build.Cluster("d").In("north", "z1").Label("rack", "2").Obj())
	overflowing := with(dynamic, "{clusterAffinities: [{affinityName: own, clusterNames: [a], overflowAffinities: [{affinityName: rented, clusterNames: [b]}]}]}")
	for name, c := range map[string]struct {
		placement, applied   string // applied is the placement itself when there are current shares
		replicas             int32
		uid                  types.UID
		clusters             []*clusterv1alpha1.Cluster
		current, term        string
		fresh                bool
		free, caps, evicting string

		want, wantTerm, wantFailure, wantRemark string
	}{
		"duplicated runs the count everywhere": {placement: "{}", replicas: 4, want: "a=4 b=4 c=4"},
		"5:2 of 14":                            {placement: static(5, 2), replicas: 14, want: "a=10 b=4"},
		"6:3:1 of 11":                          {placement: static(6, 3, 1), replicas: 11, want: "a=7 b=3 c=1"},
		"6:3:1 from 11 to 13":                  {placement: static(6, 3, 1), current: "a=7 b=3 c=1", replicas: 13, want: "a=8 b=4 c=1"},
		"a tie goes to the one with fewer":     {placement: static(3, 1), replicas: 2, want: "a=1 b=1"},
		"a share of zero is dropped":           {placement: static(10, 2, 1), replicas: 3, want: "a=2 b=1"},
		"an even UID favours early names":      {placement: equalWeights, replicas: 8, want: "a=3 b=3 c=2"},
		"an odd UID favours late names":        {placement: equalWeights, replicas: 8, uid: oddUID, want: "a=2 b=3 c=3"},
		"an unlisted cluster gets nothing":     {placement: static(6, 3), replicas: 11, want: "a=7 b=4"},
		"the largest matching weight counts": {
			placement: `{replicaScheduling: {weightPreference: {staticWeightList: [
				{targetCluster: {clusterNames: [a, b]}, weight: 2}, {targetCluster: {clusterNames: [a]}, weight: 4}]}}}`,
			replicas: 10, want: "a=7 b=3",
		},
		"weights that match nothing are equal": {
			placement: "{replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: {clusterNames: [z]}, weight: 2}]}}}",
			replicas:  3, want: "a=1 b=1 c=1",
		},
		"the largest weights and count": {
			placement: static(1<<63-1, 1<<63-1), replicas: 1<<31 - 1, want: "a=1073741824 b=1073741823",
		},
		"an object without a count goes everywhere": {placement: static(1), replicas: none, want: "a=0 b=0 c=0"},

		"zero keeps the clusters":          {placement: equalWeights, current: "a=1 b=1", replicas: 0, want: "a=0 b=0"},
		"zero from the start":              {placement: static(1, 1), replicas: 0, want: "a=0 b=0"},
		"zero follows a new policy":        {placement: static(1), applied: equalWeights, current: "b=0", replicas: 0, want: "a=0"},
		"a satisfied workload stays":       {placement: equalWeights, current: "a=3 b=3", replicas: 6, want: "a=3 b=3"},
		"new weights move it":              {placement: static(2, 1), applied: equalWeights, current: "a=3 b=3", replicas: 6, want: "a=4 b=2"},
		"a fresh placement moves it":       {placement: equalWeights, current: "a=3 b=3", replicas: 6, fresh: true, want: "a=2 b=2 c=2"},
		"duplicated gains a new cluster":   {placement: "{}", current: "a=3 b=3", replicas: 3, want: "a=3 b=3 c=3"},
		"a leaving cluster's share moves":  {placement: equalWeights, clusters: fleet(build.Cluster("a").Terminating()), current: "a=3 b=3", replicas: 6, want: "b=3 c=3"},
		"a dead incumbent keeps its share": {placement: equalWeights, clusters: fleet(build.Cluster("a").NotReady().NoAPIs()), current: "a=1 b=1 c=1", replicas: 6, want: "a=2 b=2 c=2"},

		"a dead cluster gains nothing": {placement: "{}", clusters: fleet(build.Cluster("a").NotReady()), replicas: 1, want: "b=1 c=1"},
		"the kind must be served":      {placement: "{}", clusters: fleet(build.Cluster("b").NoAPIs()), replicas: 1, want: "a=1 c=1"},
		"taints need tolerations": {
			placement: "{clusterTolerations: [{key: gpu, operator: Exists}]}", replicas: 1, want: "a=1 c=1",
			clusters: fleet(build.Cluster("a").Taint("gpu", corev1.TaintEffectNoSchedule), build.Cluster("b").Taint("old", corev1.TaintEffectNoExecute),
				build.Cluster("c").Taint("dear", corev1.TaintEffectPreferNoSchedule)),
		},
		"exclude beats clusterNames": {placement: "{clusterAffinity: {clusterNames: [a, b], exclude: [a]}}", replicas: 1, want: "b=1"},
		"labels select": {
			placement: "{clusterAffinity: {labelSelector: {matchLabels: {env: prod}}}}",
			clusters:  fleet(build.Cluster("c").Label("env", "prod")), replicas: 1, want: "c=1",
		},
		"In needs one zone": {
			placement: "{clusterAffinity: {fieldSelector: {matchExpressions: [{key: zone, operator: In, values: [z1]}]}}}",
			clusters:  fleet(build.Cluster("a").In("r", "z1", "z2"), build.Cluster("b").In("r", "z2")), replicas: 1, want: "a=1",
		},
		"NotIn needs none": {
			placement: "{clusterAffinity: {fieldSelector: {matchExpressions: [{key: zone, operator: NotIn, values: [z1]}]}}}",
			clusters:  fleet(build.Cluster("a").In("r", "z1", "z2"), build.Cluster("b").In("r", "z2")), replicas: 1, want: "b=1 c=1",
		},
		"constraints only filter static weights": {
			placement: "{replicaScheduling: {}, spreadConstraints: [{spreadByField: region}, {spreadByField: cluster, maxGroups: 1}]}",
			clusters:  fleet(build.Cluster("a").In("r"), build.Cluster("b").In("r")), replicas: 2, want: "a=1 b=1",
		},

		"the first term that fits":  {placement: fallback, clusters: fleet(build.Cluster("a").NotReady()), replicas: 1, want: "b=1", wantTerm: "second"},
		"the last term used sticks": {placement: fallback, current: "b=1", term: "second", replicas: 1, want: "b=1", wantTerm: "second"},
		"fresh tries the first":     {placement: fallback, current: "b=1", term: "second", fresh: true, replicas: 1, want: "a=1", wantTerm: "first"},

		"a typo deletes nothing": {
			placement: "{clusterAffinity: {clusterNames: [z]}}", applied: "{}", current: "a=2 b=2", replicas: 3, want: "a=2 b=2",
			wantFailure: "NoClusterFit: no cluster fits spec.placement; change the policy or the clusters: a is not in clusterNames; b ",
		},
		"an empty fleet": {placement: "{}", clusters: []*clusterv1alpha1.Cluster{}, replicas: 1, wantFailure: "NoClusterFit: no cluster has joined"},
		"a bad selector is named": {
			placement: "{clusterAffinity: {labelSelector: {matchExpressions: [{key: env, operator: Like}]}}}", applied: "{}",
			current: "a=1", replicas: 1, want: "a=1",
			wantFailure: "SchedulerError: spec.placement.clusterAffinity.labelSelector.matchExpressions[0].operator",
		},

		"duplicated ignores capacity": {placement: "{}", free: "a=0 b=1 c=90", replicas: 4, want: "a=4 b=4 c=4"},
		"dynamic":                     {placement: dynamic, free: "a=40 b=25 c=10", replicas: 13, want: "a=7 b=4 c=2"},
		"dynamic adds the shortfall":  {placement: dynamic, current: "a=7 b=4 c=2", free: "a=5 b=20 c=35", replicas: 19, want: "a=8 b=6 c=5"},
		"dynamic shrinks in step":     {placement: dynamic, current: "a=7 b=4 c=2", replicas: 6, want: "a=3 b=2 c=1"},
		"dynamic shrinks to two":      {placement: dynamic, current: "a=7 b=4 c=2", replicas: 2, want: "a=1 b=1"},
		"an empty cluster joins":      {placement: dynamic, clusters: append(fleet(), build.Cluster("d").Obj()), current: "a=7 b=4 c=2", free: "d=99", replicas: 13, want: "a=7 b=4 c=2"},
		"an evicted share moves":      {placement: dynamic, current: "a=7 c=2", evicting: "b", free: "a=9 b=99 c=30", replicas: 13, want: "a=8 c=5"},
		"nothing is partly placed": {
			placement: dynamic, current: "a=7 b=4 c=2", free: "a=5 b=6 c=3", replicas: 30, want: "a=7 b=4 c=2", wantFailure: "Unschedulable: the clusters have room for 27 of 30",
		},
		"fresh goes by room":             {placement: dynamic, current: "a=8 b=4", fresh: true, free: "a=10 b=10 c=40", replicas: 12, want: "a=3 b=2 c=7"},
		"a dead cluster has no room":     {placement: dynamic, clusters: fleet(build.Cluster("a").NotReady()), current: "a=1 b=1", free: "a=9 b=9", replicas: 6, want: "a=1 b=5"},
		"aggregated takes one":           {placement: aggregated, free: "a=15 b=11 c=8", replicas: 9, want: "a=9"},
		"aggregated takes two":           {placement: aggregated, free: "a=15 b=11 c=8", replicas: 20, want: "a=12 b=8"},
		"aggregated grows at home first": {placement: aggregated, current: "a=6", free: "a=4 b=20 c=50", replicas: 15, want: "a=7 c=8"},
		"aggregated shrinks to fewer":    {placement: aggregated, current: "a=9 b=6 c=3", replicas: 10, want: "a=6 b=4"},
		"aggregated in a tie":            {placement: aggregated, free: "a=10 b=10", replicas: 5, want: "a=5"},
		"a spill is a shortfall":         {placement: dynamic, current: "a=8 b=2", caps: "a=5", free: "b=12 c=5", replicas: 10, want: "a=5 b=4 c=1"},
		"a static spill needs room":      {placement: equalWeights, current: "a=4 b=4 c=4", caps: "a=1", free: "c=9", replicas: 12, want: "a=1 b=4 c=7"},
		"and without any, stays":         {placement: equalWeights, current: "a=4 b=4 c=4", caps: "a=1", replicas: 12, want: "a=4 b=4 c=4"},
		"overflow takes the rest":        {placement: overflowing, free: "a=6 b=50 c=50", replicas: 10, want: "a=6 b=4", wantTerm: "own"},
		"and gives it up first":          {placement: overflowing, term: "own", current: "a=6 b=4", replicas: 7, want: "a=6 b=1", wantTerm: "own"},
		"a full term gives way":          {placement: with(dynamic, fallback), free: "a=1 b=5", replicas: 2, want: "b=2", wantTerm: "second"},

		"the two roomiest":          {placement: exactlyTwo, free: "a=5 b=30 c=12", replicas: 3, want: "b=3 c=3"},
		"an incumbent ranks first":  {placement: exactlyTwo, current: "a=3", free: "a=5 b=30 c=12", replicas: 3, want: "a=3 b=3"},
		"a tight one is traded":     {placement: with(dynamic, exactlyTwo), current: "a=2 b=2", free: "a=4 b=1 c=20", replicas: 14, want: "a=4 c=10"},
		"a minimum is really used":  {placement: with(aggregated, exactlyTwo), free: "a=90 b=2", replicas: 5, want: "a=4 b=1"},
		"no maximum means no limit": {placement: "{spreadConstraints: [{minGroups: 2}]}", replicas: 1, want: "a=1 b=1 c=1"},
		"too few clusters":          {placement: "{spreadConstraints: [{minGroups: 4}]}", replicas: 1, wantFailure: "SchedulerError: spec.placement.spreadConstraints: 4 clusters are wanted, and 3 fit"},
		"two regions":               {placement: twoOf("spreadByField: region", 3), clusters: world, free: "a=9 b=7 c=5 d=1", replicas: 2, want: "a=2 b=2 c=2"},
		"one cluster in each":       {placement: twoOf("spreadByField: region", 2), clusters: world, free: "a=9 b=7 c=5 d=1", replicas: 2, want: "a=2 c=2"},
		"regions stay when room changes": {
			placement: twoOf("spreadByField: region", 2), clusters: world, current: "c=2 d=2", free: "a=9 b=9", replicas: 2, want: "c=2 d=2",
		},
		"a full region is traded": {placement: with(dynamic, twoOf("spreadByField: region", 2)), clusters: world, current: "c=1 d=1", free: "a=9", replicas: 6, want: "a=5 d=1"},
		"two zones":               {placement: twoOf("spreadByField: zone", 2), clusters: world, free: "a=9 b=7 c=5 d=1", replicas: 2, want: "a=2 b=2"},
		"two label values":        {placement: twoOf("spreadByLabel: rack", 2), clusters: world, free: "a=9 b=7 c=5 d=1", replicas: 1, want: "b=1 d=1"},
		"too few providers":       {placement: twoOf("spreadByField: provider", 2), clusters: world, replicas: 1, wantFailure: "NoClusterFit: "},

		"a minimum beats a small weight": {placement: limited(static(100, 1), "minReplicasPerCluster: 2"), replicas: 10, want: "a=8 b=2"},
		"a maximum passes the rest on":   {placement: limited(static(100, 1, 1), "maxReplicasPerCluster: 4"), replicas: 10, want: "a=4 b=3 c=3"},
		"an entry beats the general":     {placement: limited(strings.Replace(static(100, 1), "weight: 100", "weight: 100, maxReplicas: 7", 1), "maxReplicasPerCluster: 4"), replicas: 10, want: "a=7 b=3"},
		"too many for the maximums":      {placement: limited(equalWeights, "maxReplicasPerCluster: 3"), replicas: 10, wantFailure: "Unschedulable: the clusters have room for 9 of 10"},
		"too few for the minimums":       {placement: limited(equalWeights, "minReplicasPerCluster: 3"), replicas: 4, want: "a=2 b=1 c=1", wantRemark: "the clusters' minimums add up to 9"},
	} {
		t.Run(name, func(t *testing.T) {
			in := Input{
				UID: cmp.Or(c.uid, evenUID), GVK: deployment, Placement: build.YAML[policyv1alpha1.Placement](c.placement),
				Clusters: c.clusters, Current: shares(c.current), AffinityName: c.term, Fresh: c.fresh,
				Free: freeOf(counts(c.free)), Caps: counts(c.caps), Evicting: strings.Fields(c.evicting),
			}
			if c.replicas != none {
				in.Replicas = &c.replicas
			}
			if c.clusters == nil {
				in.Clusters = fleet()
			}
			if c.current != "" {
				in.Applied = new(build.YAML[policyv1alpha1.Placement](cmp.Or(c.applied, c.placement)))
			}
			got := Place(in)
			if diff := gocmp.Diff(shares(c.want), got.Clusters); diff != "" {
				t.Errorf("clusters (-want +got):\n%s", diff)
			}
			if got.AffinityName != c.wantTerm {
				t.Errorf("term = %q, want %q", got.AffinityName, c.wantTerm)
			}
			if !strings.HasPrefix(got.Remark, c.wantRemark) || (got.Remark == "") != (c.wantRemark == "") {
				t.Errorf("remark = %q, want %q", got.Remark, c.wantRemark)
			}
			var failure string
			if got.Failure != nil {
				failure = got.Failure.Reason + ": " + got.Failure.Message
			}
			if !strings.HasPrefix(failure, c.wantFailure) || (failure == "") != (c.wantFailure == "") {
				t.Errorf("failure = %q, want %q", failure, c.wantFailure)
			}
		})
	}
}

func TestCompletionsFollowParallelism(t *testing.T) {
	parallelism := Place(Input{UID: evenUID, GVK: deployment, Replicas: new(int32(6)), Clusters: fleet(),
		Placement: build.YAML[policyv1alpha1.Placement](static(2, 1))}).Clusters
	if diff := gocmp.Diff(shares("a=4 b=2"), parallelism); diff != "" {
		t.Errorf("parallelism (-want +got):\n%s", diff)
	}
	if diff := gocmp.Diff(map[string]int32{"a": 13, "b": 7}, Apportion(20, parallelism, evenUID)); diff != "" {
		t.Errorf("completions (-want +got):\n%s", diff)
	}
}

func TestWorkloadAffinity(t *testing.T) {
	in := settled("{}", "", 1)
	in.With, in.Without = map[string][]string{"db": {"a", "b"}}, map[string][]string{"twin": {"b"}}
	if diff := gocmp.Diff(shares("a=1"), Place(in).Clusters); diff != "" {
		t.Error(diff)
	}
	in.Current = shares("b=1 c=1")
	if diff := gocmp.Diff(shares("a=1 b=1 c=1"), Place(in).Clusters); diff != "" {
		t.Errorf("an incumbent was dropped: %s", diff)
	}
}
