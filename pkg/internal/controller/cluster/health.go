package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// debounceFor is how long a change of health must last before Ready follows it.
const debounceFor = 30 * time.Second

func ready() metav1.Condition {
	return conditions.Of(clusterv1alpha1.ClusterConditionReady, true, clusterv1alpha1.ReasonClusterReady, "the member is healthy")
}

func notReady(reason string, err error) metav1.Condition {
	return conditions.Of(clusterv1alpha1.ClusterConditionReady, false, reason, err.Error())
}

// readyDebouncer keeps a flapping member from flapping the Ready condition.
type readyDebouncer struct {
	// since is when observations began to differ from the condition.
	since time.Time
}

// next returns the condition to store. While it holds back a change, wait says for how much longer. trusted lets
// good news through at once: it is for the first answer to new credentials.
func (d *readyDebouncer) next(stored *metav1.Condition, seen metav1.Condition, trusted bool, now time.Time) (verdict metav1.Condition, wait time.Duration) {
	switch {
	case stored == nil || stored.Status == metav1.ConditionUnknown || trusted && seen.Status == metav1.ConditionTrue:
	case stored.Status == seen.Status:
		if stored.Reason == clusterv1alpha1.ReasonClusterNotReachable && seen.Reason == stored.Reason && stored.ObservedGeneration == seen.ObservedGeneration {
			seen = *stored // network errors quote port numbers, and each would be a write
		}
	default:
		if d.since.IsZero() {
			d.since = now
		}
		if wait = d.since.Add(debounceFor).Sub(now); wait > 0 {
			return *stored, wait
		}
		return seen, 0 // since stands until the stored condition agrees, in case this write fails
	}
	d.since = time.Time{}
	return seen, 0
}

// taints returns a Cluster's taints with ours in line with its Ready condition.
func taints(cluster *clusterv1alpha1.Cluster, now time.Time) []corev1.Taint {
	var want string
	switch ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady); {
	case ready == nil:
		// The first look takes a moment, and placement passes over the cluster until then.
	case ready.Status == metav1.ConditionUnknown:
		want = clusterv1alpha1.TaintUnreachable
	case ready.Status == metav1.ConditionFalse:
		want = clusterv1alpha1.TaintNotReady
	}
	ours := func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule && (t.Key == clusterv1alpha1.TaintNotReady || t.Key == clusterv1alpha1.TaintUnreachable)
	}
	list := slices.DeleteFunc(slices.Clone(cluster.Spec.Taints), func(t corev1.Taint) bool { return ours(t) && t.Key != want })
	if want != "" && !slices.ContainsFunc(list, ours) {
		list = append(list, corev1.Taint{Key: want, Effect: corev1.TaintEffectNoSchedule})
	}
	for i := range list {
		if list[i].Effect == corev1.TaintEffectNoExecute && list[i].TimeAdded == nil {
			list[i].TimeAdded = &metav1.Time{Time: now}
		}
	}
	return list
}
