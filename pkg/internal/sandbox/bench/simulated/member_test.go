package simulated

import (
	"context"
	"net/http"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

func TestAggregatedDiscoveryHasAnETag(t *testing.T) {
	f := start(t, 0, runtime.ContentTypeJSON)
	client, err := rest.HTTPClientFor(f.config)
	check(t, err)
	get := func(ifNoneMatch string) (status int, etag string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, f.URL+"/apis", nil)
		check(t, err)
		request.Header = http.Header{"Accept": {discovery.AcceptV2}, "If-None-Match": {ifNoneMatch}}
		response, err := client.Do(request)
		check(t, err)
		defer response.Body.Close()
		if response.ProtoMajor != 2 {
			t.Errorf("the answer came over %s", response.Proto)
		}
		return response.StatusCode, response.Header.Get("ETag")
	}
	status, etag := get(`"another"`)
	if status != http.StatusOK || etag == "" {
		t.Fatalf("got %d with the ETag %q, want 200 and one", status, etag)
	}
	if status, _ := get(etag); status != http.StatusNotModified {
		t.Errorf("got %d for the current ETag, want 304", status)
	}
}

func TestAMemberNeedsItsToken(t *testing.T) {
	config := start(t, 0, runtime.ContentTypeJSON).config
	config.BearerToken = "another"
	if _, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); !apierrors.IsUnauthorized(err) {
		t.Errorf("got %v, want unauthorized", err)
	}
}

func TestAnOutageEndsWatchesAndKeepsObjects(t *testing.T) {
	f := start(t, 1, runtime.ContentTypeProtobuf)
	stream, err := f.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	check(t, err)
	expect(t, stream, "ADDED other-0")
	getPod := func() error {
		return f.CoreV1().RESTClient().Get().AbsPath("/api/v1/namespaces/default/pods/other-0").MaxRetries(0).Do(t.Context()).Error()
	}
	f.SetDown(true)
	<-stream.ResultChan() // its end, or the error that comes before that
	if getPod() == nil {
		t.Error("a member that is down answers")
	}
	f.SetDown(false)
	check(t, getPod())
}

// passLatency waits until the member has that many timers, and shows that one of them takes exactly a second.
func passLatency(t *testing.T, f *fixture, timers int) {
	t.Helper()
	check(t, wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return f.time.Waiters() == timers, nil
	}))
	f.time.Step(time.Second - 1)
	if f.time.Waiters() != timers {
		t.Fatal("the wait is shorter than the latency")
	}
	f.time.Step(1)
}

func TestLatencyDelaysARequest(t *testing.T) {
	f := start(t, 0, runtime.ContentTypeProtobuf)
	f.SetLatency(time.Second)
	answered := make(chan error)
	go func() { answered <- applyShop(t, f, "default", "hub", 2) }()
	passLatency(t, f, 1)
	check(t, <-answered)
	if !f.HasReplicas(cache.NewObjectName("default", "shop"), 2) {
		t.Error("the write is lost")
	}
}

func TestLatencyDelaysWatchEventsTogether(t *testing.T) {
	const timersOfAWatch = 2
	f := start(t, 2, runtime.ContentTypeProtobuf)
	stream, err := f.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	check(t, err)
	expect(t, stream, "ADDED other-0", "ADDED other-1")

	f.SetLatency(time.Second)
	f.mu.Lock()
	pods := f.catalog.kinds[podsPath]
	for _, pod := range f.table(pods).all() {
		f.commit(pods, change{old: pod, next: pod.DeepCopyObject().(object), deleted: true})
	}
	f.mu.Unlock()
	passLatency(t, f, timersOfAWatch+1)
	expect(t, stream, "DELETED other-0", "DELETED other-1")
}
