package capacity

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOnlyUsableNodesAndUnfinishedPodsCount(t *testing.T) {
	var tally Tally
	for _, node := range build.YAML[[]corev1.Node](`
		- {metadata: {name: busy}, status: &ready {allocatable: {cpu: 4, memory: 32Gi, pods: 10}, conditions: [{type: Ready, status: "True"}]}}
		- {metadata: {name: idle}, status: *ready}
		- {metadata: {name: cordoned}, spec: {unschedulable: true}, status: *ready}
		- {metadata: {name: dead}, status: {allocatable: {cpu: 64}}}`) {
		tally.AddNode(&node)
	}
	for _, pod := range build.YAML[[]corev1.Pod](`
		- spec: {nodeName: busy, containers: &one [{resources: {requests: {cpu: 1}}}], initContainers: [{resources: {requests: {cpu: 2500m}}}]}
		- spec: {containers: *one}
		- spec: {nodeName: cordoned, containers: *one}
		- {spec: {nodeName: idle, containers: *one}, status: {phase: Succeeded}}`) {
		tally.AddPod(&pod)
	}
	var got clusterv1alpha1.ClusterStatus
	got.NodeSummary, got.ResourceSummary = tally.Result(nil)
	want := build.YAML[clusterv1alpha1.ClusterStatus](`
		nodeSummary: {totalNum: 4, readyNum: 3}
		resourceSummary:
			allocatable: {cpu: 8, memory: 64Gi, pods: 20}
			allocated: {cpu: 2500m, pods: 1}
			allocating: {cpu: 1, pods: 1}
			allocatableModelings: [{grade: 0}, {grade: 1, count: 1}, {grade: 2}, {grade: 3, count: 1}, {grade: 4}, {grade: 5}, {grade: 6}, {grade: 7}, {grade: 8}]`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func binding(text string) *workv1alpha2.ResourceBindingSpec {
	return new(build.YAML[workv1alpha2.ResourceBindingSpec](text))
}

func TestFreeLessWhatIsReserved(t *testing.T) {
	cluster := new(build.YAML[clusterv1alpha1.Cluster](`{metadata: {name: a}, status: {resourceSummary: {
		allocatable: {cpu: 10, memory: 50Gi, pods: 110}, allocated: {cpu: 3, memory: 6Gi, pods: 40}, allocating: {cpu: 1, pods: 1}}}}`))
	for spec, want := range map[string]int32{
		"{replicaRequirements: {resourceRequest: {cpu: 750m, memory: 4Gi}}}": 8, "{}": 69,
		"{replicaRequirements: {resourceRequest: {example.com/gpu: 1}}}": 0, "{replicaRequirements: {resourceRequest: {memory: 8Ei}}}": 0,
		"{components: [{name: a, replicas: 1}, {name: b, replicas: 3, replicaRequirements: {resourceRequest: {cpu: 1}}}]}": 2,
	} {
		if got := Free(cluster, RequestOf(binding(spec))); got != want {
			t.Errorf("%s: got %d, want %d", spec, got, want)
		}
	}

	var ledger Ledger
	request, now := RequestOf(binding("{replicaRequirements: {resourceRequest: {cpu: 1}}}")), time.Unix(0, 0)
	expect := func(when string, want int32) {
		t.Helper()
		if got := ledger.Free(cluster, request, now); got != want {
			t.Errorf("%s: got %d, want %d", when, got, want)
		}
	}
	// The decision's copy of the Cluster stays as it is throughout.
	without, with := cluster.Status.ResourceSummary, cluster.Status.ResourceSummary.DeepCopy()
	with.Allocated = Sum(with.Allocated, build.YAML[corev1.ResourceList]("{cpu: 4}"))
	slow := ledger.Reserve("a", request, 4, now)
	ledger.Reserve("a", request, 1, now).Cancel()
	expect("before any survey", 2)
	now = now.Add(10 * time.Second)
	ledger.Surveyed("a", without, now)
	expect("while the pods have not come", 2)
	began := now.Add(time.Second)
	slow.Arrive(began.Add(time.Second))
	now = began.Add(20 * time.Second)
	other := without.DeepCopy()
	other.Allocated = Sum(other.Allocated, build.YAML[corev1.ResourceList]("{memory: 1Gi}"))
	ledger.Surveyed("a", other, began)
	expect("after a slow survey that began before they came", 2)
	if ledger.Surveyed("a", other.DeepCopy(), now) {
		t.Error("a survey that changed nothing says that it did")
	}
	expect("after one that found nothing new", 2)
	ledger.Reserve("a", request, 1, now)
	if !ledger.Surveyed("a", with, now) {
		t.Error("a survey that counted the pods says that nothing has changed")
	}
	expect("after one that counted them", 1)
	now = now.Add(2 * lifetime)
	expect("when the last one's pod has never come", 2)
	ledger.Forget("a")
	expect("when the cluster has left and come back", 6)
}

func TestQuotaRefusesOnlyGrowth(t *testing.T) {
	quota := new(build.YAML[policyv1alpha1.FederatedResourceQuota]("{metadata: {name: q}, spec: {overall: {requests.cpu: 2, pods: 9}}}"))
	usage := func(count int32) Usage {
		u := Usage{}
		u.Add(binding("{replicaRequirements: {resourceRequest: {cpu: 500m}}}"), []workv1alpha2.TargetCluster{{Replicas: count}})
		return u
	}
	for _, c := range []struct {
		before, after int32
		refused       bool
	}{{0, 4, false}, {4, 5, true}, {9, 8, false}, {9, 9, false}} {
		if got := Exceeds(quota, usage(c.before), usage(c.after)); strings.Contains(got, "2500m of requests.cpu") != c.refused || (got != "") != c.refused {
			t.Errorf("from %d to %d: got %q", c.before, c.after, got)
		}
	}
}
