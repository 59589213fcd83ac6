package process

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// answering is a server that gives every request the same answer.
type answering struct {
	code  int
	body  string
	asked string
	// cuts is how many more requests lose their connection.
	cuts int
}

func (a *answering) RoundTrip(request *http.Request) (*http.Response, error) {
	a.asked = request.URL.String()
	if a.cuts > 0 {
		a.cuts--
		return nil, io.EOF
	}
	return &http.Response{
		StatusCode: a.code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(a.body)),
	}, nil
}

func (a *answering) clients(t *testing.T) (Clients, JSONWatcher) {
	t.Helper()
	config, httpClient := &rest.Config{Host: "http://127.0.0.1/behind/a/proxy"}, &http.Client{Transport: a}
	clients, clientsErr := NewClients(config, httpClient)
	watcher, err := NewJSONWatcher(config, httpClient)
	if clientsErr != nil || err != nil {
		t.Fatal(clientsErr, err)
	}
	return clients, watcher
}

const expiredStatus = `{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"too old","reason":"Expired","code":410}`

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

func TestAJSONWatcherAgreesWithClientGo(t *testing.T) {
	pod := `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web","resourceVersion":"7","generation":9007199254740993,"annotations":{"a":"` +
		strings.Repeat(`é\n`, 5000) + `"}},"status":{"phase":"Running"}}`
	first := `{"type":"ADDED","object":` + pod + "}\n"
	options := metav1.ListOptions{ResourceVersion: "5", LabelSelector: "a=b,c", AllowWatchBookmarks: true, SendInitialEvents: new(true)}
	for name, body := range map[string]string{
		"changes":     first + `{"object":` + pod + `,"type":"MODIFIED"}` + "\n" + `{"type":"DELETED","object":` + pod + "}\n",
		"a bookmark":  first + `{"type":"BOOKMARK","object":{"kind":"Pod","apiVersion":"v1","metadata":{"resourceVersion":"9"}}}` + "\n",
		"an error":    first + `{"type":"ERROR","object":` + expiredStatus + "}\n",
		"a cut event": first + first[:100],
	} {
		server := &answering{code: http.StatusOK, body: body}
		clients, watcher := server.clients(t)
		type outcome struct {
			Asked  string
			Events []watch.Event
		}
		read := func(stream watch.Interface, err error) outcome {
			if err != nil {
				t.Fatal(err)
			}
			o := outcome{Asked: server.asked}
			for event := range stream.ResultChan() {
				if event.Type == watch.Error {
					failure, _ := errors.AsType[*apierrors.StatusError](apierrors.FromObject(event.Object))
					status := failure.ErrStatus
					status.TypeMeta = metav1.TypeMeta{}
					event.Object = &status
				}
				o.Events = append(o.Events, event)
			}
			return o
		}
		want := read(clients.Typed().CoreV1().Pods("").Watch(t.Context(), options))
		if diff := cmp.Diff(want, read(watcher.Watch(t.Context(), podResource, &corev1.Pod{}, options))); diff != "" || len(want.Events) == 0 {
			t.Errorf("%s, typed (-want +got):\n%s", name, diff)
		}
		inGroup := podResource
		inGroup.Group = "example.com"
		want = read(clients.Dynamic().Resource(inGroup).Watch(t.Context(), options))
		if diff := cmp.Diff(want, read(dynamicWithWatcher{clients.Dynamic(), watcher}.Resource(inGroup).Watch(t.Context(), options))); diff != "" {
			t.Errorf("%s, unstructured (-want +got):\n%s", name, diff)
		}
	}
}

func TestADamagedJSONEventIsAnError(t *testing.T) {
	for line, want := range map[string]string{
		`{"type":"ADDED","object":{"metadata":`:    "decoding an event",
		`{"type":"ADDED","object":{"metadata":7}}`: "decoding an event",
		`{"type":"MOVED","object":{}}`:             `of the type "MOVED"`,
	} {
		_, watcher := (&answering{code: http.StatusOK, body: line + "\n"}).clients(t)
		stream, err := watcher.Watch(t.Context(), podResource, &corev1.Pod{}, metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := nextEvent(t.Context(), stream); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", line, err, want)
		}
	}
}

func TestAJSONWatchIsOpenedAgainAfterACutConnection(t *testing.T) {
	for cuts, want := range map[int]error{10: nil, 11: io.EOF} {
		synctest.Test(t, func(t *testing.T) {
			_, watcher := (&answering{code: http.StatusOK, cuts: cuts}).clients(t)
			if _, err := watcher.Watch(t.Context(), podResource, &corev1.Pod{}, metav1.ListOptions{}); !errors.Is(err, want) {
				t.Errorf("after %d cuts the error is %v, want %v", cuts, err, want)
			}
		})
	}
}

func TestARefusedJSONWatchKeepsItsStatus(t *testing.T) {
	_, watcher := (&answering{code: http.StatusGone, body: expiredStatus}).clients(t)
	if _, err := watcher.Watch(t.Context(), podResource, &corev1.Pod{}, metav1.ListOptions{}); !apierrors.IsResourceExpired(err) {
		t.Errorf("the error is %v", err)
	}
}
