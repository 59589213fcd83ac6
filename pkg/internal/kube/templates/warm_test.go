package templates

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var (
	web    = model.Ref{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: "shop", Name: "web"}
	secret = model.Ref{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: "shop", Name: "key"}
)

// laggingServer is an API server in memory with one ConfigMap and no Secret. Its watches send only what a test gives them.
type laggingServer struct {
	// version is the one that lists show.
	version atomic.Int32
	// failures is how many of the next lists of ConfigMaps fail. While hangs is true they get no answer.
	failures atomic.Int32
	hangs    atomic.Bool
	// redefined has discovery describe ConfigMaps differently.
	redefined atomic.Bool
	events    chan int32
}

func configMapAt(version int32) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"web","resourceVersion":"%d"}}`, version)
}

func (s *laggingServer) RoundTrip(request *http.Request) (*http.Response, error) {
	const refusal = `{"apiVersion":"v1","kind":"Status","status":"Failure","code":403,"message":"no entry"}`
	const list = `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"resourceVersion":"%d"},"items":[%s]}`
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	query, version := request.URL.Query(), s.version.Load()
	isConfigMaps := path.Base(request.URL.Path) == "configmaps"
	var body string
	switch {
	case request.URL.Path == "/api":
		body = `{"versions":["v1"]}`
	case request.URL.Path == "/api/v1":
		const verbs = `"verbs":["get","list","watch","patch","delete"]`
		body = fmt.Sprintf(`{"groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":%t,%s},`+
			`{"name":"secrets","kind":"Secret","namespaced":true,%[2]s}]}`, !s.redefined.Load(), verbs)
	case query.Has("sendInitialEvents"):
		response.StatusCode, body = http.StatusForbidden, refusal
	case query.Has("watch") && isConfigMaps:
		response.Body = stream(request.Context(), s.events)
	case query.Has("watch"):
		response.Body = stream(request.Context(), nil)
	case !isConfigMaps:
		body = fmt.Sprintf(list, version, "")
	case s.hangs.Load():
		<-request.Context().Done()
		return nil, request.Context().Err()
	case s.failures.Add(-1) >= 0:
		response.StatusCode, body = http.StatusForbidden, refusal
	default:
		body = fmt.Sprintf(list, version, configMapAt(version))
	}
	if response.Body == nil {
		response.Body = io.NopCloser(strings.NewReader(body))
	}
	return response, nil
}

func stream(ctx context.Context, versions <-chan int32) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		defer writer.Close()
		for {
			select {
			case version := <-versions:
				fmt.Fprintf(writer, `{"type":"MODIFIED","object":%s}`, configMapAt(version))
			case <-ctx.Done():
				return
			}
		}
	}()
	return reader
}

// standby is a Store that has warmed both kinds.
type standby struct {
	*Store
	hub     *laggingServer
	changes chan Change
}

func newStandby(t *testing.T) standby {
	hub := &laggingServer{events: make(chan int32)}
	hub.version.Store(1)
	clients, err := process.NewClients(&rest.Config{Host: "http://127.0.0.1", QPS: -1}, &http.Client{Transport: hub})
	if err != nil {
		t.Fatal(err)
	}
	s := standby{Store: NewStore(t.Context(), clients), hub: hub, changes: make(chan Change, 10)}
	s.Subscribe(func(change Change) { s.changes <- change })
	s.warmAll(t)
	return s
}

func (s standby) warmAll(t *testing.T) {
	for _, ref := range []model.Ref{web, secret} {
		if err := s.Warm(t.Context(), ref.GroupKind); err != nil {
			t.Fatal(err)
		}
	}
}

// heard returns the versions that subscribers have heard of since the last call.
func (s standby) heard() string {
	synctest.Wait()
	var versions []string
	for len(s.changes) > 0 {
		change := <-s.changes
		switch {
		case change.New == nil:
			versions = append(versions, "gone")
		case change.Initial:
			versions = append(versions, "initial "+change.New.GetResourceVersion())
		default:
			versions = append(versions, change.New.GetResourceVersion())
		}
	}
	return strings.Join(versions, ", ")
}

func TestAWarmedKindIsNotUsedUntilItHasCaughtUp(t *testing.T) {
	for name, redefined := range map[string]bool{"as it was warmed": false, "redefined meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStandby(t)
				if redefined {
					s.hub.redefined.Store(true)
					time.Sleep(rediscovery + time.Second)
					s.warmAll(t)
				}
				s.hub.events <- 2
				s.hub.version.Store(3)

				if object, err := s.Get(t.Context(), web); err == nil {
					t.Errorf("while its watch lags it gives %v", object)
				}
				if heard := s.heard(); heard != "" {
					t.Errorf("while its watch lags, subscribers heard of %s", heard)
				}
				s.hub.events <- 3
				time.Sleep(longestRetry)
				if object, err := s.Get(t.Context(), web); err != nil || object.GetResourceVersion() != "3" {
					t.Errorf("once it has caught up it gives %v and the error %v", object, err)
				}
				s.hub.events <- 4
				if heard := s.heard(); heard != "initial 3, 4" {
					t.Errorf("subscribers heard of %q, want version 3 as Initial, and then 4", heard)
				}
			})
		})
	}
}

func TestAskingForAWarmedKindAnnouncesItsObjects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStandby(t)
		if _, err := s.Kind(t.Context(), web.GroupKind); err != nil {
			t.Fatal(err)
		}
		if heard := s.heard(); heard != "initial 1" {
			t.Errorf("subscribers heard of %q, want version 1 as Initial", heard)
		}
	})
}

func TestAFewFailedListsDoNotFailAWarmedKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStandby(t)
		s.hub.failures.Store(hiddenFailures)
		if object, err := s.Get(t.Context(), web); object == nil || s.hub.failures.Load() > 0 {
			t.Errorf("it gives %v and the error %v, with %d failures still to come", object, err, s.hub.failures.Load())
		}
	})
}

func TestABrokenKindHoldsUpNoOtherAndRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		failures int32
		hangs    bool
		within   time.Duration
		want     string
	}{
		"its lists fail": {failures: 1000, within: time.Second, want: "no entry"},
		"its lists hang": {hangs: true, within: kindTimeout, want: "yet to catch up"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStandby(t)
				s.hub.failures.Store(c.failures)
				s.hub.hangs.Store(c.hangs)
				began := time.Now()
				for range 10 {
					if _, err := s.Get(t.Context(), web); err == nil || !strings.Contains(err.Error(), c.want) {
						t.Errorf("the error is %v, want %q", err, c.want)
					}
				}
				if took := time.Since(began); took > c.within {
					t.Errorf("ten reads took %s, want at most %s", took, c.within)
				}
				if _, err := s.Get(t.Context(), secret); err != nil {
					t.Errorf("the other kind fails too: %v", err)
				}

				s.hub.failures.Store(0)
				s.hub.hangs.Store(false)
				time.Sleep(2 * time.Minute)
				if heard := s.heard(); heard != "initial 1" {
					t.Errorf("after the recovery subscribers heard of %q, want version 1 as Initial", heard)
				}
			})
		})
	}
}

func TestCatchUpWaitsForTheWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStandby(t)
		if _, err := s.Get(t.Context(), web); err != nil {
			t.Fatal(err)
		}
		s.hub.version.Store(2)
		time.AfterFunc(time.Second, func() { s.hub.events <- 2 })
		if err := s.CatchUp(t.Context(), web); err != nil {
			t.Fatal(err)
		}
		if object, err := s.Get(t.Context(), web); err != nil || object.GetResourceVersion() != "2" {
			t.Errorf("after CatchUp it gives %v and the error %v, want version 2", object, err)
		}
	})
}
