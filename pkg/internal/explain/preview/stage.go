package preview

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// stage is the hub with some objects laid over it. Writes go no further.
type stage struct {
	*hub
	over map[schema.GroupKind]objects
}

func (s stage) put(object *unstructured.Unstructured) {
	ref := model.RefOf(object)
	if s.over[ref.GroupKind] == nil {
		s.over[ref.GroupKind] = objects{}
	}
	s.over[ref.GroupKind][ref] = object
}

func (s stage) Get(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	if object, laid := s.over[ref.GroupKind][ref]; laid {
		return object, nil
	}
	return s.get(ctx, ref)
}

func (s stage) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*unstructured.Unstructured, error) {
	found, err := s.list(ctx, kind, namespace)
	if err != nil {
		return nil, err
	}
	found = maps.Clone(found)
	for ref, object := range s.over[kind] {
		if namespace == "" || ref.Namespace == namespace {
			found[ref] = object
		}
	}
	return slices.Collect(maps.Values(found)), nil
}

func (s stage) Patch(ctx context.Context, ref model.Ref, mergePatch []byte, _ ...string) (*unstructured.Unstructured, error) {
	object, err := s.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(object)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, mergePatch)
	}
	patched := &unstructured.Unstructured{}
	if err == nil {
		err = patched.UnmarshalJSON(text)
	}
	if err == nil {
		s.put(patched)
	}
	return patched, err
}

// typedStage is a stage for the kinds that have a Go type.
type typedStage struct {
	stage  stage
	scheme *runtime.Scheme
	// indexes are by kind; each has one. typed holds the conversions that have been made.
	indexes map[schema.GroupKind]client.IndexerFunc
	typed   map[*unstructured.Unstructured]client.Object
}

func (t typedStage) kindOf(object runtime.Object) schema.GroupVersionKind {
	gvk, _ := apiutil.GVKForObject(object, t.scheme) // the controller uses only kinds of the scheme
	return gvk
}

func (t typedStage) IndexField(_ context.Context, example client.Object, _ string, keys client.IndexerFunc) error {
	t.indexes[t.kindOf(example).GroupKind()] = keys
	return nil
}

func (t typedStage) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := t.kindOf(into).GroupKind()
	object, err := t.stage.Get(ctx, model.Ref{GroupKind: kind, Namespace: key.Namespace, Name: key.Name})
	if err != nil {
		return err
	} else if object == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}

func (t typedStage) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	asked, gvk := (&client.ListOptions{}).ApplyOptions(options), t.kindOf(into)
	gvk.Kind = gvk.Kind[:len(gvk.Kind)-len("List")]
	var wanted string
	if asked.FieldSelector != nil {
		wanted = asked.FieldSelector.Requirements()[0].Value
	}
	found, err := t.stage.List(ctx, gvk.GroupKind(), asked.Namespace)
	if err != nil {
		return err
	}
	var items []runtime.Object
	for _, object := range found {
		if t.typed[object] == nil {
			typed, err := t.scheme.New(gvk)
			if err == nil {
				err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
			}
			if err != nil {
				return err
			}
			t.typed[object] = typed.(client.Object)
		}
		if asked.FieldSelector == nil || slices.Contains(t.indexes[gvk.GroupKind()](t.typed[object]), wanted) {
			items = append(items, t.typed[object])
		}
	}
	return meta.SetList(into, items)
}

func (t typedStage) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	return t.Update(ctx, object)
}

func (t typedStage) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err == nil {
		stored := &unstructured.Unstructured{Object: fields}
		stored.SetManagedFields(nil)
		stored.SetGroupVersionKind(t.kindOf(object))
		t.stage.put(stored)
	}
	return err
}

// Delete is asked only for a binding whose template is gone, which no plan is about.
func (t typedStage) Delete(context.Context, client.Object, ...client.DeleteOption) error { return nil }
