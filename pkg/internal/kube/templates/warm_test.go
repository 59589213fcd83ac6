package templates

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// laggingServer has one ConfigMap. Its lists show the version, or fail if that is zero, and its watches send only what a
// test gives them.
type laggingServer struct {
	version atomic.Int32
	// hiccups is how many of the next lists of metadata fail anyway.
	hiccups atomic.Int32
	events  chan int
}

func configMapAt(version int) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"web","resourceVersion":"%d"}}`, version)
}

func (s *laggingServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	query, version, events := r.URL.Query(), int(s.version.Load()), s.events
	items := configMapAt(version)
	if !strings.HasSuffix(r.URL.Path, "/configmaps") {
		items, events = "", nil
	}
	switch {
	case r.URL.Path == "/api":
		fmt.Fprint(w, `{"versions":["v1"]}`)
	case r.URL.Path == "/api/v1":
		fmt.Fprint(w, `{"groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true,"verbs":["get","list","watch","patch","delete"]}]}`)
	case query.Has("sendInitialEvents") || version == 0 || strings.Contains(r.Header.Get("Accept"), "Metadata") && s.hiccups.Add(-1) >= 0:
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":403,"message":"no entry"}`)
	case query.Has("watch"):
		for r.Context().Err() == nil {
			w.(http.Flusher).Flush()
			select {
			case version := <-events:
				fmt.Fprintf(w, `{"type":"MODIFIED","object":%s}`, configMapAt(version))
			case <-r.Context().Done():
			}
		}
	default:
		fmt.Fprintf(w, `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"resourceVersion":"%d"},"items":[%s]}`, version, items)
	}
}

var web = model.Ref{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: "shop", Name: "web"}

func laggingStore(t *testing.T) (*laggingServer, *Store) {
	hub := &laggingServer{events: make(chan int)}
	hub.version.Store(1)
	server := httptest.NewServer(hub)
	t.Cleanup(server.Close)
	clients, err := process.NewClients(&rest.Config{Host: server.URL, QPS: -1}, server.Client())
	if err != nil {
		t.Fatal(err)
	}
	store := NewStore(t.Context(), clients)
	return hub, store
}

func TestOneFailedListDoesNotFailAWarmedKind(t *testing.T) {
	hub, store := laggingStore(t)
	if err := store.Warm(t.Context(), web.GroupKind); err != nil {
		t.Fatal(err)
	}
	hub.hiccups.Store(1)
	if object, err := store.Get(t.Context(), web); object == nil || hub.hiccups.Load() > 0 {
		t.Errorf("it gives %v and the error %v, with %d failures still to come", object, err, hub.hiccups.Load())
	}
}

func TestAWarmedKindIsNotUsedUntilItHasCaughtUp(t *testing.T) {
	for _, redefined := range []bool{false, true} {
		hub, store := laggingStore(t)
		ctx, changes := t.Context(), make(chan Change, 10)
		store.Subscribe(func(change Change) { changes <- change })
		var err error
		if err = store.Warm(ctx, web.GroupKind); err == nil && redefined {
			old, _ := store.answer(ctx, web.GroupKind, true)
			store.replace(web.GroupKind, old, &watched{kind: old.kind})
			err = store.Warm(ctx, web.GroupKind)
		}
		if err != nil {
			t.Fatal(err)
		}

		hub.version.Store(0)
		if object, err := store.Get(ctx, web); err == nil || !strings.Contains(err.Error(), "no entry") {
			t.Errorf("while lists fail it gives %v and the error %v, want the server's", object, err)
		}
		hub.version.Store(2)
		if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			select {
			case hub.events <- 2: // the watch that was replaced may take one
			default:
			}
			_, err := store.Get(ctx, web)
			return err == nil, nil
		}); err != nil {
			t.Fatal(err)
		}
		if change := <-changes; !change.Initial || change.New.GetResourceVersion() != "2" || len(changes) > 0 {
			t.Errorf("subscribers heard of %+v and %d more, want version 2 alone, as Initial", change, len(changes))
		}
	}
}
