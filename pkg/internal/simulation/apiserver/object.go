package apiserver

import (
	"fmt"
	"reflect"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Object is one version of a stored object. It never changes, and shares most of its content with its other versions, so
// nothing that is reached through it may be modified.
type Object struct {
	model.Ref
	UID        types.UID
	Version    int64
	Generation int64
	// Terminating is true if it has a deletion timestamp.
	Terminating bool
	// Content is the whole object, as in an Unstructured.
	Content map[string]any

	kind     *kind
	managers []*manager
	typed    client.Object
}

func newObject(k *kind, content map[string]any, version int64, managers []*manager) *Object {
	metadata := asMap(content["metadata"])
	o := &Object{
		UID: types.UID(asString(metadata["uid"])), Version: version, Terminating: metadata["deletionTimestamp"] != nil,
		Content: content, kind: k, managers: managers,
	}
	o.Ref = model.Ref{GroupKind: k.GroupKind, Namespace: asString(metadata["namespace"]), Name: asString(metadata["name"])}
	o.Generation, _ = metadata["generation"].(int64)
	return o
}

// Field returns the value at a path of field names, or nil.
func (o *Object) Field(path ...string) any { return lookUp(o.Content, path...) }

// Int returns the number at a path, or zero.
func (o *Object) Int(path ...string) int64 {
	number, _ := o.Field(path...).(int64)
	return number
}

// Text returns the string at a path, or "".
func (o *Object) Text(path ...string) string { return asString(o.Field(path...)) }

// Label returns a label's value, or "".
func (o *Object) Label(key string) string { return o.Text("metadata", "labels", key) }

// Annotation returns an annotation's value, or "".
func (o *Object) Annotation(key string) string { return o.Text("metadata", "annotations", key) }

// Unstructured wraps Content without copying it.
func (o *Object) Unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: o.Content}
}

// Typed returns the object as its Go type, with an empty TypeMeta, or nil if its kind has none. All callers share one value.
func (o *Object) Typed() client.Object {
	if err := o.convert(); err != nil {
		panic(fmt.Sprintf("%v does not fit its Go type: %v", o.Ref, err))
	}
	return o.typed
}

// convert makes the Go value, unless that has been done.
func (o *Object) convert() error {
	if o.typed != nil || o.kind.goType == nil {
		return nil
	}
	typed := reflect.New(o.kind.goType).Interface().(client.Object)
	content := o.Content
	if len(o.managers) > 0 {
		content = with(content, "metadata", without(o.metadata(), "managedFields"))
	}
	if err := decode(content, typed); err != nil {
		return err
	}
	typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	typed.SetManagedFields(managedFieldsEntries(o.managers))
	o.typed = typed
	return nil
}

func (o *Object) metadata() map[string]any { return asMap(o.Content["metadata"]) }

func (o *Object) finalizers() []any { return asList(o.metadata()["finalizers"]) }

func (o *Object) ownerReferences() []any { return asList(o.metadata()["ownerReferences"]) }

// atVersion returns the same object under another resource version, as it is reported when it is deleted.
func (o *Object) atVersion(version int64) *Object {
	metadata := with(o.metadata(), "resourceVersion", formatVersion(version))
	return newObject(o.kind, with(o.Content, "metadata", metadata), version, o.managers)
}

// unstructuredCopy is the caller's to modify. Versions of a kind differ only in name.
func (o *Object) unstructuredCopy(version string) *unstructured.Unstructured {
	content := runtime.DeepCopyJSON(o.Content)
	if version != o.kind.versions[0] && o.kind != scaleKind() {
		content["apiVersion"] = schema.GroupVersion{Group: o.kind.Group, Version: version}.String()
	}
	return &unstructured.Unstructured{Object: content}
}

// metadataCopy is the caller's to modify.
func (o *Object) metadataCopy() *metav1.PartialObjectMetadata {
	partial := &metav1.PartialObjectMetadata{}
	if err := decode(without(o.metadata(), "managedFields"), &partial.ObjectMeta); err != nil {
		panic(fmt.Sprintf("%v has malformed metadata: %v", o.Ref, err))
	}
	for _, entry := range managedFieldsEntries(o.managers) {
		partial.ManagedFields = append(partial.ManagedFields, *entry.DeepCopy())
	}
	return partial
}

func formatVersion(version int64) string { return strconv.FormatInt(version, 10) }

// As returns an object as its Go type T, such as appsv1.Deployment, and nil for nil. The value must not be modified.
func As[T any](o *Object) *T {
	if o == nil {
		return nil
	}
	return any(o.Typed()).(*T)
}

// KindOf returns the kind whose Go type is T. It panics if there is none.
func KindOf[T any]() schema.GroupKind {
	k := tidewayAPI().catalog.byType[reflect.TypeFor[T]()]
	if k == nil {
		panic(fmt.Sprintf("no kind has the Go type %v", reflect.TypeFor[T]()))
	}
	return k.GroupKind
}

// RefOf names an object whose Go type is T.
func RefOf[T any](namespace, name string) model.Ref {
	return model.Ref{GroupKind: KindOf[T](), Namespace: namespace, Name: name}
}

// Find returns the object of type T, or nil. It must not be modified.
func Find[T any](s *Server, namespace, name string) *T {
	return As[T](s.Get(RefOf[T](namespace, name)))
}

// FindAll is Server.List for the objects of type T. They must not be modified.
func FindAll[T any](s *Server, namespace string) []*T {
	objects := s.List(KindOf[T](), namespace)
	typed := make([]*T, len(objects))
	for i, o := range objects {
		typed[i] = As[T](o)
	}
	return typed
}
