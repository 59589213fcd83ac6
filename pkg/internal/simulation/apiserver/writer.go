package apiserver

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// Writer changes objects for a simulation's users and models. It follows the same rules as a Client and gets the same
// errors, but passes no Interceptor, and always reaches the server.
//
// Its methods take a Go type or an Unstructured, neither modify nor keep it, and return the stored version. Patches are the
// cheapest writes. They hold what an Unstructured may, and also int and int32.
type Writer struct {
	server *Server
	name   string
}

// Writer returns one whose name is both the Writer of its changes and their field manager.
func (s *Server) Writer(name string) Writer { return Writer{server: s, name: name} }

// Create keeps the object's status, unlike a Client's.
func (w Writer) Create(object client.Object) (*Object, error) {
	attempt, content, err := w.beginWith(Create, object, "")
	if err != nil {
		return nil, err
	}
	return w.server.create(attempt, content)
}

// Update replaces all but the status. Without a resource version it does so whatever is stored.
func (w Writer) Update(object client.Object) (*Object, error) { return w.update(object, "") }

// UpdateStatus is Update for the status.
func (w Writer) UpdateStatus(object client.Object) (*Object, error) {
	return w.update(object, statusSubresource)
}

func (w Writer) update(object client.Object, subresource string) (*Object, error) {
	attempt, content, err := w.beginWith(Update, object, subresource)
	if err != nil {
		return nil, err
	}
	return w.server.update(attempt, content)
}

// Apply is a forced server-side apply.
func (w Writer) Apply(object client.Object) (*Object, error) {
	attempt, content, err := w.beginWith(Apply, object, "")
	if err != nil {
		return nil, err
	}
	attempt.force = true
	return w.server.apply(attempt, with(content, "kind", attempt.kind.Kind))
}

// Patch is a merge patch of all but the status. A nil value removes a field.
func (w Writer) Patch(ref model.Ref, patch map[string]any) (*Object, error) {
	attempt, err := w.begin(Patch, ref, "")
	if err != nil {
		return nil, err
	}
	return w.server.patch(attempt, types.MergePatchType, patch)
}

// SetStatus replaces the whole status.
func (w Writer) SetStatus(ref model.Ref, status map[string]any) (*Object, error) {
	attempt, err := w.begin(Update, ref, statusSubresource)
	if err != nil {
		return nil, err
	}
	return w.server.update(attempt, map[string]any{"status": status})
}

// Scale sets the count through the scale subresource, as kubectl scale and an autoscaler do.
func (w Writer) Scale(ref model.Ref, replicas int32) error {
	attempt, err := w.begin(Update, ref, scaleSubresource)
	if err != nil {
		return err
	}
	_, err = w.server.update(attempt, map[string]any{"spec": map[string]any{"replicas": replicas}})
	return err
}

// Delete leaves the dependents to Cleanups, as kubectl delete does.
func (w Writer) Delete(ref model.Ref) error {
	return w.DeleteWith(ref, metav1.DeletePropagationBackground)
}

// DeleteWith is Delete with another policy for the dependents.
func (w Writer) DeleteWith(ref model.Ref, policy metav1.DeletionPropagation) error {
	attempt, err := w.begin(Delete, ref, "")
	if err != nil {
		return err
	}
	_, err = w.server.delete(attempt, metav1.DeleteOptions{PropagationPolicy: &policy})
	return err
}

// Edit updates the object of type T with what edit makes of a copy. The status stays as it is.
func Edit[T any](w Writer, namespace, name string, edit func(*T)) (*Object, error) {
	return editAndUpdate(w, RefOf[T](namespace, name), "", edit)
}

// EditStatus is Edit for the status.
func EditStatus[T any](w Writer, namespace, name string, edit func(*T)) (*Object, error) {
	return editAndUpdate(w, RefOf[T](namespace, name), statusSubresource, edit)
}

func editAndUpdate[T any](w Writer, ref model.Ref, subresource string, edit func(*T)) (*Object, error) {
	attempt, err := w.begin(Update, ref, subresource)
	if err != nil {
		return nil, err
	}
	stored := w.server.Get(ref)
	if stored == nil {
		return nil, attempt.notFound()
	}
	edited := stored.Typed().DeepCopyObject().(client.Object)
	edited.SetManagedFields(nil)
	edit(any(edited).(*T))
	return w.update(edited, subresource)
}

func (w Writer) begin(verb Verb, ref model.Ref, subresource string) (write, error) {
	k := w.server.catalog.byKind[ref.GroupKind]
	if k == nil {
		return write{}, &meta.NoKindMatchError{GroupKind: ref.GroupKind}
	}
	if !k.serves(subresource) {
		return write{}, errNoSuchResource()
	}
	attempt := write{kind: k, name: ref.Name, subresource: subresource, verb: verb, writer: w.name, manager: w.name, direct: true}
	if k.is(namespaced) {
		attempt.namespace = ref.Namespace
	}
	return attempt, nil
}

func (w Writer) beginWith(verb Verb, object client.Object, subresource string) (write, map[string]any, error) {
	gvk, err := kindOfObject(object)
	if err != nil {
		return write{}, nil, err
	}
	attempt, err := w.begin(verb, model.Ref{GroupKind: gvk.GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}, subresource)
	if err != nil {
		return write{}, nil, err
	}
	content, err := contentOf(object)
	return attempt, content, err
}

// contentOf does not copy an Unstructured.
func contentOf(object runtime.Object) (map[string]any, error) {
	if untyped, isUntyped := object.(*unstructured.Unstructured); isUntyped {
		return untyped.Object, nil
	}
	return encode(object)
}

// kindOfObject goes by the Go type, unless that serves all kinds.
func kindOfObject(object runtime.Object) (schema.GroupVersionKind, error) {
	if k := tidewayAPI().catalog.byType[reflect.TypeOf(object).Elem()]; k != nil {
		return scheme.Direct(k.groupVersion().WithKind(k.Kind)), nil
	}
	if gvk := object.GetObjectKind().GroupVersionKind(); gvk.Kind != "" {
		return gvk, nil
	}
	kinds, _, err := Scheme().ObjectKinds(object)
	if err != nil {
		return schema.GroupVersionKind{}, fmt.Errorf("finding the kind of a %T: %w", object, err)
	}
	return kinds[0], nil
}
