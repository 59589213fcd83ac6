package member

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

const (
	// longestRefusal bounds what is read of an answer that is no stream.
	longestRefusal = 64 << 10
	// mostRetries is how often a busy server's Retry-After is followed, as in client-go.
	mostRetries = 10
)

// watched is a built-in resource that is watched as a stream. The namespace may be empty.
type watched struct {
	group               rest.Interface
	http                *http.Client
	namespace, resource string
}

func (w watched) open(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	address := w.group.Get().NamespaceIfScoped(w.namespace, w.namespace != "").Resource(w.resource).VersionedParams(&options, scheme.ParameterCodec).URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON)
	response, err := w.send(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, w.refusal(response)
	}
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // the negotiator refuses an empty one
	if mediaType == runtime.ContentTypeProtobuf {
		return process.NewStream(protobufEvents{response.Body}), nil
	}
	negotiator := runtime.NewClientNegotiator(scheme.Codecs.WithoutConversion(), w.group.APIVersion())
	objects, events, framer, err := negotiator.StreamDecoder(mediaType, parameters)
	if err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return process.NewStream(restwatch.NewDecoder(streaming.NewDecoder(framer.NewFrameReader(response.Body), events), objects)), nil
}

func (w watched) patch(name string, patchType types.PatchType, patch []byte, options metav1.PatchOptions, subresources []string) *rest.Request {
	return w.group.Patch(patchType).UseProtobufAsDefault().NamespaceIfScoped(w.namespace, w.namespace != "").Resource(w.resource).
		Name(name).SubResource(subresources...).VersionedParams(&options, scheme.ParameterCodec).Body(patch)
}

// send waits and asks again while the server is busy and says for how long. As a failure, that could cost the server a new list.
func (w watched) send(request *http.Request) (*http.Response, error) {
	for retries := 0; ; retries++ {
		response, err := w.http.Do(request)
		if err != nil {
			return nil, err
		}
		busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError
		seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
		if !busy || err != nil || retries == mostRetries {
			return response, nil //nolint:nilerr // the error only means that no pause was named
		}
		_ = response.Body.Close()
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-clock.RealClock{}.After(time.Duration(seconds) * time.Second):
		}
	}
}

// refusal is the server's Status, or an error with the code of an answer that has none, such as a proxy's.
func (w watched) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, longestRefusal)) // the code says enough
	decoded, _ := runtime.Decode(scheme.Codecs.UniversalDeserializer(), body)
	if status, isStatus := decoded.(*metav1.Status); isStatus {
		return apierrors.FromObject(status)
	}
	resource := schema.GroupResource{Group: w.group.APIVersion().Group, Resource: w.resource}
	return apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet, resource, "", response.Status, 0, true)
}
