package apiserver

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

// Metadata returns the client for the metadata of objects of any kind.
func (c *Client) Metadata() metadata.Interface { return metadataClient{c} }

type metadataClient struct{ client *Client }

func (m metadataClient) Resource(resource schema.GroupVersionResource) metadata.Getter {
	return metadataResource{endpoint{client: m.client, resource: resource}}
}

type metadataResource struct{ endpoint }

func (m metadataResource) Namespace(namespace string) metadata.ResourceInterface {
	m.namespace = namespace
	return m
}

func metadataResult(o *Object, err error) (*metav1.PartialObjectMetadata, error) {
	if err != nil {
		return nil, err
	}
	return o.metadataCopy(), nil
}

func (m metadataResource) Get(ctx context.Context, name string, _ metav1.GetOptions, subresources ...string) (*metav1.PartialObjectMetadata, error) {
	return metadataResult(m.get(ctx, name, strings.Join(subresources, "/")))
}

func (m metadataResource) List(ctx context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	answer, err := m.list(ctx, options)
	if err != nil {
		return nil, err
	}
	list := &metav1.PartialObjectMetadataList{ListMeta: answer.meta(), Items: make([]metav1.PartialObjectMetadata, len(answer.objects))}
	for i, o := range answer.objects {
		list.Items[i] = *o.metadataCopy()
	}
	return list, nil
}

func (m metadataResource) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return m.watch(ctx, options, func(o *Object) runtime.Object { return o.metadataCopy() })
}

func (m metadataResource) Patch(ctx context.Context, name string, patchType types.PatchType, body []byte, options metav1.PatchOptions, subresources ...string) (*metav1.PartialObjectMetadata, error) {
	return metadataResult(m.patch(ctx, name, patchType, body, options, strings.Join(subresources, "/")))
}

func (m metadataResource) Delete(ctx context.Context, name string, options metav1.DeleteOptions, _ ...string) error {
	_, err := m.delete(ctx, name, options)
	return err
}

func (m metadataResource) DeleteCollection(ctx context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	return m.deleteCollection(ctx, options, selection)
}
