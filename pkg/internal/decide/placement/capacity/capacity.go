// Package capacity sums a member's nodes and pods one at a time, so that they need not all be in memory.
package capacity

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Tally is a sum in progress. Add every node before any pod. The zero value is empty.
type Tally struct {
	nodes   clusterv1alpha1.NodeSummary
	summary clusterv1alpha1.ResourceSummary
	// free has an entry for each node that can take pods.
	free map[string]corev1.ResourceList
}

// AddNode counts a node. Its resources count only if it is Ready and not cordoned.
func (t *Tally) AddNode(node *corev1.Node) {
	t.nodes.TotalNum++
	if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		return
	}
	t.nodes.ReadyNum++
	if node.Spec.Unschedulable {
		return
	}
	if t.free == nil {
		t.free = map[string]corev1.ResourceList{}
	}
	t.free[node.Name] = Sum(corev1.ResourceList{}, node.Status.Allocatable)
	t.summary.Allocatable = Sum(t.summary.Allocatable, node.Status.Allocatable)
}

// AddPod counts an unfinished pod that waits for a node, or runs on one whose resources count.
func (t *Tally) AddPod(pod *corev1.Pod) {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return
	}
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	if pod.Spec.NodeName == "" {
		t.summary.Allocating = Sum(t.summary.Allocating, requests)
	} else if free, counted := t.free[pod.Spec.NodeName]; counted {
		t.summary.Allocated = Sum(t.summary.Allocated, requests)
		for name, request := range requests {
			left := free[name]
			left.Sub(request)
			free[name] = left
		}
	}
}

// Result returns the sums, with the nodes graded by models, or by the default grades if there are none.
func (t *Tally) Result(models []clusterv1alpha1.ResourceModel) (*clusterv1alpha1.NodeSummary, *clusterv1alpha1.ResourceSummary) {
	if len(models) == 0 {
		models = defaultModels()
	}
	models = slices.SortedFunc(slices.Values(models), func(a, b clusterv1alpha1.ResourceModel) int { return cmp.Compare(a.Grade, b.Grade) })
	nodes, summary := t.nodes, t.summary
	for _, model := range models {
		summary.AllocatableModelings = append(summary.AllocatableModelings, clusterv1alpha1.AllocatableModeling{Grade: model.Grade})
	}
	for _, free := range t.free {
		grade := len(models) - 1
		for grade > 0 && slices.ContainsFunc(models[grade].Ranges, func(r clusterv1alpha1.ResourceModelRange) bool { return r.Min.Cmp(free[r.Name]) > 0 }) {
			grade--
		}
		summary.AllocatableModelings[grade].Count++
	}
	return &nodes, &summary
}

func defaultModels() []clusterv1alpha1.ResourceModel {
	cores := []int64{0, 1, 2, 4, 8, 16, 32, 64, 128}
	gibibytes := []int64{0, 4, 16, 32, 64, 128, 256, 512, 1024}
	models := make([]clusterv1alpha1.ResourceModel, len(cores))
	for i := range models {
		models[i] = clusterv1alpha1.ResourceModel{Grade: int32(i), Ranges: []clusterv1alpha1.ResourceModelRange{
			{Name: corev1.ResourceCPU, Min: *resource.NewQuantity(cores[i], resource.DecimalSI)},
			{Name: corev1.ResourceMemory, Min: *resource.NewQuantity(gibibytes[i]<<30, resource.BinarySI)},
		}}
	}
	return models
}

// Sum adds to the first list, which may be nil, and returns it.
func Sum(sum, more corev1.ResourceList) corev1.ResourceList {
	if sum == nil {
		sum = corev1.ResourceList{}
	}
	for name, amount := range more {
		total := sum[name]
		total.Add(amount)
		sum[name] = total
	}
	return sum
}
