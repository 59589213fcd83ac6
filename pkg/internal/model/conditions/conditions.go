// Package conditions sets status conditions that the API server will accept, whatever text they quote.
package conditions

import (
	"strings"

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

// Set records conditions as observed at a generation, and says whether that changed the list.
func Set(list *[]metav1.Condition, generation int64, conditions ...metav1.Condition) (changed bool) {
	for _, condition := range conditions {
		condition.ObservedGeneration = generation
		changed = meta.SetStatusCondition(list, condition) || changed
	}
	return changed
}

// Shorten bounds a message, and leaves it as a round trip through JSON would.
func Shorten(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(message, "")
}
