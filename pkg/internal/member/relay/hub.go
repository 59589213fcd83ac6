// Package relay carries the few requests that the hub makes of a pull member: through the agent's tunnel, or without one
// as Calls that the agent answers. To its users on the hub it is an ordinary connection, without watches.
package relay

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const (
	callTimeout = 30 * time.Second
	// longestBody bounds an answer, and longestPacked what is stored of it, which etcd must take.
	longestBody, longestPacked = 64 << 20, 1 << 20
)

func callsOf(hub dynamic.Interface, cluster string) dynamic.ResourceInterface {
	return hub.Resource(agentv1alpha1.GroupVersion.WithResource("calls")).Namespace(clusterv1alpha1.ExecutionNamespacePrefix + cluster)
}

func watchCalls(ctx context.Context, calls dynamic.ResourceInterface, fn func(watch.Change[agentv1alpha1.Call])) {
	watch.New(watch.Options[agentv1alpha1.Call]{
		Name: "calls", Client: calls, OnChange: fn, OnState: func() {},
		Convert: func(object *unstructured.Unstructured) *agentv1alpha1.Call {
			call := &agentv1alpha1.Call{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, call); err != nil {
				call.Status = agentv1alpha1.CallStatus{Failure: "the Call cannot be read"}
			}
			return call
		},
	}).Start(ctx, process.System{})
}

func encode(call *agentv1alpha1.Call) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(call)
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(agentv1alpha1.GroupVersion.WithKind("Call"))
	return object, err
}

func answered(call *agentv1alpha1.Call) bool {
	return call.Status.Code != 0 || call.Status.Failure != ""
}

// transport sends each request one way: through the tunnel if there is one, and otherwise as a Call.
type transport struct {
	lifetime context.Context
	tunnel   func() http.RoundTripper
	calls    dynamic.ResourceInterface
	// waiting has a channel for each Call's name, with room for its answer.
	waiting sync.Map

	mu sync.Mutex
	// underWay counts the Calls, and stopWatch is nil while they are not watched.
	underWay  int
	stopWatch context.CancelFunc
}

// Connect returns a connection that leads through a member's agent, and works until ctx ends. tunnel returns the
// agent's tunnel to this process, or nil while there is none.
func Connect(ctx context.Context, hub dynamic.Interface, cluster string, tunnel func() http.RoundTripper) (*member.Connection, error) {
	t := &transport{lifetime: ctx, tunnel: tunnel, calls: callsOf(hub, cluster)}
	go t.discardLeftovers()
	// The host only shows in errors.
	return member.ConnectTo(&rest.Config{Host: "http://" + cluster + ".agent.invalid", Transport: t})
}

// discardLeftovers deletes the Calls of an earlier process, which no watch would show while there is a tunnel.
func (t *transport) discardLeftovers() {
	ctx, cancel := context.WithTimeout(t.lifetime, callTimeout)
	defer cancel()
	list, err := t.calls.List(ctx, metav1.ListOptions{})
	if err != nil {
		return // they are deleted with the first Call, or at the next start
	}
	for _, call := range list.Items {
		if _, wanted := t.waiting.Load(call.GetName()); !wanted {
			t.discard(call.GetName())
		}
	}
}

// beginCall has the Calls watched, at least until its result is called.
func (t *transport) beginCall() (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.underWay++
	if t.stopWatch == nil {
		var ctx context.Context
		ctx, t.stopWatch = context.WithCancel(t.lifetime)
		watchCalls(ctx, t.calls, t.onCall)
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.underWay--
	}
}

func (t *transport) stopIdleWatch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopWatch != nil && t.underWay == 0 {
		t.stopWatch()
		t.stopWatch = nil
	}
}

func (t *transport) onCall(change watch.Change[agentv1alpha1.Call]) {
	if change.New == nil {
		return
	}
	answer, wanted := t.waiting.Load(change.Name.Name)
	if !wanted && change.Old == nil {
		go t.discard(change.Name.Name) // an earlier process left it
	} else if wanted && answered(change.New) {
		select {
		case answer.(chan agentv1alpha1.CallStatus) <- change.New.Status:
		default:
		}
	}
}

// discard also tells an agent that has not begun a Call that it is too late.
func (t *transport) discard(name string) {
	ctx, cancel := context.WithTimeout(t.lifetime, callTimeout)
	defer cancel()
	_ = t.calls.Delete(ctx, name, metav1.DeleteOptions{}) // what stays is deleted at the next start
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	tunnel := t.tunnel()
	if tunnel == nil {
		return t.call(request)
	}
	t.stopIdleWatch()
	// A failure is not tried again as a Call, since the member may have had the request.
	ctx, cancel := context.WithTimeout(request.Context(), callTimeout)
	response, err := tunnel.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{ReadCloser: http.MaxBytesReader(nil, response.Body, longestBody), cancel: cancel}
	return response, nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}

func (t *transport) call(request *http.Request) (*http.Response, error) {
	call := &agentv1alpha1.Call{ObjectMeta: metav1.ObjectMeta{Name: rand.String(16)}, Spec: specOf(request)}
	if request.Body != nil {
		body, err := io.ReadAll(request.Body)
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
		call.Spec.Body = string(body)
	}
	object, err := encode(call)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), callTimeout)
	defer cancel()
	defer t.beginCall()()
	answer := make(chan agentv1alpha1.CallStatus, 1)
	t.waiting.Store(call.Name, answer)
	defer func() {
		t.waiting.Delete(call.Name)
		go t.discard(call.Name)
	}()
	if _, err := t.calls.Create(ctx, object, metav1.CreateOptions{}); err != nil {
		// Not wrapped: the hub's refusal must not pass for the member's.
		return nil, errors.New("writing a Call for the agent: " + err.Error())
	}
	select {
	case status := <-answer:
		return responseOf(status, request)
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the agent: %w", ctx.Err())
	}
}

func responseOf(status agentv1alpha1.CallStatus, request *http.Request) (*http.Response, error) {
	if status.Failure != "" {
		return nil, errors.New("the agent says: " + conditions.Shorten(status.Failure))
	}
	body, err := gzip.NewReader(bytes.NewReader(status.Body))
	if err != nil {
		return nil, fmt.Errorf("reading the agent's answer: %w", err)
	}
	return &http.Response{
		StatusCode: int(status.Code), Header: headerOf(status.Header, responseHeaders), Request: request,
		ContentLength: -1, Body: http.MaxBytesReader(nil, body, longestBody),
	}, nil
}
