package tunnel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/fake"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"
	"sigs.k8s.io/controller-runtime/pkg/client"
	clientfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

const (
	agentOnHub    = "system:serviceaccount:karmada-cluster:agent-edge"
	agentInMember = "system:serviceaccount:tideway-system:tideway-agent"
)

// pipeServer is an HTTP server in memory, so that testing/synctest controls its time.
type pipeServer struct {
	conns  chan net.Conn
	closed chan struct{}
	stop   func()
}

func servePipes(t *testing.T, handler http.HandlerFunc) *pipeServer {
	p := &pipeServer{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	p.stop = func() { _ = server.Close() }
	go func() { _ = server.Serve(p) }()
	t.Cleanup(p.stop)
	return p
}

func (p *pipeServer) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipeServer) Close() error   { close(p.closed); return nil }
func (p *pipeServer) Addr() net.Addr { return &net.TCPAddr{} }

func (p *pipeServer) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case p.conns <- far:
		return near, nil
	case <-p.closed:
		return nil, syscall.ECONNREFUSED
	}
}

// cable loses all that is sent either way while it is cut, as a network does.
type cable struct {
	net.Conn
	cut     *atomic.Bool
	carried *atomic.Int64
}

func (c cable) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		c.carried.Add(int64(n))
		if err != nil || !c.cut.Load() {
			return n, err
		}
	}
}

func (c cable) Write(p []byte) (int, error) {
	if c.cut.Load() {
		return len(p), nil
	}
	c.carried.Add(int64(len(p)))
	return c.Conn.Write(p)
}

// fleet is a hub's API server with the pull Cluster edge, and that member. A token is its account's UID.
type fleet struct {
	*testing.T
	typed    *fake.Clientset
	clusters client.Client
	api      *pipeServer
	member   *pipeServer
	// asked counts the requests for a tunnel, and carried the bytes between agents and the hub.
	asked, carried atomic.Int64

	mu sync.Mutex
	// routed are the processes to which the hub's address leads. Without any, it answers with the code unrouted.
	routed   []*Hub
	unrouted int
	// mayImpersonate decides the agent's rights in the member.
	mayImpersonate func(subject) bool
}

// inFleet runs a test on a clock of its own. The member's requests go to handler.
func inFleet(t *testing.T, handler http.HandlerFunc, test func(*fleet)) {
	synctest.Test(t, func(t *testing.T) {
		key := map[string]string{agentv1alpha1.KeyAnnotation: "key"}
		f := &fleet{
			T: t, unrouted: http.StatusServiceUnavailable, mayImpersonate: func(subject) bool { return true },
			typed: fake.NewSimpleClientset(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
				Namespace: "karmada-cluster", Name: "agent-edge", UID: "token", Annotations: key, OwnerReferences: []metav1.OwnerReference{{UID: "edge"}},
			}}),
			clusters: clientfake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(&clusterv1alpha1.Cluster{
				ObjectMeta: metav1.ObjectMeta{Name: "edge", UID: "edge", Annotations: key}, Spec: clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.SyncModePull},
			}).Build(),
		}
		f.typed.PrependReactor("create", "tokenreviews", func(action clienttesting.Action) (bool, runtime.Object, error) {
			review := action.(clienttesting.CreateAction).GetObject().(*authenticationv1.TokenReview)
			review.Status = authenticationv1.TokenReviewStatus{Authenticated: true, User: authenticationv1.UserInfo{UID: review.Spec.Token}}
			return true, review, nil
		})
		// The fake's own apply takes milliseconds, and these tests renew a Lease for hours.
		f.typed.PrependReactor("patch", "leases", func(action clienttesting.Action) (bool, runtime.Object, error) {
			lease := &coordinationv1.Lease{}
			f.check(json.Unmarshal(action.(clienttesting.PatchAction).GetPatch(), lease))
			lease.Namespace = action.GetNamespace()
			err := f.typed.Tracker().Update(action.GetResource(), lease, lease.Namespace)
			if apierrors.IsNotFound(err) {
				err = f.typed.Tracker().Create(action.GetResource(), lease, lease.Namespace)
			}
			return true, lease, err
		})
		random := rand.New(rand.NewPCG(1, 2))
		f.api = servePipes(t, func(w http.ResponseWriter, r *http.Request) {
			f.asked.Add(1)
			f.mu.Lock()
			defer f.mu.Unlock()
			if r.URL.Path != "/apis/cluster.karmada.io/v1alpha1/clusters/edge/attach" || !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
				t.Errorf("the agent has asked for %s, with the headers %v", r.URL, r.Header)
			}
			if len(f.routed) == 0 {
				w.WriteHeader(f.unrouted)
				return
			}
			f.routed[random.IntN(len(f.routed))].Attach("edge", w, r.WithContext(request.WithUser(r.Context(), &user.DefaultInfo{Name: agentOnHub})))
		})
		f.member = servePipes(t, func(w http.ResponseWriter, r *http.Request) {
			if !f.review(w, r) {
				handler(w, r)
			}
		})
		test(f)
	})
}

// review answers the agent's questions about itself.
func (f *fleet) review(w http.ResponseWriter, r *http.Request) bool {
	if !strings.Contains(r.URL.Path, "/selfsubject") {
		return false
	}
	body, _ := io.ReadAll(r.Body)
	object, _, err := clientgoscheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	f.check(err)
	switch review := object.(type) {
	case *authenticationv1.SelfSubjectReview:
		review.Status.UserInfo.Username = agentInMember
	case *authorizationv1.SelfSubjectAccessReview:
		about := review.Spec.ResourceAttributes
		review.Status.Allowed = about.Verb == "impersonate" && f.mayImpersonate(subject{about.Resource, about.Namespace, about.Name})
	}
	w.Header().Set("Content-Type", "application/json")
	f.check(json.NewEncoder(w).Encode(object))
	return true
}

func (f *fleet) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) route(to ...*Hub) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.routed = to
}

// startProcess returns a process to which nothing leads yet.
func (f *fleet) startProcess() (h *Hub, stop func()) {
	ctx, stop := context.WithCancel(f.Context())
	h = newHub(ctx, f.typed, f.clusters, HubOptions{Namespace: "tideway-system", Account: func(cluster string) types.NamespacedName {
		return types.NamespacedName{Namespace: "karmada-cluster", Name: "agent-" + cluster}
	}})
	go func() { f.check(h.roster.Start(ctx)) }()
	return h, stop
}

type testAgent struct {
	stop func()
	cut  atomic.Bool
	log  func() string
}

func (f *fleet) startAgent() *testAgent { return f.startAgentIn(f.Context()) }

func (f *fleet) startAgentIn(ctx context.Context) *testAgent {
	logger := ktesting.NewLogger(ktesting.NopTL{}, ktesting.NewConfig(ktesting.BufferLogs(true)))
	ctx, stop := context.WithCancel(klog.NewContext(ctx, logger))
	a := &testAgent{stop: stop, log: logger.GetSink().(ktesting.Underlier).GetBuffer().String}
	member, err := NewMember(&rest.Config{Host: "http://127.0.0.1/prefix", BearerToken: "agent", Dial: f.member.dial})
	f.check(err)
	f.check(Serve(ctx, AgentOptions{Cluster: "edge", Token: func() string { return "token" }, Member: member, Hub: &rest.Config{
		Host: "http://127.0.0.1",
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := f.api.dial(ctx, network, address)
			return cable{conn, &a.cut, &f.carried}, err
		},
	}}))
	return a
}

// connect starts one process and an agent.
func (f *fleet) connect() (*Hub, *testAgent) {
	h, _ := f.startProcess()
	f.route(h)
	a := f.startAgent()
	pass(time.Second)
	return h, a
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// request takes a method and a path, and headers as in "Name: value".
func (f *fleet) request(line string, body io.Reader, headers ...string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(f.Context(), method, path, body)
	f.check(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	return r
}

const asAlice = "Impersonate-User: alice"

// answer returns the code, the warnings and the body, or else the error.
func answer(way http.RoundTripper, r *http.Request) string {
	response, err := way.RoundTrip(r)
	if err != nil {
		return "error: " + err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprintf("%d %s%s", response.StatusCode, response.Header.Get("Warning"), body)
}

func (f *fleet) ask(h *Hub) string {
	return answer(h.Transport("edge"), f.request("GET /version", nil, asAlice))
}

func (f *fleet) expect(got string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.Errorf("got %q, want %q in it", got, part)
		}
	}
}

// echo answers with what the member was asked, and by whom.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s as %s%q%s: %s", r.Method, r.RequestURI, r.Header.Get("Authorization"),
		r.Header.Get("Impersonate-User"), r.Header.Values("Impersonate-Group"), r.Header.Get("Impersonate-Uid"), body)
}
