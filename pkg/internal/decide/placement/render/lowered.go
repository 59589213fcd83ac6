package render

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// LoweredAnnotation on a copy holds its Lowered. It is on the copy because that outlives the template, the binding and
// the member's place in the fleet.
const LoweredAnnotation = "tideway.io/lowered"

// Lowered is what a copy would have if no window had lowered it. A field that was not lowered is zero.
type Lowered struct {
	Replicas int32 `json:"replicas,omitempty"`
	// MinReplicas and MaxReplicas are a HorizontalPodAutoscaler's.
	MinReplicas int32 `json:"minReplicas,omitempty"`
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
	// Suspended is true for a CronJob that a window suspended.
	Suspended bool `json:"suspended,omitempty"`
	// Autoscaler is set for a ScaledObject that was changed at all, and for a HorizontalPodAutoscaler under a pin or a freeze.
	Autoscaler *AutoscalerSettings `json:"autoscaler,omitempty"`
}

var (
	minReplicasPath = []string{"spec", "minReplicas"}
	maxReplicasPath = []string{"spec", "maxReplicas"}
	suspendPath     = []string{"spec", "suspend"}
)

// Compare returns what is lower in a copy than in the same copy without windows.
func Compare(bounded, unbounded *unstructured.Unstructured, replicasPath []string) Lowered {
	ifLower := func(path []string) int32 {
		is, would := count(bounded, path...), count(unbounded, path...)
		if is == nil || would == nil || *is >= *would {
			return 0
		}
		return *would
	}
	return Lowered{
		Replicas:    ifLower(replicasPath),
		MinReplicas: ifLower(minReplicasPath),
		MaxReplicas: ifLower(maxReplicasPath),
		Suspended:   suspended(bounded) && !suspended(unbounded),
	}
}

func suspended(object *unstructured.Unstructured) bool {
	value, _, _ := unstructured.NestedBool(object.Object, suspendPath...)
	return value
}

// String is the annotation's value.
func (l Lowered) String() string { return loweredFormat.Write(l) }

var loweredFormat = record.Format[Lowered]{Key: LoweredAnnotation + " in the member", Version: 1, Check: Lowered.check}

// check refuses what no hub writes.
func (l Lowered) check() error {
	switch {
	case l == Lowered{}:
		return errors.New("it has nothing to restore")
	case min(l.Replicas, l.MinReplicas, l.MaxReplicas) < 0 || l.Autoscaler.hasNegativeCount():
		return errors.New("it has a negative count")
	}
	return nil
}

// Raise gives a member's object back what its LoweredAnnotation says, and removes that. It lowers nothing but an
// autoscaler's bounds.
func Raise(object *unstructured.Unstructured, replicasPath []string) error {
	text, lowered := object.GetAnnotations()[LoweredAnnotation]
	if !lowered {
		return nil
	}
	l, err := loweredFormat.Read(text)
	if err != nil {
		return err
	}
	raise := func(path []string, to int32) error {
		if is := count(object, path...); is == nil || *is >= to {
			return nil
		}
		return unstructured.SetNestedField(object.Object, int64(to), path...)
	}
	err = errors.Join(raise(replicasPath, l.Replicas), raise(minReplicasPath, l.MinReplicas), raise(maxReplicasPath, l.MaxReplicas))
	if l.Suspended {
		err = errors.Join(err, unstructured.SetNestedField(object.Object, false, suspendPath...))
	}
	if l.Autoscaler != nil {
		err = errors.Join(err, l.Autoscaler.PutOn(object))
	}
	// The copy no longer has the content that its hash stands for.
	annotations := object.GetAnnotations()
	delete(annotations, HashAnnotation)
	delete(annotations, LoweredAnnotation)
	object.SetAnnotations(annotations)
	return err
}
