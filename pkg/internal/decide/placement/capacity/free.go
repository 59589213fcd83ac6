package capacity

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Request is what one replica takes, in thousandths, its place among the pods included.
type Request []Amount

// Amount is a part of a Request.
type Amount struct {
	Name  corev1.ResourceName
	Milli int64
}

// RequestOf is for a binding's replica, or for all its components together.
func RequestOf(spec *workv1alpha2.ResourceBindingSpec) (request Request) {
	sum := map[corev1.ResourceName]int64{}
	add := func(count int32, needs *workv1alpha2.ComponentRequirements) {
		sum[corev1.ResourcePods] += 1000 * int64(count)
		for name, amount := range ptr.Deref(needs, workv1alpha2.ComponentRequirements{}).ResourceRequest {
			sum[name] = plus(sum[name], Times(milli(amount), int64(count)))
		}
	}
	for _, component := range spec.Components {
		add(component.Replicas, component.ReplicaRequirements)
	}
	if len(spec.Components) == 0 {
		add(1, &cmp.Or(spec.ReplicaRequirements, &workv1alpha2.ReplicaRequirements{}).ComponentRequirements)
	}
	for _, name := range slices.Sorted(maps.Keys(sum)) {
		if sum[name] > 0 {
			request = append(request, Amount{name, sum[name]})
		}
	}
	return request
}

// huge is where amounts stop growing, so that a few of them still add up without overflow.
const huge = math.MaxInt64 / 4

func milli(amount resource.Quantity) int64 {
	if amount.AsApproximateFloat64() >= huge/1000 {
		return huge
	}
	return amount.MilliValue()
}

func plus(a, b int64) int64 { return min(a+b, huge) }

// Times multiplies amounts that are not negative, without overflow.
func Times(amount, count int64) int64 {
	if count > 0 && amount > huge/count {
		return huge
	}
	return amount * count
}

// Free is how many more replicas fit in a cluster. It goes by the sums, as if the nodes were one.
func Free(cluster *clusterv1alpha1.Cluster, request Request) int32 {
	return free(cluster.Status.ResourceSummary, request, nil)
}

func free(summary *clusterv1alpha1.ResourceSummary, request Request, reserved map[corev1.ResourceName]int64) int32 {
	if summary == nil {
		return 0
	}
	fit := int64(math.MaxInt32)
	for _, part := range request {
		left := milli(summary.Allocatable[part.Name]) - milli(summary.Allocated[part.Name]) - reserved[part.Name]
		if waiting, found := summary.Allocating[part.Name]; found {
			left -= milli(waiting)
		}
		fit = min(fit, max(0, left/part.Milli))
	}
	return int32(fit)
}
