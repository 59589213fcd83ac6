package templates

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithoutAllocatedPorts returns a copy of an object. Of a Service, it lacks the node ports that the API server picked.
func WithoutAllocatedPorts(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	if object.GroupVersionKind().GroupKind() == (schema.GroupKind{Kind: "Service"}) {
		dropAllocatedPorts(object)
	}
	return object
}

// dropAllocatedPorts takes out of a Service the node ports that the hub picked, which may be taken in a member. They are
// those that no field manager owns, and that can be told only before managedFields are dropped.
func dropAllocatedPorts(service *unstructured.Unstructured) {
	managers := service.GetManagedFields()
	if len(managers) == 0 {
		return
	}
	value, _, _ := unstructured.NestedFieldNoCopy(service.Object, "spec", "ports")
	ports, _ := value.([]any)
	for _, item := range ports {
		port, _ := item.(map[string]any)
		if port["nodePort"] != nil && !nodePortIsOwned(port, managers) {
			delete(port, "nodePort")
		}
	}
}

func nodePortIsOwned(port map[string]any, managers []metav1.ManagedFieldsEntry) bool {
	key := fmt.Sprintf(`k:{"port":%v,"protocol":"%v"}`, port["port"], port["protocol"])
	for _, manager := range managers {
		var owned map[string]any
		if manager.FieldsV1 == nil || json.Unmarshal(manager.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		if _, found, _ := unstructured.NestedFieldNoCopy(owned, "f:spec", "f:ports", key, "f:nodePort"); found {
			return true
		}
	}
	return false
}
