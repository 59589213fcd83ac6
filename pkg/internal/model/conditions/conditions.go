// Package conditions sets status conditions that the API server will accept, whatever text they quote.
package conditions

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxMessage is far below the API's limit, because nobody reads more.
const maxMessage = 2048

// Of returns a condition that is True or False.
func Of(conditionType string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: Shorten(message)}
}

// Set records conditions as observed at a generation and a time, and says whether that changed the list.
func Set(list *[]metav1.Condition, generation int64, now time.Time, conditions ...metav1.Condition) (changed bool) {
	for _, condition := range conditions {
		condition.ObservedGeneration = generation
		condition.LastTransitionTime = metav1.NewTime(now).Rfc3339Copy()
		changed = meta.SetStatusCondition(list, condition) || changed
	}
	return changed
}

// Same says whether two conditions read the same, whenever they were observed.
func Same(a, b metav1.Condition) bool {
	b.ObservedGeneration, b.LastTransitionTime = a.ObservedGeneration, a.LastTransitionTime
	return a == b
}

// Shorten bounds a message, and leaves it as a round trip through JSON would.
func Shorten(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(message, "")
}
