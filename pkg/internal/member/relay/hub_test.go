package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// way answers every request with its own name, or fails with err.
type way struct {
	name     string
	err      error
	requests atomic.Int32
}

func (w *way) RoundTrip(*http.Request) (*http.Response, error) {
	w.requests.Add(1)
	if w.err != nil {
		return nil, w.err
	}
	answer := httptest.NewRecorder()
	_, _ = io.WriteString(answer, w.name)
	return answer.Result(), nil
}

// pulled is a hub's connection to a member whose agent answers Calls.
type pulled struct {
	*testing.T
	hub        *dynamicfake.FakeDynamicClient
	connection *member.Connection
	tunnel     http.RoundTripper
	watches    []*apiwatch.RaceFreeFakeWatcher
}

func newPulled(t *testing.T, stored ...runtime.Object) *pulled {
	calls := agentv1alpha1.GroupVersion.WithResource("calls")
	p := &pulled{T: t, hub: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{calls: "CallList"}, stored...)}
	p.hub.PrependWatchReactor("calls", func(action clienttesting.Action) (bool, apiwatch.Interface, error) {
		if action.(clienttesting.WatchActionImpl).ListOptions.SendInitialEvents != nil {
			return true, nil, errors.New("lists are not streamed")
		}
		watcher, err := p.hub.Tracker().Watch(calls, action.GetNamespace())
		p.watches = append(p.watches, watcher.(*apiwatch.RaceFreeFakeWatcher))
		return true, watcher, err
	})
	// The hub's watch begins before the agent answers: this server does not replay what a watch has missed.
	own, err := member.ConnectTo(&rest.Config{Host: "http://127.0.0.1", Transport: afterOthers{&way{name: "Call"}}})
	if err != nil {
		t.Fatal(err)
	}
	Serve(t.Context(), p.hub, "edge", own)
	synctest.Wait()
	if p.connection, err = Connect(t.Context(), p.hub, "edge", func() http.RoundTripper { return p.tunnel }); err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return p
}

type afterOthers struct{ http.RoundTripper }

func (a afterOthers) RoundTrip(request *http.Request) (*http.Response, error) {
	time.Sleep(time.Second)
	return a.RoundTripper.RoundTrip(request)
}

// write returns the answer to one patch, and what that has cost the hub.
func (p *pulled) write(ctx context.Context) string {
	p.hub.ClearActions()
	body, err := p.connection.Typed.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace("a").Resource("deployments").Name("b").Body([]byte("{}")).DoRaw(ctx)
	synctest.Wait()
	writes := slices.DeleteFunc(p.hub.Actions(), func(action clienttesting.Action) bool {
		return slices.Contains([]string{"get", "list", "watch"}, action.GetVerb())
	})
	hubWatches := slices.DeleteFunc(slices.Clone(p.watches[1:]), (*apiwatch.RaceFreeFakeWatcher).IsStopped)
	return fmt.Sprintf("%s %v, %d writes, %d watches", body, err, len(writes), len(hubWatches))
}

func TestCallsAreWrittenOnlyWithoutATunnel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPulled(t)
		for i, step := range []struct {
			tunnel http.RoundTripper
			want   string
		}{
			{&way{name: "tunnel"}, "tunnel <nil>, 0 writes, 0 watches"},
			{nil, "Call <nil>, 3 writes, 1 watches"},
			{nil, "Call <nil>, 3 writes, 1 watches"},
			{&way{name: "tunnel"}, "tunnel <nil>, 0 writes, 0 watches"},
			{&way{err: errors.New("broken")}, "broken, 0 writes, 0 watches"},
			{nil, "Call <nil>, 3 writes, 1 watches"},
		} {
			p.tunnel = step.tunnel
			if got := p.write(t.Context()); !strings.HasSuffix(got, step.want) {
				t.Errorf("step %d: got %q, want %q", i, got, step.want)
			}
		}
	})
}

func TestTheCallsOfAnEarlierProcessAreDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left, err := encode(&agentv1alpha1.Call{ObjectMeta: metav1.ObjectMeta{Namespace: "karmada-es-edge", Name: "left"}})
		if err != nil {
			t.Fatal(err)
		}
		list, err := callsOf(newPulled(t, left).hub, "edge").List(t.Context(), metav1.ListOptions{})
		if err != nil || len(list.Items) != 0 {
			t.Errorf("there are the Calls %v, or an error: %v", list, err)
		}
	})
}
