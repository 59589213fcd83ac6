package failover

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestStuck(t *testing.T) {
	since := time.Unix(100, 0)
	unschedulable := func(from int64) (pod corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.Unix(from, 0)}}
		return pod
	}
	old, recent, leaving := unschedulable(100), unschedulable(101), unschedulable(0)
	leaving.DeletionTimestamp = new(metav1.NewTime(since))
	for name, c := range map[string]struct {
		pods          []corev1.Pod
		surplus, want int32
	}{
		"only those that have waited":       {[]corev1.Pod{old, recent, leaving, {}}, 0, 1},
		"none that a spill has taken off":   {[]corev1.Pod{old, old}, 2, 0},
		"those beyond a rollout's surge":    {[]corev1.Pod{old, old, old}, 1, 2},
		"a surplus whose pods have gone":    {nil, 2, 0},
		"pods that are missing are not any": {[]corev1.Pod{old}, -3, 1},
	} {
		if got := Stuck(c.pods, since, c.surplus); got != c.want {
			t.Errorf("%s: %d are stuck, want %d", name, got, c.want)
		}
	}
}
