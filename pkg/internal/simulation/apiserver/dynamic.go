package apiserver

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// Dynamic returns the client for objects of any kind.
func (c *Client) Dynamic() dynamic.Interface { return dynamicClient{c} }

type dynamicClient struct{ client *Client }

func (d dynamicClient) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return dynamicResource{endpoint{client: d.client, resource: resource}}
}

type dynamicResource struct{ endpoint }

func (d dynamicResource) Namespace(namespace string) dynamic.ResourceInterface {
	d.namespace = namespace
	return d
}

func (d dynamicResource) result(o *Object, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	return o.unstructuredCopy(d.resource.Version), nil
}

func (d dynamicResource) Get(ctx context.Context, name string, _ metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return d.result(d.get(ctx, name, strings.Join(subresources, "/")))
}

func (d dynamicResource) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	answer, err := d.list(ctx, options)
	if err != nil {
		return nil, err
	}
	return answer.unstructuredCopy(d.resource.GroupVersion()), nil
}

func (l listing) unstructuredCopy(version schema.GroupVersion) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{Items: make([]unstructured.Unstructured, len(l.objects))}
	list.SetGroupVersionKind(version.WithKind(l.kind.Kind + "List"))
	list.SetResourceVersion(formatVersion(l.version))
	for i, o := range l.objects {
		list.Items[i] = *o.unstructuredCopy(version.Version)
	}
	return list
}

func (d dynamicResource) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return d.watch(ctx, options, func(o *Object) runtime.Object { return o.unstructuredCopy(d.resource.Version) })
}

func (d dynamicResource) Create(ctx context.Context, object *unstructured.Unstructured, options metav1.CreateOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return d.result(d.put(ctx, Create, object.Object, writeOptions{strings.Join(subresources, "/"), options.FieldManager, options.DryRun}))
}

func (d dynamicResource) Update(ctx context.Context, object *unstructured.Unstructured, options metav1.UpdateOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return d.result(d.put(ctx, Update, object.Object, writeOptions{strings.Join(subresources, "/"), options.FieldManager, options.DryRun}))
}

func (d dynamicResource) UpdateStatus(ctx context.Context, object *unstructured.Unstructured, options metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	return d.Update(ctx, object, options, statusSubresource)
}

func (d dynamicResource) Patch(ctx context.Context, name string, patchType types.PatchType, body []byte, options metav1.PatchOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return d.result(d.patch(ctx, name, patchType, body, options, strings.Join(subresources, "/")))
}

func (d dynamicResource) Apply(ctx context.Context, name string, object *unstructured.Unstructured, options metav1.ApplyOptions, subresources ...string) (*unstructured.Unstructured, error) {
	body, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return d.Patch(ctx, name, types.ApplyPatchType, body, options.ToPatchOptions(), subresources...)
}

func (d dynamicResource) ApplyStatus(ctx context.Context, name string, object *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	return d.Apply(ctx, name, object, options, statusSubresource)
}

func (d dynamicResource) Delete(ctx context.Context, name string, options metav1.DeleteOptions, _ ...string) error {
	_, err := d.delete(ctx, name, options)
	return err
}

func (d dynamicResource) DeleteCollection(ctx context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	return d.deleteCollection(ctx, options, selection)
}
