// Package model holds the value types that every layer shares.
package model

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// FieldManager owns the fields that Tideway writes, on the hub and in members.
const FieldManager = "tideway"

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
