package member

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
)

// asProtobuf encodes as an API server does.
var asProtobuf = runtime.WithVersionEncoder{Encoder: protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), ObjectTyper: scheme.Scheme}

func protobufStream(t *testing.T, events ...watch.Event) string {
	t.Helper()
	var body bytes.Buffer
	frames := streaming.NewEncoder(protobuf.LengthDelimitedFramer.NewFrameWriter(&body), protobuf.NewRawSerializer(scheme.Scheme, scheme.Scheme))
	for _, event := range events {
		if err := restwatch.NewEncoder(frames, asProtobuf).Encode(&event); err != nil {
			t.Fatal(err)
		}
	}
	return body.String()
}

func podManagedAs(name, fields string) *corev1.Pod {
	entry := metav1.ManagedFieldsEntry{Manager: name, FieldsV1: metav1.NewFieldsV1(fields)}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}, ManagedFields: []metav1.ManagedFieldsEntry{entry}}}
}

func TestProtobufEventsStayAsTheyWereSent(t *testing.T) {
	sent := []watch.Event{
		{Type: watch.Added, Object: podManagedAs("a-long-name", `{"f:metadata":{}}`)},
		{Type: watch.Modified, Object: podManagedAs("web", `{"f:spec":{}}`)},
		{Type: watch.Bookmark, Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "9"}}},
		{Type: watch.Error, Object: &metav1.Status{Code: http.StatusGone, Reason: metav1.StatusReasonExpired}},
	}
	stream, _, err := watchPods(t, http.StatusOK, runtime.ContentTypeProtobuf+";stream=watch", protobufStream(t, sent...))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Stop()
	var got []watch.Event
	for event := range stream.ResultChan() {
		got = append(got, event)
	}
	if diff := cmp.Diff(sent, got); diff != "" {
		t.Errorf("(-sent +got):\n%s", diff)
	}
}

func TestABrokenProtobufStreamSaysWhy(t *testing.T) {
	whole := protobufStream(t, watch.Event{Type: watch.Added, Object: &corev1.Pod{}})
	decode := func(body string) error {
		_, _, err := protobufEvents{io.NopCloser(strings.NewReader(body))}.Decode()
		return err
	}
	if err := decode(whole[:len(whole)-1]); !errors.Is(err, io.EOF) {
		t.Errorf("a stream that was cut ends with %v", err)
	}
	for body, want := range map[string]string{
		"<html>":               "an event of 1013478509 bytes",
		"\x00\x00\x00\x01\xff": "decoding an event",
		strings.Replace(whole, "ADDED", "MOVED", 1): `of the type "MOVED"`,
		strings.Replace(whole, "Pod", "Cod", 1):     `no kind "Cod"`,
	} {
		if err := decode(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q", body, err, want)
		}
	}
}

func TestADamagedEventIsNotTakenForACutStream(t *testing.T) {
	whole := protobufStream(t, watch.Event{Type: watch.Added, Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}})
	// In each, a field claims to be longer than all that follows it.
	for _, body := range []string{strings.Replace(whole, "\x05ADDED", "\xff\x7fDDED", 1), strings.Replace(whole, "\x03web", "\x7fweb", 1)} {
		_, _, err := protobufEvents{io.NopCloser(strings.NewReader(body))}.Decode()
		if err == nil || errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "unexpected EOF") {
			t.Errorf("%q: the error is %#v", body, err)
		}
	}
}

func TestAPatchReturnsItsAnswer(t *testing.T) {
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: appsv1.DeploymentSpec{Replicas: new(int32(3))}}
	patch := func(code int, contentType, answer string) (*appsv1.Deployment, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := strings.Join([]string{r.Method, r.URL.String(), r.Header.Get("Content-Type"), r.Header.Get("Accept"), string(body)}, " ")
			const want = "PATCH /apis/apps/v1/namespaces/shop/deployments/web?fieldManager=us application/merge-patch+json " +
				"application/vnd.kubernetes.protobuf,application/json {}"
			if got != want {
				t.Errorf("the request is %s, want %s", got, want)
			}
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(code)
			_, _ = io.WriteString(w, answer)
		}))
		defer server.Close()
		connection, err := ConnectTo(&rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		return connection.Typed.AppsV1().Deployments("shop").Patch(t.Context(), "web", types.MergePatchType, []byte("{}"), metav1.PatchOptions{FieldManager: "us"})
	}

	for contentType, answer := range map[string]string{
		runtime.ContentTypeProtobuf: runtime.EncodeOrDie(asProtobuf, web),
		runtime.ContentTypeJSON:     `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"},"spec":{"replicas":3}}`,
	} {
		if got, err := patch(http.StatusOK, contentType, answer); err != nil || got.Name != "web" || *got.Spec.Replicas != 3 {
			t.Errorf("as %s the answer is %v, with the error %v", contentType, got, err)
		}
	}
	conflict := runtime.EncodeOrDie(asProtobuf, &apierrors.NewConflict(appsv1.Resource("deployments"), "web", errors.New("changed")).ErrStatus)
	if _, err := patch(http.StatusConflict, runtime.ContentTypeProtobuf, conflict); !apierrors.IsConflict(err) || !strings.Contains(err.Error(), "changed") {
		t.Errorf("a conflict is %v", err)
	}
	for _, answer := range []string{"<p>Welcome</p>", runtime.EncodeOrDie(asProtobuf, &corev1.Pod{})} {
		if got, err := patch(http.StatusOK, "text/html", answer); err == nil {
			t.Errorf("%q is taken for %v", answer, got)
		}
	}
}
