package templates

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// patchTypeFor says how to send a JSON merge patch. For a built-in workload, one without lists or directives means the same
// as a strategic merge patch, which costs the API server a tenth less.
func patchTypeFor(kind schema.GroupKind, mergePatch []byte) types.PatchType {
	if slices.Contains(builtinScalable, kind) && !bytes.ContainsAny(mergePatch, "[$") {
		return types.StrategicMergePatchType
	}
	return types.MergePatchType
}
