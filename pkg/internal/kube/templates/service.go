package templates

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// dropAllocatedPorts takes out of a Service the node ports that the hub picked, which may be taken in a member. They are
// those that no field manager owns, and that can be told only before managedFields are dropped.
func dropAllocatedPorts(service *unstructured.Unstructured) {
	value, _, _ := unstructured.NestedFieldNoCopy(service.Object, "spec", "ports")
	ports, _ := value.([]any)
	managers := service.GetManagedFields()
	for _, item := range ports {
		port, _ := item.(map[string]any)
		key := fmt.Sprintf(`k:{"port":%v,"protocol":"%v"}`, port["port"], port["protocol"])
		if port["nodePort"] != nil && len(managers) > 0 && !slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool {
			var owned map[string]any
			_ = json.Unmarshal(cmp.Or(entry.FieldsV1, &metav1.FieldsV1{}).GetRawBytes(), &owned) // none owns nothing
			_, found, _ := unstructured.NestedFieldNoCopy(owned, "f:spec", "f:ports", key, "f:nodePort")
			return found
		}) {
			delete(port, "nodePort")
		}
	}
}
