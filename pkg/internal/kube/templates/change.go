package templates

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Change is a change to a hub object. Old is nil for an addition, and New for a deletion. Both are
// shared and must not be modified.
type Change struct {
	Ref      model.Ref
	Old, New *unstructured.Unstructured
	// Initial marks an object that was there before its kind was watched: a re-check, not news.
	Initial bool
	// Unwatched marks an object that only seems deleted: its kind's watch has been ended or replaced.
	Unwatched bool
}

// StatusOnly is true if nothing changed but the status, the resource version, and who owns the count.
func (c Change) StatusOnly() bool {
	if c.Old == nil || c.New == nil {
		return false
	}
	oldMeta, _ := c.Old.Object["metadata"].(map[string]any)
	newMeta, _ := c.New.Object["metadata"].(map[string]any)
	return equalExcept(oldMeta, newMeta, "resourceVersion", history.WriterKey) && equalExcept(c.Old.Object, c.New.Object, "metadata", "status")
}

func equalExcept(a, b map[string]any, skip1, skip2 string) bool {
	for key, value := range a {
		if key != skip1 && key != skip2 && !equalValues(value, b[key]) {
			return false
		}
	}
	for key := range b {
		if _, shared := a[key]; !shared && key != skip1 && key != skip2 {
			return false
		}
	}
	return true
}

// equalValues is reflect.DeepEqual for decoded JSON. That has no cycles, so no record is kept of what has been visited.
func equalValues(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, is := b.(map[string]any)
		return is && maps.EqualFunc(a, b, equalValues)
	case []any:
		b, is := b.([]any)
		return is && slices.EqualFunc(a, b, equalValues)
	}
	return reflect.DeepEqual(a, b)
}
