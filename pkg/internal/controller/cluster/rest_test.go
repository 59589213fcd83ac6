package cluster

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// modernMember is a fakeMember with watches and aggregated discovery, that counts its requests. It needs a synctest bubble.
type modernMember struct {
	fakeMember

	mu                    sync.Mutex
	uid, flowSchema       string
	kind, coreKind        string
	etags, refusesWatches bool
	requests              map[string]int
	streams               map[string]*io.PipeWriter
}

func newModernMember() *modernMember {
	return &modernMember{fakeMember: fakeMember{path: podsPath}, uid: "east", kind: "Widget", coreKind: "Pod", requests: map[string]int{}, streams: map[string]*io.PipeWriter{}}
}

func (m *modernMember) RoundTrip(request *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	answer, path := httptest.NewRecorder(), request.URL.Path
	answer.Header().Set("Content-Type", "application/json")
	answer.Header().Set(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID, m.flowSchema)
	groups := func(group, kind string) {
		answer.Header().Set("Content-Type", discovery.AcceptV2)
		fmt.Fprintf(answer, `{"items":[{"metadata":{"name":%q},"versions":[{"version":"v1","resources":[{"resource":"things","responseKind":{"kind":%q}}]}]}]}`, group, kind)
	}
	switch {
	case request.URL.Query().Has("watch"):
		m.requests["watch"]++
		if m.refusesWatches {
			answer.WriteHeader(http.StatusForbidden)
			return answer.Result(), nil
		}
		response := answer.Result()
		reader, writer := io.Pipe()
		response.Body, m.streams[path] = reader, writer
		context.AfterFunc(request.Context(), func() { writer.CloseWithError(request.Context().Err()) })
		return response, nil
	case path == "/apis" && m.etags && request.Header.Get("If-None-Match") == m.kind:
		path += " unchanged"
		answer.WriteHeader(http.StatusNotModified)
	case path == "/apis":
		if m.etags {
			answer.Header().Set("ETag", m.kind)
		}
		groups("example.com", m.kind)
	case path == "/api":
		groups("", m.coreKind)
	case path == identityPath:
		fmt.Fprintf(answer, `{"metadata":{"uid":%q}}`, m.uid)
	default:
		m.requests[path]++
		return m.fakeMember.RoundTrip(request)
	}
	m.requests[path]++
	return answer.Result(), nil
}

func (m *modernMember) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *modernMember) podStream() *io.PipeWriter {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.streams[podsPath]
}

func (m *modernMember) sendPod(event, name string) {
	fmt.Fprintf(m.podStream(), `{"type":%q,"object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":%q,"resourceVersion":"2"},"spec":{"nodeName":"a"}}}`, event, name)
}

// requestsIn lets time pass, and returns what was asked meanwhile.
func (m *modernMember) requestsIn(duration time.Duration) (requests map[string]int) {
	m.change(func() { clear(m.requests) })
	pass(duration)
	m.change(func() { requests = maps.Clone(m.requests) })
	return requests
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// monitored is a monitor that has been running for half a minute.
type monitored struct {
	*monitor
	told atomic.Int64
}

func startMonitored(t *testing.T, server http.RoundTripper, runtime process.Runtime, apis *apiCache) *monitored {
	connection, err := member.ConnectTo(&rest.Config{Host: "http://127.0.0.1", Transport: server})
	if err != nil {
		t.Fatal(err)
	}
	m := &monitored{}
	m.monitor = &monitor{name: "east", id: "east", runtime: runtime, connection: connection, apis: apis, changed: func() { m.told.Add(1) }}
	m.start(t.Context())
	pass(30 * time.Second)
	m.told.Store(0)
	return m
}

func (m *monitored) expect(t *testing.T, want string) {
	t.Helper()
	var cluster clusterv1alpha1.Cluster
	usable, _ := (&state{monitor: m.monitor}).assess(&cluster, nil, time.Now())
	status := cluster.Status
	got := fmt.Sprintf("usable=%t collected=%t kind=%s pods=%s", usable, meta.IsStatusConditionTrue(status.Conditions, "StatusCollected"),
		status.APIEnablements[0].Resources[0].Kind, status.ResourceSummary.Allocated.Pods())
	if got != want {
		t.Errorf("the member is\n     %s\nwant %s", got, want)
	}
}

func TestAMemberAtRestIsAskedLittleAndTellsNobody(t *testing.T) {
	for etags, groups := range map[bool]string{true: "/apis unchanged", false: "/apis"} {
		synctest.Test(t, func(t *testing.T) {
			server := newModernMember()
			server.etags = etags
			m := startMonitored(t, server, process.System{}, newAPICache())
			if diff := cmp.Diff(map[string]int{"/readyz": 24, groups: 12, identityPath: 2}, server.requestsIn(2*time.Minute)); diff != "" {
				t.Errorf("requests in two minutes (-want +got):\n%s", diff)
			}
			// By then the version has been read again, and streams that never end have been given up.
			if lists := server.requestsIn(9 * time.Minute)[podsPath]; lists == 0 || lists > 2 || m.told.Load() != 0 {
				t.Errorf("pods were listed %d times, and the monitor told of %d changes", lists, m.told.Load())
			}
			server.change(func() { server.kind = "Gadget" })
			pass(surveyEvery)
			m.expect(t, "usable=true collected=true kind=Gadget pods=2")
		})
	}
}

func TestUnchangedAPIsAreNotSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newModernMember()
		server.etags = true
		m := startMonitored(t, server, process.System{}, newAPICache())
		if requests := server.requestsIn(rereadEvery); requests["/api"] != 1 || requests["/apis"] != 0 {
			t.Errorf("the requests are %v", requests)
		}
		server.change(func() { server.coreKind = "Node" })
		pass(rereadEvery)
		if got := m.findings().apis.served[1].Resources[0].Kind; got != "Node" {
			t.Errorf("after a change of /api alone, it serves %s", got)
		}
	})
}

func TestMembersWithTheSameAPIsShareOneList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		apis, odd := newAPICache(), newModernMember()
		odd.kind = "Gadget"
		listOf := func(server *modernMember) *apiList {
			return startMonitored(t, server, process.System{}, apis).findings().apis
		}
		if first, second, third := listOf(newModernMember()), listOf(newModernMember()), listOf(odd); first != second || first == third {
			t.Errorf("the lists are at %p, %p and %p", first, second, third)
		}
	})
}

func TestChurnIsGatheredWithoutAList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newModernMember()
		m := startMonitored(t, server, process.System{}, newAPICache())
		for i := range 60 {
			server.sendPod("ADDED", fmt.Sprint(i))
			if lists := server.requestsIn(time.Second)[podsPath]; lists != 0 {
				t.Fatal("the pods were listed again")
			}
		}
		if told := m.told.Load(); told < 5 || told > 6 {
			t.Errorf("a minute of churn was told in %d parts, want one in 10 s", told)
		}
		server.sendPod("DELETED", "one")
		server.sendPod("MODIFIED", "two")
		pass(surveyEvery + settleFor)
		m.expect(t, "usable=true collected=true kind=Widget pods=61")
	})
}

// The ledger ends a reservation only with sums that differ, and that were counted after its pods arrived.
func TestSumsWithANewPodAreCountedAfterItCame(t *testing.T) {
	for offset := time.Duration(0); offset < surveyEvery; offset += 400 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			server := newModernMember()
			m := startMonitored(t, server, process.System{}, newAPICache())
			pass(offset)
			came := time.Now()
			server.sendPod("ADDED", "three")
			pass(surveyEvery + settleFor)
			m.expect(t, "usable=true collected=true kind=Widget pods=3")
			if counted := m.findings().counted; !counted.After(came) || m.told.Load() != 1 {
				t.Errorf("a pod that came at %s was counted as of %s, and told %d times", came, counted, m.told.Load())
			}
		})
	}
}

func TestABrokenWatchIsNotTakenAsCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newModernMember()
		m := startMonitored(t, server, process.System{}, newAPICache())
		server.sendPod("ADDED", "three")
		pass(surveyEvery + settleFor)
		server.code.Store(http.StatusInternalServerError)
		fmt.Fprint(server.podStream(), `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		pass(surveyEvery + time.Second)
		m.expect(t, "usable=true collected=false kind=Widget pods=3")
		server.code.Store(0)
		pass(firstBackoff)
		m.expect(t, "usable=true collected=true kind=Widget pods=2")
	})
}

func TestAMemberThatAllowsNoWatchIsListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newModernMember()
		server.refusesWatches = true
		m := startMonitored(t, server, process.System{}, newAPICache())
		if requests := server.requestsIn(time.Minute); requests[podsPath] != 6 || requests["watch"] != 0 || m.told.Load() != 0 {
			t.Errorf("a minute took %v, and told of %d changes", requests, m.told.Load())
		}
		m.expect(t, "usable=true collected=true kind=Widget pods=2")
	})
}

func TestAnotherClusterAtTheEndpointIsCaught(t *testing.T) {
	for name, c := range map[string]struct {
		sign   func(*modernMember)
		within time.Duration
	}{
		"the watch is opened again":  {func(m *modernMember) { m.streams[podsPath].Close() }, surveyEvery},
		"another FlowSchema answers": {func(m *modernMember) { m.flowSchema = "other" }, surveyEvery},
		"the APIs differ":            {func(m *modernMember) { m.kind = "Gadget" }, surveyEvery},
		"nothing shows it":           {func(*modernMember) {}, identifyEvery},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := newModernMember()
				m := startMonitored(t, server, process.System{}, newAPICache())
				server.change(func() {
					server.uid = "west"
					c.sign(server)
				})
				pass(c.within)
				m.expect(t, "usable=false collected=false kind=Widget pods=2")
			})
		})
	}
}

func TestAFailingWatchOfCopiesIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMonitored(t, newModernMember(), process.System{}, newAPICache())
		m.connection.ReportWatch("namespaces", io.ErrClosedPipe)
		if pass(probeEvery); m.told.Load() != 1 {
			t.Errorf("it was told %d times", m.told.Load())
		}
	})
}

func TestAWatchThatFailsBetweenTwoProbesLeavesNoConditionBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMonitored(t, newModernMember(), process.System{}, newAPICache())
		var cluster clusterv1alpha1.Cluster
		s := &state{monitor: m.monitor}
		m.connection.ReportWatch("namespaces", io.ErrClosedPipe)
		s.assess(&cluster, nil, time.Now())
		m.connection.ReportWatch("namespaces", nil)
		if pass(time.Minute); m.told.Load() > 0 {
			s.assess(&cluster, nil, time.Now())
		}
		if collected := meta.FindStatusCondition(cluster.Status.Conditions, "StatusCollected"); collected.Status != "True" {
			t.Errorf("the Cluster still says %q", collected.Message)
		}
	})
}

// starvedRuntime runs timers late while it is starved.
type starvedRuntime struct {
	process.System
	starved atomic.Bool
}

func (r *starvedRuntime) AfterFunc(delay time.Duration, task func()) func() {
	if r.starved.Load() {
		delay += time.Second
	}
	return r.System.AfterFunc(delay, task)
}

func TestAStarvedProcessDoesNotSoonBlameTheMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, runtime := &failingMember{hangs: true}, &starvedRuntime{}
		m := startMonitored(t, server, runtime, newAPICache())
		runtime.starved.Store(true)
		server.down.Store(true)
		for _, want := range []string{"ClusterReady", "ClusterNotReachable"} {
			if pass(time.Minute); m.findings().probe.Reason != want {
				t.Errorf("the verdict is %s, want %s", m.findings().probe.Reason, want)
			}
		}
	})
}

func TestMembersTakeTurnsOverThePeriod(t *testing.T) {
	now, turns := time.Unix(1000, 0), map[time.Duration]int{}
	for i := range 1000 {
		name := fmt.Sprint("member", i)
		pause := untilTurn(name, probeEvery, now)
		turns[pause]++
		if next := untilTurn(name, probeEvery, now.Add(pause)); next != probeEvery {
			t.Fatalf("the turn after that of %s comes in %s", name, next)
		}
	}
	for pause, members := range turns {
		if members > 100 {
			t.Errorf("%d members have their turn in %s", members, pause)
		}
	}
}

func TestAClusterAtRestAsksForNoPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		east := joinEast(t, newModernMember())
		east.expectAfter(time.Second, "True ClusterReady used=true readyNodes=1 taints=[]")
		east.told.Store(0)
		if pass(time.Hour); east.reconciler.queue.Len() != 0 || east.told.Load() != 0 {
			t.Errorf("its queue has %d keys, and its monitor has asked for %d passes", east.reconciler.queue.Len(), east.told.Load())
		}
	})
}
