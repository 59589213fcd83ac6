package relay

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// longestPodReply is more than a drain reads.
const longestPodReply = 8 << 10

type server struct {
	calls  dynamic.ResourceInterface
	member *rest.RESTClient
}

// Serve has a member's Calls answered from its API server until ctx ends. It returns at once.
func Serve(ctx context.Context, hub dynamic.Interface, cluster string, connection *member.Connection) {
	s := server{calls: callsOf(hub, cluster), member: connection.Typed.CoreV1().RESTClient().(*rest.RESTClient)}
	watchCalls(ctx, s.calls, func(change watch.Change[agentv1alpha1.Call]) {
		call := change.New
		// A write that was there before may be from a hub that has died since.
		if change.Old != nil || answered(call) || change.Initial && call.Spec.Method != http.MethodGet {
			return
		}
		go func() {
			if err := s.answer(ctx, *call); client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Info("Cannot answer a Call", "path", call.Spec.Path, "err", err)
			}
		}()
	})
}

func (s server) answer(ctx context.Context, call agentv1alpha1.Call) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if call.Spec.Method != http.MethodGet {
		// The watch may be behind, and the hub deletes a Call when it stops waiting.
		if _, err := s.calls.Get(ctx, call.Name, metav1.GetOptions{}); err != nil {
			return err
		}
	}
	if call.Status, err = s.perform(ctx, call.Spec); err != nil {
		call.Status = agentv1alpha1.CallStatus{Failure: err.Error()}
	}
	object, err := encode(&call)
	if err == nil {
		_, err = s.calls.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	}
	return err
}

func (s server) perform(ctx context.Context, call agentv1alpha1.CallSpec) (status agentv1alpha1.CallStatus, err error) {
	if !allowed(call) {
		return refusal(notAllowed(call))
	}
	target := s.member.Get().AbsPath("/").URL()
	target.Path, target.RawQuery = strings.TrimSuffix(target.Path, "/")+call.Path, call.Query
	request, err := http.NewRequestWithContext(ctx, call.Method, target.String(), strings.NewReader(call.Body))
	if err != nil {
		return status, err
	}
	request.Header = headerOf(call.Header, requestHeaders)
	response, err := s.member.Client.Do(request)
	if err != nil {
		return status, err
	}
	defer response.Body.Close()
	var body io.Reader = http.MaxBytesReader(nil, response.Body, longestBody)
	if podProxy.MatchString(call.Path) {
		body = io.LimitReader(body, longestPodReply)
	}
	status, err = pack(response.StatusCode, response.Header, body)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong || len(status.Body) > longestPacked {
		return refusal(apierrors.NewRequestEntityTooLargeError("the agent relays no answer of more than 1 MiB after compression"))
	}
	return status, err
}

// refusal has the form of an API server's, so that its text reaches the condition of whatever asked.
func refusal(err *apierrors.StatusError) (agentv1alpha1.CallStatus, error) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status) // it has only text and numbers
	return pack(int(status.Code), http.Header{"Content-Type": {"application/json"}}, bytes.NewReader(body))
}

func pack(code int, header http.Header, body io.Reader) (agentv1alpha1.CallStatus, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.Copy(writer, body)
	err = errors.Join(err, writer.Close())
	return agentv1alpha1.CallStatus{Code: int32(code), Header: pick(header, responseHeaders), Body: packed.Bytes()}, err
}
