package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// JSONWatcher watches resources that cannot be sent as protobuf. It decodes each event once. client-go parses it five times,
// to find its end, its type and its kind, which would be a tenth of a busy hub's CPU.
type JSONWatcher struct{ server rest.Interface }

// NewJSONWatcher sends nothing.
func NewJSONWatcher(config *rest.Config, httpClient *http.Client) (JSONWatcher, error) {
	server, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient)
	return JSONWatcher{server}, err
}

// Watch covers all namespaces. Its events have the type of the empty object. As in client-go, a typed one has no TypeMeta.
func (w JSONWatcher) Watch(ctx context.Context, resource schema.GroupVersionResource, empty runtime.Object, options metav1.ListOptions) (watch.Interface, error) {
	root := "apis"
	if resource.Group == "" {
		root = "api"
	}
	options.Watch = true
	request := w.server.Get().AbsPath(root, resource.Group, resource.Version, resource.Resource).SetHeader("Accept", runtime.ContentTypeJSON).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	body, err := openStream(ctx, request)
	if err != nil {
		return nil, err
	}
	return NewStream(jsonEvents{body: body, lines: bufio.NewReader(body), empty: empty}), nil
}

// openStream asks again after a cut connection, as client-go does for a watch. As a failure, that would cost a new list.
func openStream(ctx context.Context, request *rest.Request) (io.ReadCloser, error) {
	const mostRetries, pause = 10, time.Second
	for retries := 0; ; retries++ {
		body, err := request.Stream(ctx)
		wasCut := utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err)
		if !wasCut || retries == mostRetries {
			return body, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// jsonEvents is a watch.Decoder. An API server sends each event as one line.
type jsonEvents struct {
	body  io.Closer
	lines *bufio.Reader
	empty runtime.Object
}

func (j jsonEvents) Decode() (watch.EventType, runtime.Object, error) {
	line, err := j.lines.ReadBytes('\n')
	if err != nil {
		return "", nil, err
	}
	object := j.empty.DeepCopyObject()
	eventType, err := decodeEvent(line, object)
	if eventType == watch.Error {
		object = &metav1.Status{}
		_, err = decodeEvent(line, object)
	}
	if err != nil {
		// Not wrapped: if the cause passed for a cut stream, the watch would resume, and be sent the same event again.
		return "", nil, fmt.Errorf("decoding an event: %s", err.Error())
	}
	if !slices.Contains([]watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Bookmark, watch.Error}, eventType) {
		return "", nil, fmt.Errorf("the server has sent an event of the type %q", eventType)
	}
	return eventType, object, nil
}

// decodeEvent returns the event's type even if its object does not fit.
func decodeEvent(line []byte, object runtime.Object) (watch.EventType, error) {
	event := struct {
		Type   watch.EventType `json:"type"`
		Object any             `json:"object"`
	}{Object: object}
	if untyped, is := object.(*unstructured.Unstructured); is {
		event.Object = &untyped.Object
	} else {
		defer object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	err := utiljson.Unmarshal(line, &event)
	return event.Type, err
}

func (j jsonEvents) Close() { _ = j.body.Close() }

// dynamicWithWatcher leaves the watches of all namespaces to a JSONWatcher.
type dynamicWithWatcher struct {
	dynamic.Interface
	watcher JSONWatcher
}

func (d dynamicWithWatcher) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return resourceWithWatcher{d.Interface.Resource(resource), resource, d.watcher}
}

type resourceWithWatcher struct {
	dynamic.NamespaceableResourceInterface
	resource schema.GroupVersionResource
	watcher  JSONWatcher
}

func (r resourceWithWatcher) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return r.watcher.Watch(ctx, r.resource, &unstructured.Unstructured{}, options)
}
