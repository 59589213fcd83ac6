package member

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// watchPods returns the outcome of a watch against a server with one answer, and the address that was asked for.
func watchPods(t *testing.T, code int, contentType, body string) (stream watch.Interface, asked string, err error) {
	t.Helper()
	addresses := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		addresses <- r.URL.String()
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	connection, err := ConnectTo(&rest.Config{Host: server.URL + "/behind/a/proxy"})
	if err != nil {
		t.Fatal(err)
	}
	stream, err = connection.Typed.CoreV1().Pods("shop").Watch(t.Context(), metav1.ListOptions{ResourceVersion: "7", LabelSelector: "a=b"})
	return stream, <-addresses, err
}

const oneEvent = `{"type":"ADDED","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"}}}`

func TestAStreamIsDecodedByItsReader(t *testing.T) {
	stream, asked, err := watchPods(t, http.StatusOK, "application/json", oneEvent)
	if want := "/behind/a/proxy/api/v1/namespaces/shop/pods?labelSelector=a%3Db&resourceVersion=7&watch=true"; err != nil || asked != want {
		t.Fatalf("it asked for %s with the error %v, want %s", asked, err, want)
	}
	defer stream.Stop()
	eventType, object, err := stream.(watch.Decoder).Decode()
	if err != nil || eventType != watch.Added || object.(*corev1.Pod).Name != "web" {
		t.Errorf("the first event is %s %v with the error %v", eventType, object, err)
	}
	if _, _, err := stream.(watch.Decoder).Decode(); !errors.Is(err, io.EOF) {
		t.Errorf("it ends with %v", err)
	}
}

func TestAStreamHasAChannelToo(t *testing.T) {
	stream, _, err := watchPods(t, http.StatusOK, "application/json", oneEvent)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Stop()
	var names []string
	for event := range stream.ResultChan() {
		names = append(names, event.Object.(*corev1.Pod).Name)
	}
	if len(names) != 1 || names[0] != "web" {
		t.Errorf("the events are about %v", names)
	}
}

func TestARefusedStreamSaysWhy(t *testing.T) {
	_, _, err := watchPods(t, http.StatusForbidden, "application/json",
		`{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","code":403,"message":"no right to watch pods"}`)
	if !apierrors.IsForbidden(err) || err.Error() != "no right to watch pods" {
		t.Errorf("an API server's refusal is %v", err)
	}
	if _, _, err = watchPods(t, http.StatusUnauthorized, "text/html", "<p>Sign in</p>"); !apierrors.IsUnauthorized(err) {
		t.Errorf("a proxy's refusal is %v", err)
	}
	if _, _, err = watchPods(t, http.StatusOK, "text/html", "<p>Welcome</p>"); err == nil {
		t.Error("a web page is taken for a stream")
	}
}

// busyServer refuses so many requests, each for 3 s.
type busyServer struct{ refusals int }

func (b *busyServer) RoundTrip(*http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	if b.refusals > 0 {
		b.refusals--
		answer.Header().Set("Retry-After", "3")
		answer.WriteHeader(http.StatusTooManyRequests)
	}
	return answer.Result(), nil
}

func TestAStreamWaitsForABusyServer(t *testing.T) {
	for _, c := range []struct {
		refusals int
		took     time.Duration
		opens    bool
	}{{0, 0, true}, {2, 6 * time.Second, true}, {11, 30 * time.Second, false}} {
		synctest.Test(t, func(t *testing.T) {
			connection, err := ConnectTo(&rest.Config{Host: "http://127.0.0.1", Transport: &busyServer{c.refusals}})
			if err != nil {
				t.Fatal(err)
			}
			began := time.Now()
			_, err = connection.Typed.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
			if time.Since(began) != c.took || (err == nil) != c.opens || apierrors.IsTooManyRequests(err) == c.opens {
				t.Errorf("with %d refusals it took %s, and the error is %v", c.refusals, time.Since(began), err)
			}
		})
	}
}
