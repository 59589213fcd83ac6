// Package capacity sums a member's nodes and pods one at a time, so that they need not all be in memory.
package capacity

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Sums is a Tally at one moment. It is never modified.
type Sums struct {
	nodes   clusterv1alpha1.NodeSummary
	summary clusterv1alpha1.ResourceSummary
	// free has an entry for each node that can take pods.
	free []corev1.ResourceList
}

// Equal is true if both give the same Result for any models. other may be nil.
func (s *Sums) Equal(other *Sums) bool {
	return other != nil && s.nodes == other.nodes && equality.Semantic.DeepEqual(s.summary, other.summary) && equality.Semantic.DeepEqual(s.free, other.free)
}

// Result returns the sums, with the nodes graded by models, or by the default grades if there are none.
func (s *Sums) Result(models []clusterv1alpha1.ResourceModel) (*clusterv1alpha1.NodeSummary, *clusterv1alpha1.ResourceSummary) {
	if len(models) == 0 {
		models = defaultModels()
	}
	models = slices.SortedFunc(slices.Values(models), func(a, b clusterv1alpha1.ResourceModel) int { return cmp.Compare(a.Grade, b.Grade) })
	nodes, summary := s.nodes, *s.summary.DeepCopy()
	for _, model := range models {
		summary.AllocatableModelings = append(summary.AllocatableModelings, clusterv1alpha1.AllocatableModeling{Grade: model.Grade})
	}
	for _, free := range s.free {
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
