package templates

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// WithoutAllocatedPorts returns a copy of an object. Of a Service, it lacks the node ports that the API server picked.
func WithoutAllocatedPorts(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object = object.DeepCopy(); object.GroupVersionKind().GroupKind() == (schema.GroupKind{Kind: "Service"}) {
		dropAllocatedPorts(object)
	}
	return object
}
