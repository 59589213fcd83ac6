package conditions

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SetAt is Set for a decider: a condition that changes its status does so at the time given, and not by the wall clock.
func SetAt(list *[]metav1.Condition, generation int64, now time.Time, conditions ...metav1.Condition) (changed bool) {
	for _, condition := range conditions {
		condition.LastTransitionTime = metav1.NewTime(now)
		changed = Set(list, generation, condition) || changed
	}
	return changed
}

// Same says whether two conditions read the same, whenever they were observed.
func Same(a, b metav1.Condition) bool {
	b.ObservedGeneration, b.LastTransitionTime = a.ObservedGeneration, a.LastTransitionTime
	return a == b
}
