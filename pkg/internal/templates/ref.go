package templates

import (
	"cmp"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// Ref names a hub object, whatever its API version. Namespace is empty for a cluster-scoped one.
type Ref struct {
	GroupKind       schema.GroupKind
	Namespace, Name string
}

// NewRef returns the Ref for a reference as users write it.
func NewRef(apiVersion, kind, namespace, name string) Ref {
	return Ref{GroupKind: schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind(), Namespace: namespace, Name: name}
}

// RefOf returns the Ref of an object.
func RefOf(object *unstructured.Unstructured) Ref {
	return NewRef(object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName())
}

// ObjectName is the object's key among those of its kind.
func (r Ref) ObjectName() cache.ObjectName { return cache.NewObjectName(r.Namespace, r.Name) }

// Compare orders by namespace, kind and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.GroupKind.Kind, other.GroupKind.Kind),
		cmp.Compare(r.GroupKind.Group, other.GroupKind.Group), cmp.Compare(r.Name, other.Name))
}

// String reads like "Deployment shop/web".
func (r Ref) String() string { return r.GroupKind.Kind + " " + r.ObjectName().String() }

// Change is a change to a hub object. Old is nil for an addition, and New for a deletion. Both are
// shared and must not be modified.
type Change struct {
	Ref      Ref
	Old, New *unstructured.Unstructured
	// Initial marks an object that was there before its kind was watched: a re-check, not news.
	Initial bool
	// Unwatched marks an object that only seems deleted: its kind's watch has been ended or replaced.
	Unwatched bool
}

// StatusOnly is true if nothing changed but the status and the resource version.
func (c Change) StatusOnly() bool {
	if c.Old == nil || c.New == nil {
		return false
	}
	oldMeta, _ := c.Old.Object["metadata"].(map[string]any)
	newMeta, _ := c.New.Object["metadata"].(map[string]any)
	return equalExcept(oldMeta, newMeta, "resourceVersion", "") && equalExcept(c.Old.Object, c.New.Object, "metadata", "status")
}

func equalExcept(a, b map[string]any, skip1, skip2 string) bool {
	for key, value := range a {
		if key != skip1 && key != skip2 && !reflect.DeepEqual(value, b[key]) {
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
