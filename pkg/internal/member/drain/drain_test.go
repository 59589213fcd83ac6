package drain

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// goroutines is a tasks.Runtime with a clock that the test sets.
type goroutines struct{ clock.PassiveClock }

func (goroutines) Go(_ string, task func()) { go task() }

// fixture is a Drainer, and a server that has the pods of the set shop/db and their proxies.
type fixture struct {
	*testing.T
	*Drainer
	clock  *clocktesting.FakePassiveClock
	client kubernetes.Interface
	rounds chan struct{}

	mu    sync.Mutex
	calls []string
}

func newFixture(t *testing.T, pod http.HandlerFunc) *fixture {
	f := &fixture{T: t, clock: clocktesting.NewFakePassiveClock(noon), rounds: make(chan struct{}, 9)}
	f.Drainer = New(t.Context(), goroutines{f.clock}, func(gates.Workload) { f.rounds <- struct{}{} })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		below := strings.TrimPrefix(r.URL.RequestURI(), "/api/v1/namespaces/shop/pods/")
		if r.Method == http.MethodGet && !strings.Contains(below, "/") {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"kind":"Pod","apiVersion":"v1","metadata":{"name":%q,"uid":%[1]q,"ownerReferences":[{"uid":"set","controller":true}]},"status":{"phase":"Running"}}`, below)
			return
		}
		f.mu.Lock()
		f.calls = append(f.calls, r.Method+" "+below+" "+r.Header.Get("X-Cluster"))
		f.mu.Unlock()
		pod(w, r)
	}))
	t.Cleanup(server.Close)
	f.client = kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	return f
}

func order(count, keep int32) gates.Order {
	return gates.Order{Namespace: "shop", Name: "db", UID: "set", Address: mirror.Address{Scheme: "http", Port: 70, Path: "/d", Query: "q=1"}, Delay: time.Hour, First: 5, Count: count, Keep: keep}
}

// round runs one, which must be due, and checks its calls, each given as a method and an ordinal.
func (f *fixture) round(o gates.Order, calls ...string) gates.Verdict {
	f.Helper()
	if v := f.Ask("", f.client, o); v.Count != o.Count {
		f.Fatalf("before the round: %+v", v)
	}
	<-f.rounds
	v := f.Ask("", f.client, o)
	f.expect(calls...)
	return v
}

func (f *fixture) expect(calls ...string) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	var want []string
	for _, call := range calls {
		method, ordinal, _ := strings.Cut(call, " ")
		want = append(want, fmt.Sprintf("%s http:db-%s:70/proxy/d?q=1 shop", method, ordinal))
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(f.calls))); diff != "" {
		f.Error(diff)
	}
	f.calls = nil
}

func TestProtocol(t *testing.T) {
	// The pods' clocks are a year behind, and they began to prepare at noon.
	var f *fixture
	f = newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", f.clock.Now().AddDate(-1, 0, 0).Format(http.TimeFormat))
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusConflict)
		}
		fmt.Fprintf(w, `{"timestamp": %d}`, noon.AddDate(-1, 0, 0).Unix())
	})
	if v := f.round(order(3, 3), "DELETE 5", "DELETE 6", "DELETE 7"); !v.Again.IsZero() {
		t.Errorf("a set at rest is to be called again at %s", v.Again)
	}
	f.clock.SetTime(noon.Add(59*time.Minute + 30*time.Second))
	if v := f.round(order(3, 1), "POST 6", "POST 7"); v.Count != 3 || !v.Again.Equal(noon.Add(time.Hour)) {
		t.Errorf("just before the delay ends: %+v", v)
	}
	f.round(order(3, 2), "DELETE 6", "POST 7")
	f.clock.SetTime(noon.Add(time.Hour))
	if v := f.round(order(3, 2), "POST 7"); v.Count != 2 {
		t.Errorf("when the delay has ended: %+v", v)
	}
	// An answer that has waited for another gate is asked for again.
	f.clock.SetTime(noon.Add(time.Hour + 2*fresh))
	f.round(order(3, 2), "POST 7")
	f.round(order(2, 2))
	f.round(order(3, 3), "DELETE 7")
}

func TestOverlappingDecreasesKeepTheirOwnDelays(t *testing.T) {
	var f *fixture
	f = newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		began := noon.Add(20 * time.Minute)
		if strings.Contains(r.URL.Path, "db-7") {
			began = noon
		}
		w.Header().Set("Date", f.clock.Now().Format(http.TimeFormat))
		fmt.Fprintf(w, `{"timestamp": %d}`, began.Unix())
	})
	f.round(order(3, 2), "DELETE 5", "DELETE 6", "POST 7")
	for _, c := range []struct {
		minute      time.Duration
		count, want int32
	}{{20, 3, 3}, {59, 3, 3}, {60, 3, 2}, {79, 2, 2}, {80, 2, 1}} {
		f.clock.SetTime(noon.Add(c.minute * time.Minute))
		if v := f.round(order(c.count, 1), []string{"POST 6", "POST 7"}[:c.count-1]...); v.Count != c.want {
			t.Errorf("after %d minutes: %+v, want a count of %d", c.minute, v, c.want)
		}
	}
}

func TestBadRepliesBlockAndAreNotEchoed(t *testing.T) {
	for want, pod := range map[string]http.HandlerFunc{
		"409 Conflict": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "private", http.StatusConflict) },
		"307 Temporary Redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/private", http.StatusTemporaryRedirect)
		},
		"is not JSON": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"timestamp": "private"}`) },
		`"timestamp"`: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"timestamp": 0}`) },
		"Unix seconds": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `%s{"timestamp": 1}`, strings.Repeat(" ", longestReply))
		},
	} {
		v := newFixture(t, pod).round(order(1, 0), "POST 5")
		if v.Count != 1 || len(v.Waits) != 1 || !strings.Contains(v.Waits[0].Message, want) || strings.Contains(v.Waits[0].Message, "private") {
			t.Errorf("want a wait that says %s, got %+v", want, v)
		}
	}
}

func TestAnothersPodIsNotCalled(t *testing.T) {
	o := order(1, 0)
	o.UID = "another"
	if v := newFixture(t, nil).round(o); v.Count != 1 || !strings.Contains(v.Waits[0].Message, "does not belong") {
		t.Errorf("got %+v", v)
	}
}

func TestHookThatFailsIsTakenBack(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "db-6") {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	hook := func(keep int32) gates.Order {
		o := order(3, keep)
		o.Hook, o.Delay = true, 0
		return o
	}
	if v := f.round(hook(1), "DELETE 6", "DELETE 7", "POST 6", "POST 7"); v.Count != 3 {
		t.Errorf("got %+v", v)
	}
	if v := f.round(hook(2), "POST 7"); v.Count != 2 {
		t.Errorf("got %+v", v)
	}
	f.round(hook(3), "DELETE 7")
}

func TestAFailedHookIsRecalledUntilItIsDueAgain(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	hook := order(1, 0)
	hook.Hook = true
	if v := f.Recall("", hook); v.Count != 0 {
		t.Errorf("before any call: %+v", v)
	}
	failed := f.round(hook, "DELETE 5", "POST 5")
	if diff := cmp.Diff(failed, f.Recall("", hook)); diff != "" || failed.Count != 1 {
		t.Errorf("after the failure %+v: %s", failed, diff)
	}
	f.clock.SetTime(failed.Again)
	if v := f.Recall("", hook); v.Count != 0 {
		t.Errorf("when it is due again: %+v", v)
	}
}
