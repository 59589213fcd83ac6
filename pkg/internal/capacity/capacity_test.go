package capacity

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/build"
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
