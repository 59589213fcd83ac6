package members

import (
	"bufio"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

var ada = &user.DefaultInfo{Name: "ada", Groups: []string{"shop", user.AllAuthenticated, "devs"}}

// fleet has the push member east, which is served under a path, and the pull member edge.
type fleet struct {
	*testing.T
	*Members
	hub    client.Client
	east   *httptest.Server
	object *clusterv1alpha1.Cluster
}

func secret(name string, data map[string]string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "members", Name: name}, Data: map[string][]byte{}}
	for key, value := range data {
		s.Data[key] = []byte(value)
	}
	return s
}

func withEdge(tunnel api.RoundTripper, objects ...client.Object) (*Members, client.Client) {
	edge := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "edge"}, Spec: clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.SyncModePull}}
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(append(objects, edge)...).Build()
	return New(Options{Cache: hub, Live: hub, Tunnel: func(string) http.RoundTripper { return tunnel }}), hub
}

func newFleet(t *testing.T, east http.HandlerFunc) fleet {
	f := fleet{T: t, east: httptest.NewUnstartedServer(east)}
	f.east.EnableHTTP2 = true
	f.east.StartTLS()
	t.Cleanup(f.east.Close)
	f.object = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}, Spec: clusterv1alpha1.ClusterSpec{
		SyncMode: clusterv1alpha1.SyncModePush, APIEndpoint: f.east.URL + "/clusters/east/", SecretRef: &clusterv1alpha1.SecretReference{Namespace: "members", Name: "east"},
	}}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.east.Certificate().Raw})
	f.Members, f.hub = withEdge(nil, f.object, secret("east", map[string]string{"token": "ordinary", "caBundle": string(authority)}))
	return f
}

func (f fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fleet) edit(change func(*clusterv1alpha1.ClusterSpec)) {
	change(&f.object.Spec)
	f.object.Generation++
	f.must(f.hub.Update(f.Context(), f.object))
}

func requestBy(ctx context.Context, caller user.Info, target string) *http.Request {
	return httptest.NewRequestWithContext(apirequest.WithUser(ctx, caller), http.MethodGet, target, nil)
}

// get returns the code and the body.
func (f fleet) get(cluster string, caller user.Info, target string) string {
	got := httptest.NewRecorder()
	f.Serve(cluster, got, requestBy(f.Context(), caller, target))
	return fmt.Sprint(got.Code, " ", got.Body)
}

func (f fleet) expect(got string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.Errorf("%q lacks %q", got, want)
		}
	}
}

// front serves east to ada on a port.
func (f fleet) front() *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.Serve("east", w, r.WithContext(apirequest.WithUser(r.Context(), ada)))
	}))
	f.Cleanup(server.Close)
	return server
}

func TestTheMemberSeesTheCaller(t *testing.T) {
	seen := make(chan *http.Request, 1)
	f := newFleet(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/livez") {
			seen <- r
		}
		w.Header().Set("Set-Cookie", "a=b")
		w.Header().Set("Warning", "theirs")
		w.WriteHeader(http.StatusForbidden)
	})
	request, got := requestBy(t.Context(), ada, "/api/v1/pods/a%3Fb?labelSelector=a%3Db;c"), httptest.NewRecorder()
	request.Header = http.Header{
		"Authorization": {"Bearer hers"}, "Impersonate-User": {"root"}, "Impersonate-Uid": {"0"}, "X-Remote-User": {"root"}, "Accept": {"a/b"},
		"Connection": {"Impersonate-User, Impersonate-Group"}, "X-Forwarded-For": {"192.0.2.1"},
	}
	got.Header().Set("Warning", "ours")
	f.Serve("east", got, request)

	r := <-seen
	want := http.Header{
		"Authorization": {"Bearer ordinary"}, "Impersonate-User": {"ada"}, "Impersonate-Group": {"shop", "devs"}, "Accept": {"a/b"}, "X-Forwarded-For": {"192.0.2.1"},
	}
	if diff := cmp.Diff(want, r.Header); diff != "" {
		t.Error(diff)
	}
	if r.RequestURI != "/clusters/east/api/v1/pods/a%3Fb?labelSelector=a%3Db;c" || r.ProtoMajor != 1 {
		t.Errorf("the member got %s by %s", r.RequestURI, r.Proto)
	}
	if got.Code != http.StatusForbidden || got.Header().Get("Set-Cookie") != "" || !cmp.Equal(got.Header()["Warning"], []string{"ours", "theirs"}) {
		t.Errorf("the caller got %d %v", got.Code, got.Header())
	}
}

func TestRefusalsReachNoMember(t *testing.T) {
	f := newFleet(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the member got %s", r.URL) })
	named := func(name string) user.Info { return &user.DefaultInfo{Name: name} }
	f.expect(f.get("west", ada, "/api"), "404", `clusters.cluster.karmada.io \"west\" not found`)
	f.expect(f.get("east", ada, "/api/%2e%2e/%2e%2e/west/api"), "400", "must not have the segment")
	f.expect(f.get("east", named(""), "/api"), "403", "anonymous")
	f.expect(f.get("east", named(user.Anonymous), "/api"), "403", "anonymous")
	f.expect(f.get("east", named("system:serviceaccount:members:karmada-east"), "/api"), "403", "the hub's own account")
	f.expect(f.get("edge", named("system:serviceaccount:tideway-system:tideway-agent"), "/api"), "403", "the hub's own account")
	f.expect(f.get("east", named("system:serviceaccount:karmada-cluster:agent-edge"), "/api"), "403", "the hub's own account")
}

func TestAnUnusableMemberIsUnavailable(t *testing.T) {
	f := newFleet(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer renewed":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/moved"):
			http.Redirect(w, r, "https://elsewhere.invalid", http.StatusFound)
		}
	})
	f.expect(f.get("east", ada, "/api"), "503", "cluster east is unavailable: it refuses the token")
	stored := secret("east", nil)
	f.must(f.hub.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
	stored.Data["token"] = []byte("renewed")
	f.must(f.hub.Update(t.Context(), stored))
	f.expect(f.get("east", ada, "/api"), "200")
	f.expect(f.get("east", ada, "/moved"), "503", "redirect")

	f.east.Close()
	f.expect(f.get("east", ada, "/api"), "503", "cluster east is unavailable")
	f.edit(func(spec *clusterv1alpha1.ClusterSpec) { spec.SecretRef.Name = "gone" })
	f.expect(f.get("east", ada, "/api"), "503", "spec.secretRef")
}

func TestAnImpersonatorIsUsedIfItHasTheRight(t *testing.T) {
	f := newFleet(t, func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch {
		case r.URL.Path != "/clusters/east/apis/authorization.k8s.io/v1/selfsubjectrulesreviews":
			_, _ = io.WriteString(w, token)
		case token == "revoked":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			rules := []authorizationv1.ResourceRule{{Verbs: []string{"create"}}, {Verbs: []string{token}}}
			api.WriteJSON(w, http.StatusCreated, authorizationv1.SelfSubjectRulesReview{Status: authorizationv1.SubjectRulesReviewStatus{ResourceRules: rules}})
		}
	})
	use := func(name string) string {
		f.edit(func(spec *clusterv1alpha1.ClusterSpec) {
			spec.ImpersonatorSecretRef = &clusterv1alpha1.SecretReference{Namespace: "members", Name: name}
		})
		return f.get("east", ada, "/api")
	}
	// A token is named for the verb that it has.
	for token, want := range map[string]string{"impersonate": "200 impersonate", "get": "200 ordinary", "revoked": "503"} {
		f.must(f.hub.Create(t.Context(), secret(token, map[string]string{"token": token})))
		f.expect(use(token), want)
	}
	f.expect(use("missing"), "503", "spec.impersonatorSecretRef")
	f.expect(use(""), "200 ordinary")
}

func TestAClustersProxyIsUsed(t *testing.T) {
	f := newFleet(t, nil)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect && r.Header.Get("X-Team") == "a" && r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusTeapot)
		}
	}))
	defer proxy.Close()
	f.edit(func(spec *clusterv1alpha1.ClusterSpec) {
		spec.ProxyURL, spec.ProxyHeader = proxy.URL, map[string]string{"X-Team": "a"}
	})
	f.expect(f.get("east", ada, "/api"), "503", "teapot")
}

func TestAnUpgradedConnectionCarriesBothWays(t *testing.T) {
	f := newFleet(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			return
		}
		conn, stream, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = conn.Close() }()
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", r.Header.Get("Upgrade"))
		line, _ := stream.ReadString('\n')
		_, _ = fmt.Fprint(conn, r.Header.Get("Impersonate-User"), " said ", line)
	})
	conn, err := net.Dial("tcp", f.front().Listener.Addr().String())
	f.must(err)
	defer func() { _ = conn.Close() }()
	_, err = io.WriteString(conn, "POST /exec HTTP/1.1\r\nHost: hub\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
	f.must(err)
	stream := bufio.NewReader(conn)
	response, err := http.ReadResponse(stream, nil)
	f.must(err)
	defer response.Body.Close()
	_, err = io.WriteString(conn, "hello\n")
	f.must(err)
	line, err := stream.ReadString('\n')
	f.must(err)
	f.expect(response.Status+line, "101", "ada said hello")
}

func TestUnreadStreamsHoldUpNobody(t *testing.T) {
	f := newFleet(t, func(w http.ResponseWriter, r *http.Request) {
		for chunk := make([]byte, 32<<10); strings.HasSuffix(r.URL.Path, "/log"); {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	front := f.front()
	for range 20 {
		unread, err := front.Client().Get(front.URL + "/log")
		f.must(err)
		defer unread.Body.Close()
		f.expect(f.get("east", ada, "/api"), "200")
	}
}

func TestADeadMemberFailsSoonAndASlowOneDoesNot(t *testing.T) {
	const slow = 10 * time.Minute
	for name, c := range map[string]struct {
		silentFrom, took time.Duration
		unavailable      bool
	}{
		"dead":                {0, 5 * time.Second, true},
		"dies while it works": {time.Minute + time.Millisecond, time.Minute + 5*time.Second, true},
		"slow":                {time.Hour, slow, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			members, _ := withEdge(func(r *http.Request) (*http.Response, error) {
				takes := slow
				if r.URL.Path == "/livez" && time.Since(began) < c.silentFrom {
					takes = 0
				}
				select {
				case <-time.After(takes):
					return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
				case <-r.Context().Done():
					return nil, r.Context().Err()
				}
			})
			response, err := members.Send("edge", requestBy(t.Context(), ada, "/api/v1/pods"))
			if err == nil {
				err = response.Body.Close()
			}
			if apierrors.IsServiceUnavailable(err) != c.unavailable || time.Since(began) != c.took {
				t.Errorf("%s: got %v after %s", name, err, time.Since(began))
			}
		})
	}
}
