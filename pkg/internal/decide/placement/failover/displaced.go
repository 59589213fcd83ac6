package failover

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// memory is how long a cluster is avoided after it looks well again, if the policy asks for no return. A taint
// that is gone needs none.
const memory = 10 * time.Minute

// Recover notes whether a cluster that lost replicas is well, and says whether that has lasted long enough.
func Recover(d *bindings.Displacement, well bool, returnAfter *int32, now time.Time) (recovered bool, again time.Time) {
	if !well {
		d.WellSince = time.Time{}
		return false, again
	}
	if d.WellSince.IsZero() {
		d.WellSince = now.UTC()
	}
	again = d.WellSince
	switch {
	case returnAfter != nil:
		again = again.Add(seconds(*returnAfter))
	case !d.Tainted:
		again = again.Add(memory)
	}
	return !now.Before(again), again
}

// Stuck counts the pods that no node has been found for since a time. surplus is how many pods the workload has beyond
// its count. Those do not count: a spill that has taken them off already would take them again.
func Stuck(pods []corev1.Pod, since time.Time, surplus int32) (count int32) {
	for i := range pods {
		if pods[i].DeletionTimestamp == nil && slices.ContainsFunc(pods[i].Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && !c.LastTransitionTime.After(since)
		}) {
			count++
		}
	}
	return max(0, count-max(0, surplus))
}
