package render

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// KEDA's annotations on a ScaledObject.
const (
	// PausedAnnotation stops KEDA, and leaves the count as it is.
	PausedAnnotation = "autoscaling.keda.sh/paused"
	// PausedReplicasAnnotation has KEDA set a count, and then stop. It beats PausedAnnotation.
	PausedReplicasAnnotation = "autoscaling.keda.sh/paused-replicas"
)

// AutoscalerSettings are the fields of a HorizontalPodAutoscaler or a ScaledObject that a window, a pin or a freeze can
// change. A field that the object lacks is nil.
type AutoscalerSettings struct {
	Min *int32 `json:"min,omitempty"`
	Max *int32 `json:"max,omitempty"`
	// Only a ScaledObject has the others.
	Idle           *int32  `json:"idle,omitempty"`
	Paused         *string `json:"paused,omitempty"`
	PausedReplicas *string `json:"pausedReplicas,omitempty"`
}

var (
	minReplicaCountPath  = []string{"spec", "minReplicaCount"}
	maxReplicaCountPath  = []string{"spec", "maxReplicaCount"}
	idleReplicaCountPath = []string{"spec", "idleReplicaCount"}
)

func isScaledObject(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == targets.ScaledObject
}

// SettingsOf takes an autoscaler of either kind.
func SettingsOf(object *unstructured.Unstructured) AutoscalerSettings {
	if !isScaledObject(object) {
		return AutoscalerSettings{Min: count(object, minReplicasPath...), Max: count(object, maxReplicasPath...)}
	}
	annotation := func(key string) *string {
		if value, set := object.GetAnnotations()[key]; set {
			return &value
		}
		return nil
	}
	return AutoscalerSettings{
		Min: count(object, minReplicaCountPath...), Max: count(object, maxReplicaCountPath...), Idle: count(object, idleReplicaCountPath...),
		Paused: annotation(PausedAnnotation), PausedReplicas: annotation(PausedReplicasAnnotation),
	}
}

// PutOn sets an autoscaler's fields, and removes those that are nil.
func (a AutoscalerSettings) PutOn(object *unstructured.Unstructured) error {
	put := func(value *int32, path []string) error {
		if value == nil {
			unstructured.RemoveNestedField(object.Object, path...)
			return nil
		}
		return unstructured.SetNestedField(object.Object, int64(*value), path...)
	}
	if !isScaledObject(object) {
		return errors.Join(put(a.Min, minReplicasPath), put(a.Max, maxReplicasPath))
	}
	annotate := func(value *string, key string) error {
		if value == nil {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
			return nil
		}
		return unstructured.SetNestedField(object.Object, *value, "metadata", "annotations", key)
	}
	return errors.Join(
		put(a.Min, minReplicaCountPath), put(a.Max, maxReplicaCountPath), put(a.Idle, idleReplicaCountPath),
		annotate(a.Paused, PausedAnnotation), annotate(a.PausedReplicas, PausedReplicasAnnotation),
	)
}

// hasNegativeCount takes nil for no settings.
func (a *AutoscalerSettings) hasNegativeCount() bool {
	isNegative := func(count *int32) bool { return count != nil && *count < 0 }
	return a != nil && (isNegative(a.Min) || isNegative(a.Max) || isNegative(a.Idle))
}
