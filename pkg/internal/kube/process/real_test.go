package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
)

// laggingServer is an API server in memory with one ConfigMap. Its watch sends only what a test writes to it.
type laggingServer struct {
	version atomic.Int32
	watch   *io.PipeReader
}

func configMapAt(version int32) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"web","resourceVersion":"%d"}}`, version)
}

func (s *laggingServer) RoundTrip(request *http.Request) (*http.Response, error) {
	const list = `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"resourceVersion":"%d"},"items":[%s]}`
	version := s.version.Load()
	response := &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(fmt.Sprintf(list, version, configMapAt(version)))),
	}
	if query := request.URL.Query(); query.Has("sendInitialEvents") {
		response.StatusCode, response.Body = http.StatusForbidden, http.NoBody
	} else if query.Has("watch") {
		response.Body = s.watch
	}
	return response, nil
}

// newManager counts the errors that it logs.
func newManager(t *testing.T, server http.RoundTripper, logged *atomic.Int32) *Real {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mgr, err := manager.New(&rest.Config{Host: "http://127.0.0.1", Transport: server}, manager.Options{
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		Logger:         funcr.New(func(_, _ string) { logged.Add(1) }, funcr.Options{Verbosity: -1}),
	})
	if err != nil {
		t.Fatal(err)
	}
	host, err := NewReal(mgr)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func start(t *testing.T, mgr *Real) {
	ended := make(chan error)
	go func() { ended <- mgr.Start(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	<-mgr.Elected()
}

func TestCatchUpWaitsForTheInformer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watch, events := io.Pipe()
		server := &laggingServer{watch: watch}
		server.version.Store(2)
		mgr := newManager(t, server, &atomic.Int32{})
		start(t, mgr)
		web := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
		if err := mgr.CatchUp(t.Context(), web); err != nil {
			t.Fatalf("a cache that is current does not pass: %v", err)
		}

		server.version.Store(3)
		if err := mgr.CatchUp(t.Context(), web); !errors.Is(err, barrier.ErrBehind) {
			t.Errorf("while the watch lags the error is %v", err)
		}
		time.AfterFunc(time.Second, func() { fmt.Fprintf(events, `{"type":"MODIFIED","object":%s}`, configMapAt(3)) })
		err := errors.Join(mgr.CatchUp(t.Context(), web), mgr.Cache().Get(t.Context(), client.ObjectKeyFromObject(web), web))
		if err != nil || web.ResourceVersion != "3" {
			t.Errorf("the cache has version %s with the error %v, want 3", web.ResourceVersion, err)
		}
	})
}

func TestOnlyALeaderWorksAndAConflictBacksOffWithoutALogLine(t *testing.T) {
	for name, c := range map[string]struct {
		failure error
		logged  int32
	}{
		"a conflict":    {fmt.Errorf("writing: %w", apierrors.NewConflict(corev1.Resource("configmaps"), "web", errors.New("changed"))), 0},
		"another error": {errors.New("refused"), 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			var logged atomic.Int32
			mgr := newManager(t, &laggingServer{}, &logged)
			q, passes := mgr.NewQueue(t.Context(), "serve"), make(chan time.Time, 10)
			q.Add(0, 0, "web")
			err := mgr.Serve(q, 1, func(context.Context, any) error {
				passes <- time.Now()
				if len(passes) <= 2 {
					return c.failure
				}
				return nil
			})
			time.Sleep(time.Minute)
			if err != nil || mgr.Leads() || len(passes) > 0 {
				t.Fatalf("%s: before the start it leads (%t), with %d passes and the error %v", name, mgr.Leads(), len(passes), err)
			}

			began := time.Now()
			start(t, mgr)
			time.Sleep(time.Minute)
			var times []time.Duration
			for len(passes) > 0 {
				times = append(times, (<-passes).Sub(began))
			}
			if got := fmt.Sprint(times); got != "[0s 20ms 60ms]" || logged.Load() != c.logged || !mgr.Leads() {
				t.Errorf("%s: the passes were at %s with %d errors logged, want [0s 20ms 60ms] and %d", name, got, logged.Load(), c.logged)
			}
		})
	}
}
