package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// ControllerRuntime returns controller-runtime's client, without a cache. If onWrite is not nil, it hears the answer to
// each write that succeeded. If the object is gone, that has the version of its deletion.
func (c *Client) ControllerRuntime(onWrite func(*Object)) client.Client {
	return controllerClient{client: c, onWrite: onWrite}
}

// Mapping says how the server serves the kind of an object, or of a list's items. It sends no request.
func (c *Client) Mapping(object runtime.Object) (meta.RESTMapping, error) {
	gvk, err := kindOfObject(object)
	if err != nil {
		return meta.RESTMapping{}, err
	}
	if _, isList := object.(client.ObjectList); isList {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	k := c.server.catalog.byKind[gvk.GroupKind()]
	if k == nil {
		return meta.RESTMapping{}, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
	}
	return meta.RESTMapping{GroupVersionKind: gvk, Resource: gvk.GroupVersion().WithResource(k.plural), Scope: k.scope()}, nil
}

func (k *kind) scope() meta.RESTScope {
	if k.is(namespaced) {
		return meta.RESTScopeNamespace
	}
	return meta.RESTScopeRoot
}

type controllerClient struct {
	client  *Client
	onWrite func(*Object)
}

func (c controllerClient) endpoint(object runtime.Object, namespace string) (endpoint, error) {
	mapping, err := c.client.Mapping(object)
	if mapping.Scope == meta.RESTScopeRoot {
		namespace = ""
	}
	return endpoint{client: c.client, resource: mapping.Resource, namespace: namespace}, err
}

// copyInto fills a Go type, an Unstructured or a PartialObjectMetadata.
func (o *Object) copyInto(target runtime.Object, version string) {
	switch target := target.(type) {
	case *unstructured.Unstructured:
		*target = *o.unstructuredCopy(version)
	case *metav1.PartialObjectMetadata:
		target.ObjectMeta = o.metadataCopy().ObjectMeta
	default:
		reflect.ValueOf(target).Elem().Set(reflect.ValueOf(o.Typed().DeepCopyObject()).Elem())
	}
}

// copyInto fills a list of a Go type or of PartialObjectMetadata.
func (l listing) copyInto(list client.ObjectList) error {
	_, wantsMetadata := list.(*metav1.PartialObjectMetadataList)
	items := make([]runtime.Object, len(l.objects))
	for i, o := range l.objects {
		if wantsMetadata {
			items[i] = o.metadataCopy()
		} else {
			items[i] = o.Typed().DeepCopyObject()
		}
	}
	list.SetResourceVersion(formatVersion(l.version))
	return meta.SetList(list, items)
}

func (c controllerClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	return c.get(ctx, key, object, "", object)
}

func (c controllerClient) get(ctx context.Context, key client.ObjectKey, object client.Object, subresource string, into client.Object) error {
	e, err := c.endpoint(object, key.Namespace)
	if err != nil {
		return err
	}
	found, err := e.get(ctx, key.Name, subresource)
	if err == nil {
		found.copyInto(into, e.resource.Version)
	}
	return err
}

func (c controllerClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	e, err := c.endpoint(list, options.Namespace)
	if err != nil {
		return err
	}
	answer, err := e.list(ctx, *options.AsListOptions())
	if err != nil {
		return err
	}
	if untyped, isUntyped := list.(*unstructured.UnstructuredList); isUntyped {
		*untyped = *answer.unstructuredCopy(e.resource.GroupVersion())
		return nil
	}
	return answer.copyInto(list)
}

// write sends a request about an object, and leaves the answer in into, unless that is nil.
func (c controllerClient) write(object, into client.Object, dryRun []string, send func(endpoint) (*Object, error)) error {
	e, err := c.endpoint(object, object.GetNamespace())
	if err != nil {
		return err
	}
	written, err := send(e)
	if err != nil {
		return err
	}
	if into != nil {
		written.copyInto(into, e.resource.Version)
	}
	if c.onWrite != nil && len(dryRun) == 0 {
		c.onWrite(written)
	}
	return nil
}

func (c controllerClient) put(ctx context.Context, verb Verb, object, body client.Object, options writeOptions) error {
	content, err := contentOf(body)
	if err != nil {
		return err
	}
	if body.GetName() == "" {
		content = withPath(content, object.GetName(), "metadata", "name")
	}
	return c.write(object, body, options.dryRun, func(e endpoint) (*Object, error) { return e.put(ctx, verb, content, options) })
}

func (c controllerClient) patch(ctx context.Context, object, body client.Object, patch client.Patch, options *client.PatchOptions, subresource string) error {
	data, err := patch.Data(body)
	if err != nil {
		return err
	}
	if options.FieldManager == "" {
		options.FieldManager = model.FieldManager
	}
	return c.write(object, body, options.DryRun, func(e endpoint) (*Object, error) {
		return e.patch(ctx, object.GetName(), patch.Type(), data, *options.AsPatchOptions(), subresource)
	})
}

func (c controllerClient) apply(ctx context.Context, configuration runtime.ApplyConfiguration, options *client.ApplyOptions, subresource string) error {
	data, err := json.Marshal(configuration)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(data); err != nil {
		return err
	}
	patchOptions := &client.PatchOptions{DryRun: options.DryRun, Force: options.Force, FieldManager: options.FieldManager}
	if err := c.patch(ctx, object, object, client.RawPatch(types.ApplyPatchType, data), patchOptions, subresource); err != nil {
		return err
	}
	answer, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, configuration)
}

func (c controllerClient) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	options := (&client.CreateOptions{}).ApplyOptions(opts)
	return c.put(ctx, Create, object, object, writeOptions{manager: options.FieldManager, dryRun: options.DryRun})
}

func (c controllerClient) Update(ctx context.Context, object client.Object, opts ...client.UpdateOption) error {
	options := (&client.UpdateOptions{}).ApplyOptions(opts)
	return c.put(ctx, Update, object, object, writeOptions{manager: options.FieldManager, dryRun: options.DryRun})
}

func (c controllerClient) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.patch(ctx, object, object, patch, (&client.PatchOptions{}).ApplyOptions(opts), "")
}

func (c controllerClient) Apply(ctx context.Context, configuration runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return c.apply(ctx, configuration, (&client.ApplyOptions{}).ApplyOptions(opts), "")
}

func (c controllerClient) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	options := (&client.DeleteOptions{}).ApplyOptions(opts)
	return c.write(object, nil, options.DryRun, func(e endpoint) (*Object, error) {
		return e.delete(ctx, object.GetName(), *options.AsDeleteOptions())
	})
}

func (c controllerClient) DeleteAllOf(ctx context.Context, object client.Object, opts ...client.DeleteAllOfOption) error {
	options := (&client.DeleteAllOfOptions{}).ApplyOptions(opts)
	e, err := c.endpoint(object, options.Namespace)
	if err != nil {
		return err
	}
	return e.deleteCollection(ctx, *options.AsDeleteOptions(), *options.AsListOptions())
}

func (c controllerClient) Status() client.SubResourceWriter { return c.SubResource(statusSubresource) }

func (c controllerClient) SubResource(name string) client.SubResourceClient {
	return subresourceClient{parent: c, name: name}
}

func (controllerClient) Scheme() *runtime.Scheme { return Scheme() }

// RESTMapper knows the kinds that are served now.
func (c controllerClient) RESTMapper() meta.RESTMapper {
	kinds := c.client.server.catalog.kinds
	var preferred []schema.GroupVersion
	for _, k := range kinds {
		preferred = append(preferred, k.groupVersion())
	}
	mapper := meta.NewDefaultRESTMapper(preferred)
	for _, k := range kinds {
		for _, name := range k.versions {
			version := schema.GroupVersion{Group: k.Group, Version: name}
			mapper.AddSpecific(version.WithKind(k.Kind), version.WithResource(k.plural), version.WithResource(strings.ToLower(k.Kind)), k.scope())
		}
	}
	return mapper
}

func (controllerClient) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	return kindOfObject(object)
}

func (c controllerClient) IsObjectNamespaced(object runtime.Object) (bool, error) {
	mapping, err := c.client.Mapping(object)
	return mapping.Scope == meta.RESTScopeNamespace, err
}

type subresourceClient struct {
	parent controllerClient
	name   string
}

func (s subresourceClient) Get(ctx context.Context, object, into client.Object, _ ...client.SubResourceGetOption) error {
	return s.parent.get(ctx, client.ObjectKeyFromObject(object), object, s.name, into)
}

func (s subresourceClient) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return fmt.Errorf("creating the subresource %s: %w", s.name, errors.ErrUnsupported)
}

func (s subresourceClient) Update(ctx context.Context, object client.Object, opts ...client.SubResourceUpdateOption) error {
	options := (&client.SubResourceUpdateOptions{}).ApplyOptions(opts)
	if options.SubResourceBody == nil {
		options.SubResourceBody = object
	}
	return s.parent.put(ctx, Update, object, options.SubResourceBody, writeOptions{s.name, options.FieldManager, options.DryRun})
}

func (s subresourceClient) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	options := (&client.SubResourcePatchOptions{}).ApplyOptions(opts)
	if options.SubResourceBody == nil {
		options.SubResourceBody = object
	}
	return s.parent.patch(ctx, object, options.SubResourceBody, patch, &options.PatchOptions, s.name)
}

func (s subresourceClient) Apply(ctx context.Context, configuration runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	options := (&client.SubResourceApplyOptions{}).ApplyOpts(opts)
	return s.parent.apply(ctx, configuration, &options.ApplyOptions, s.name)
}
