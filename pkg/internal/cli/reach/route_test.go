package reach

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

// rights is the hub's answer to what a caller asks about their rights and for a member's Secret.
type rights struct {
	client.Client
	proxy, secret bool
	reviewErr     error
}

func (r rights) Create(_ context.Context, review client.Object, _ ...client.CreateOption) error {
	review.(*authorizationv1.SelfSubjectAccessReview).Status.Allowed = r.proxy
	return r.reviewErr
}

func (r rights) Get(_ context.Context, key client.ObjectKey, secret client.Object, _ ...client.GetOption) error {
	if !r.secret {
		return apierrors.NewForbidden(corev1.Resource("secrets"), key.Name, errors.New("no"))
	}
	secret.(*corev1.Secret).Data = map[string][]byte{clusterv1alpha1.SecretTokenKey: []byte("the-hubs")}
	return nil
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func hubAt(address string, caller rights) Hub {
	config := &rest.Config{Host: address, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
	return Hub{Client: caller, getter: genericclioptions.NewConfigFlags(false), config: config}
}

func failing(err error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { api.WriteError(w, err) }
}

func serving(resource string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		api.WriteJSON(w, http.StatusOK, metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: resource}}})
	}
}

// podNamed answers every request with that pod.
func podNamed(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		api.WriteJSON(w, http.StatusOK, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
}

func getPod(ctx context.Context, site Site) (string, error) {
	config, err := site.ToRESTConfig()
	if err != nil {
		return "", err
	}
	pod, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("shop").Get(ctx, "web", metav1.GetOptions{})
	return pod.Name, err
}

func TestTheWayToAMember(t *testing.T) {
	served, notServed, down := serving("clusters/proxy"), serving("clusters"), failing(apierrors.NewServiceUnavailable("down"))
	everything, onlyProxy, onlySecret := rights{proxy: true, secret: true}, rights{proxy: true}, rights{secret: true}
	forbidden := apierrors.NewForbidden(corev1.Resource("pods"), "web", errors.New("the member says no"))
	// Typed clients get their refusals in this form.
	forbidsPods := func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/version") {
			return
		}
		status := forbidden.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		w.WriteHeader(http.StatusForbidden)
		_ = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(&status, w)
	}
	for name, c := range map[string]struct {
		discovery, proxy http.HandlerFunc
		caller           rights
		pull, viaSecret  bool

		// way is who answered. Without one, failure has the parts of the error.
		way, warning string
		failure      []string
	}{
		"the proxy comes first":        {discovery: served, caller: everything, way: "proxy"},
		"it reaches a pull member":     {discovery: served, caller: onlyProxy, pull: true, way: "proxy"},
		"the Secret if asked for":      {discovery: served, caller: everything, viaSecret: true, way: "secret"},
		"the Secret without a proxy":   {discovery: notServed, caller: everything, way: "secret"},
		"the Secret without a process": {discovery: down, caller: everything, way: "secret", warning: "no process"},
		"the Secret without the right": {discovery: served, caller: onlySecret, way: "secret", warning: "tidectl grant"},

		"no proxy and no Secret":   {discovery: notServed, caller: onlyProxy, failure: []string{"--aggregated-apis", "Secret accounts/east"}},
		"no process and no Secret": {discovery: down, caller: onlyProxy, failure: []string{"no process", "Secret accounts/east"}},
		"no right and no Secret":   {discovery: served, failure: []string{"tidectl grant", "Secret accounts/east"}},
		"no proxy for a pull member": {
			discovery: notServed, caller: everything, pull: true, failure: []string{"pull member", "--aggregated-apis"},
		},

		"the member's refusal stands": {
			discovery: served, proxy: forbidsPods, caller: everything, failure: []string{"the member says no", "tidectl grant", "--via-secret"},
		},
		"so does its refusal to let the hub impersonate": {
			discovery: served, proxy: failing(forbidden), caller: everything, failure: []string{"the member says no", "tidectl grant"},
		},
		"a dead member's reason is shown": {
			discovery: served, proxy: failing(apierrors.NewServiceUnavailable("no agent is connected")), caller: everything, failure: []string{"no agent is connected"},
		},
		"an unknown cluster is no missing pod": {
			discovery: served, proxy: failing(apierrors.NewNotFound(corev1.Resource("clusters"), "east")), caller: everything, failure: []string{`"east" not found`},
		},
		"failed discovery leads to no Secret": {discovery: failing(errors.New("broken")), caller: everything, failure: []string{"broken"}},
		"nor does a failed review":            {discovery: served, caller: rights{secret: true, reviewErr: errors.New("broken")}, failure: []string{"broken"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.proxy == nil {
				c.proxy = podNamed("proxy")
			}
			routes := http.NewServeMux()
			routes.Handle(clusterAPI, c.discovery)
			routes.Handle(clusterAPI+"/clusters/east/proxy/", c.proxy)
			east := clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}, Spec: clusterv1alpha1.ClusterSpec{
				APIEndpoint: serve(t, podNamed("secret")), InsecureSkipTLSVerification: true,
				SecretRef: &clusterv1alpha1.SecretReference{Namespace: "accounts", Name: "east"},
			}}
			if c.pull {
				east.Spec = clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.SyncModePull}
			}
			var warnings strings.Builder
			access := Access{Deadline: time.Hour, ViaSecret: c.viaSecret}
			site := hubAt(serve(t, routes), c.caller).Members(t.Context(), []clusterv1alpha1.Cluster{east}, access, &warnings)[0]
			answer := Call(t.Context(), site, time.Hour, getPod)
			if answer.Value != c.way {
				t.Errorf("the answer is from %q (error: %v), want %q", answer.Value, answer.Err, c.way)
			}
			for _, part := range c.failure {
				if !strings.Contains(fmt.Sprint(answer.Err), part) {
					t.Errorf("%q is missing from the error: %v", part, answer.Err)
				}
			}
			if got := warnings.String(); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("the warning is %q, want %q", got, c.warning)
			}
		})
	}
}

func TestAHubProcessThatHangsCountsAsDown(t *testing.T) {
	hangs := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if err := hubAt(serve(t, hangs), rights{}).findProxy(t.Context(), 50*time.Millisecond); !errors.Is(err, errProxyDown) {
		t.Errorf("got %v", err)
	}
}

type unsaved struct{}

func (unsaved) Persist(map[string]string) error { return nil }

// oidc has a provider fetch an ID token from an issuer that takes its refresh token once.
func oidc(t *testing.T, config *rest.Config) (idToken string) {
	idToken = "head." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().AddDate(1, 0, 0).Unix())) + ".signature"
	var spent atomic.Bool
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && spent.Swap(true) {
			http.Error(w, "the refresh token is spent", http.StatusBadRequest)
			return
		}
		api.WriteJSON(w, http.StatusOK, map[string]string{"token_endpoint": "http://" + r.Host + "/token", "access_token": "unused", "id_token": idToken})
	}))
	t.Cleanup(issuer.Close)
	config.AuthConfigPersister = unsaved{}
	config.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
		"idp-issuer-url": issuer.URL, "client-id": "test", "refresh-token": "once",
	}}
	return idToken
}

// execPlugin has a token only for the hub's own address.
func execPlugin(t *testing.T, config *rest.Config) (token string) {
	server, _ := json.Marshal(config.Host)
	script := filepath.Join(t.TempDir(), "plugin")
	text := fmt.Appendf(nil, `case "$KUBERNETES_EXEC_INFO" in *'%s'*)
		echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "plugins"}}';; esac`, server)
	if err := os.WriteFile(script, text, 0o600); err != nil {
		t.Fatal(err)
	}
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{script},
		ProvideClusterInfo: true, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	return "plugins"
}

func TestCredentialsReachTheProxyWithEveryKindOfRequest(t *testing.T) {
	token := func(_ *testing.T, config *rest.Config) string {
		config.BearerToken = "own"
		return config.BearerToken
	}
	for name, c := range map[string]struct {
		logIn      func(*testing.T, *rest.Config) (token string)
		prefix, as string
	}{
		"a token":                   {logIn: token},
		"--as":                      {logIn: token, as: "ann"},
		"OIDC":                      {logIn: oidc},
		"an exec plugin":            {logIn: execPlugin},
		"a path prefix":             {logIn: token, prefix: "/k8s/hub"},
		"a prefix that ends in '/'": {logIn: execPlugin, prefix: "/api/"},
	} {
		t.Run(name, func(t *testing.T) {
			type request struct{ Path, Upgrade, Authorization, As string }
			var mu sync.Mutex
			var got, want []request
			hub := hubAt(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				got = append(got, request{r.URL.Path, r.Header.Get("Upgrade"), r.Header.Get("Authorization"), r.Header.Get("Impersonate-User")})
				api.WriteError(w, apierrors.NewBadRequest("heard"))
			}))+c.prefix, rights{})
			hub.config.Impersonate.UserName = c.as
			bearer := "Bearer " + c.logIn(t, hub.config)

			for _, cluster := range []string{"east", "west"} {
				site := hub.proxySite(cluster)
				_, getErr := getPod(t.Context(), site)
				for _, err := range append(execBothWays(t, site), getErr) {
					if !strings.Contains(fmt.Sprint(err), "heard") {
						t.Errorf("%s: %v", cluster, err)
					}
				}
				pod := strings.TrimSuffix(c.prefix, "/") + clusterAPI + "/clusters/" + cluster + "/proxy/api/v1/namespaces/shop/pods/web"
				want = slices.Concat(want, []request{{pod, "", bearer, c.as}, {pod + "/exec", "SPDY/3.1", bearer, c.as}, {pod + "/exec", "websocket", bearer, c.as}})
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func execBothWays(t *testing.T, site Site) []error {
	config, err := site.ToRESTConfig()
	if err != nil {
		t.Fatal(err)
	}
	address := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().Namespace("shop").Resource("pods").Name("web").SubResource("exec").URL()
	spdy, err1 := remotecommand.NewSPDYExecutor(config, http.MethodPost, address)
	webSocket, err2 := remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	streams := remotecommand.StreamOptions{Stdout: io.Discard}
	return []error{spdy.StreamWithContext(t.Context(), streams), webSocket.StreamWithContext(t.Context(), streams)}
}
