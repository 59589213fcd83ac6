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
	"github.com/tideway-io/tideway/pkg/internal/build"
)

const (
	evenUID types.UID = "00000000-0000-0000-0000-000000000001"
	oddUID  types.UID = "00000000-0000-0000-0000-000000000000"

	equalWeights = "{replicaScheduling: {}}"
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
	for name, c := range map[string]struct {
		placement, applied string // applied is the placement itself when there are current shares
		replicas           int32
		uid                types.UID
		clusters           []*clusterv1alpha1.Cluster
		current, term      string
		fresh              bool

		want, wantTerm, wantFailure string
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
		"an unsupported division is refused": {
			placement: "{replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}}", replicas: 1,
			wantFailure: "SchedulerError: this version cannot place by spec.placement.replicaScheduling.weightPreference.dynamicWeight",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := Input{
				UID: cmp.Or(c.uid, evenUID), GVK: deployment, Placement: build.YAML[policyv1alpha1.Placement](c.placement),
				Clusters: c.clusters, Current: shares(c.current), AffinityName: c.term, Fresh: c.fresh,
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
	if diff := gocmp.Diff(map[string]int32{"a": 13, "b": 7}, Completions(20, parallelism, evenUID)); diff != "" {
		t.Errorf("completions (-want +got):\n%s", diff)
	}
}
