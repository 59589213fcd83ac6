package dispatch

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// boundInMember are the kinds whose spec a member fills in, with values that must not be taken away again.
var boundInMember = []string{"PersistentVolume", "PersistentVolumeClaim", "Pod", "Job.batch", "ServiceAccount"}

// adopt prepares a stranger's object for our first apply. An apply removes only fields that it owned before, so we
// take over the spec fields of whoever wrote the object. Otherwise a container that the template lacks would stay.
func (o object) adopt(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	klog.FromContext(ctx).Info("Adopting an object", "object", o.ref)
	if o.kind.GVK == namespaceKind.GVK {
		return o.keepNamespace(ctx, o.ref.Name)
	}
	if slices.Contains(boundInMember, o.ref.GroupKind.String()) {
		return live, nil
	}
	taken := map[string]any{}
	var entries []map[string]any
	for _, entry := range delivery.ManagedFields(live) {
		if fields, _ := entry["fieldsV1"].(map[string]any); entry["subresource"] == nil && entry["apiVersion"] == live.GetAPIVersion() {
			for key, set := range fields {
				if delivery.IsOurApply(entry) || key != "f:metadata" && key != "f:status" {
					unite(taken, map[string]any{key: set})
					delete(fields, key)
				}
			}
			if len(fields) == 0 {
				continue
			}
		}
		entries = append(entries, entry)
	}
	if len(taken) == 0 {
		return live, nil
	}
	entries = append(entries, map[string]any{
		"manager": model.FieldManager, "operation": metav1.ManagedFieldsOperationApply,
		"apiVersion": live.GetAPIVersion(), "fieldsType": "FieldsV1", "fieldsV1": taken,
	})
	return patchMetadata(ctx, o.client, o.ref.Name, map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries})
}

func unite(into, more map[string]any) {
	for key, set := range more {
		have, exists := into[key].(map[string]any)
		if children, _ := set.(map[string]any); exists {
			unite(have, children)
		} else {
			into[key] = set
		}
	}
}

func patchMetadata(ctx context.Context, client dynamic.ResourceInterface, name string, metadata map[string]any) (*unstructured.Unstructured, error) {
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
}
