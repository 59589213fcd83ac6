package revision

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// CanRestart says whether a change to an object's pod template replaces its pods. A Job's cannot change.
func CanRestart(template *unstructured.Unstructured) bool {
	switch template.GroupVersionKind().GroupKind().String() {
	case "Job.batch", "ReplicaSet.apps", "ReplicationController":
		return false
	}
	_, hasContainers, _ := unstructured.NestedFieldNoCopy(template.Object, "spec", "template", "spec", "containers")
	// A custom kind's schema may have no place for the annotation.
	_, hasMetadata, _ := unstructured.NestedFieldNoCopy(template.Object, "spec", "template", "metadata")
	return hasContainers && hasMetadata
}

// WithConfigHash returns a copy of a template whose pods have the hash. It returns the template itself if there is no hash.
func WithConfigHash(template *unstructured.Unstructured, hash string) *unstructured.Unstructured {
	if hash == "" || !CanRestart(template) {
		return template
	}
	template = template.DeepCopy()
	// A member will refuse annotations that are no object.
	_ = unstructured.SetNestedField(template.Object, hash, "spec", "template", "metadata", "annotations", rolloutv1alpha1.ConfigAnnotation)
	return template
}
