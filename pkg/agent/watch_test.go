package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	readCluster, writeStatus = "GET clusters", "PUT edge"
	readLease, writeLease    = "GET leases", "PUT leases"
)

// countingHub is a fakeHub whose Cluster is Ready and can be watched. It stores no write.
type countingHub struct {
	fakeHub

	mu                        sync.Mutex
	id                        string
	refusesWatch, leaseEdited bool
	stream                    *io.PipeWriter
	// requests are by method and the last but one part of the path.
	requests map[string]int
}

func newCountingHub() *countingHub { return &countingHub{id: "own", requests: map[string]int{}} }

func (h *countingHub) cluster() string {
	return fmt.Sprintf(`{"apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster", "metadata": {"name": "edge", "resourceVersion": "2"},
		"spec": {"id": %q, "syncMode": "Pull"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}`, h.id)
}

func (h *countingHub) RoundTrip(request *http.Request) (*http.Response, error) {
	if response := h.answer(request); response != nil {
		return response, nil
	}
	return h.fakeHub.RoundTrip(request)
}

// answer returns nil for what it leaves to the fakeHub.
func (h *countingHub) answer(request *http.Request) *http.Response {
	h.mu.Lock()
	defer h.mu.Unlock()
	answer, query := httptest.NewRecorder(), request.URL.Query()
	answer.Header().Set("Content-Type", "application/json")
	parent, last := path.Split(request.URL.Path)
	asked := request.Method + " " + path.Base(parent)
	if last == "edge" || last == "status" {
		h.requests[asked]++
	}
	switch {
	case last == "clusters" && (h.refusesWatch || query.Get("fieldSelector") != "metadata.name=edge"):
		answer.WriteHeader(http.StatusForbidden)
	case last == "clusters" && query.Has("watch"):
		response := answer.Result()
		reader, writer := io.Pipe()
		response.Body, h.stream = reader, writer
		context.AfterFunc(request.Context(), func() { writer.CloseWithError(request.Context().Err()) })
		return response
	case asked == readCluster && last == "edge":
		fmt.Fprint(answer, h.cluster())
	case asked == writeLease && h.leaseEdited:
		h.leaseEdited = false
		answer.WriteHeader(http.StatusConflict)
	default:
		return nil
	}
	return answer.Result()
}

// requestsIn makes a change, lets time pass, and returns what was asked meanwhile.
func (h *countingHub) requestsIn(duration time.Duration, change func()) map[string]int {
	h.mu.Lock()
	clear(h.requests)
	change()
	h.mu.Unlock()
	time.Sleep(duration)
	synctest.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	requests := h.requests
	h.requests = map[string]int{}
	return requests
}

func TestAnAgentAtRestReadsLittle(t *testing.T) {
	for refusesWatch, reads := range map[bool]int{false: 3, true: 36} {
		synctest.Test(t, func(t *testing.T) {
			hub := newCountingHub()
			hub.refusesWatch = refusesWatch
			startAgent(t, hub, &fakeHub{})
			hub.requestsIn(time.Minute+time.Second, func() {})
			got := hub.requestsIn(3*time.Minute, func() {})
			delete(got, writeStatus) // this hub forgets each
			if diff := cmp.Diff(map[string]int{readCluster: reads, writeLease: 18}, got); diff != "" {
				t.Errorf("with refusesWatch=%t, requests in three minutes (-want +got):\n%s", refusesWatch, diff)
			}
		})
	}
}

func TestALeaseThatWasEditedIsRenewedOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newCountingHub()
		startAgent(t, hub, &fakeHub{})
		hub.requestsIn(time.Second, func() {})
		if got := hub.requestsIn(beatEvery, func() { hub.leaseEdited = true }); got[readLease] != 1 || got[writeLease] != 2 {
			t.Errorf("one beat took %v", got)
		}
	})
}

func TestTheWatchShowsAtOnceThatAnotherClusterHasTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newCountingHub()
		ended := startAgent(t, hub, &fakeHub{})
		hub.requestsIn(time.Second, func() {})
		hub.requestsIn(0, func() {
			hub.id = "other"
			fmt.Fprintf(hub.stream, `{"type": "MODIFIED", "object": %s}`, hub.cluster())
		})
		if len(ended) == 0 {
			t.Fatal("it still works")
		}
		if err := <-ended; !errors.Is(err, errAnotherCluster) {
			t.Errorf("it ended with %v", err)
		}
	})
}

func TestAChangeOfHealthIsWrittenWhenItHasLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, own := newCountingHub(), &fakeHub{}
		own.down.Store(true)
		startAgent(t, hub, own)
		hub.requestsIn(29*time.Second, func() {})
		if got := hub.requestsIn(2*time.Second, func() {}); got[writeStatus] != 1 {
			t.Errorf("after 30 s of failed probes the requests were %v", got)
		}
	})
}
