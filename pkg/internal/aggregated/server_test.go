package aggregated

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/pki"
)

// echo is members that say what they were asked.
type echo struct{ api.Members }

func (echo) Serve(cluster string, w http.ResponseWriter, r *http.Request) {
	caller, _ := apirequest.UserFrom(r.Context())
	_, _ = fmt.Fprint(w, caller.GetName(), caller.GetGroups(), " asks ", cluster, " for ", r.URL.RequestURI())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func published(data map[string]string) *fake.Clientset {
	return fake.NewClientset(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: frontProxyConfigMap}, Data: data})
}

func TestOnlyTheFrontProxyIsBelieved(t *testing.T) {
	newAuthority := func() pki.Pair { return must(pki.NewAuthority(pki.Subject{Name: "ca"}, time.Now().Add(time.Hour))) }
	authority := newAuthority()
	issue := func(by pki.Pair, name string) *x509.Certificate {
		return must(must(by.Issue(pki.Subject{Name: name})).TLS()).Leaf
	}
	frontProxy := must(newAuthenticator(t.Context(), published(map[string]string{
		frontProxyCAKey: string(authority.Cert), "requestheader-allowed-names": `["front-proxy"]`,
		usernameHeadersKey: `["X-Remote-User"]`, "requestheader-group-headers": `["X-Remote-Group"]`,
	})))
	// ada may read through the proxy to east, and may do anything in her namespace.
	rights := authorizer.AuthorizerFunc(func(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		asked := strings.Join([]string{a.GetUser().GetName(), a.GetVerb(), a.GetAPIGroup(), a.GetResource(), a.GetSubresource(), a.GetName()}, " ")
		if asked == "ada get cluster.karmada.io clusters proxy east" || a.GetNamespace() == "shop" {
			return authorizer.DecisionAllow, "", nil
		}
		return authorizer.DecisionNoOpinion, "", nil
	})
	server := &Server{lifetime: t.Context(), frontProxy: frontProxy, routes: routes(backends{authorizer: rights, members: echo{}})}

	const east, passed = "GET /clusters/east/proxy", "200 ada[shop system:authenticated] asks east for "
	genuine := issue(authority, "front-proxy")
	for name, c := range map[string]struct {
		certificate           *x509.Certificate
		header, request, want string
	}{
		"a path and a query":     {genuine, "", east + "/api/v1/pods/?watch=1", passed + "/api/v1/pods/?watch=1"},
		"no path":                {genuine, "", east, passed + "/"},
		"a doubled slash":        {genuine, "", east + "//api", passed + "/api"},
		"discovery":              {genuine, "", "GET ", `"clusters/proxy"`},
		"no certificate":         {nil, "", east + "/api", "401 "},
		"another authority":      {issue(newAuthority(), "front-proxy"), "", east + "/api", "401 "},
		"another name":           {issue(authority, "ada"), "", east + "/api", "401 "},
		"impersonating a user":   {genuine, "impersonate-user", east + "/api", "400 "},
		"impersonating a group":  {genuine, "impersonate-group", east + "/api", "400 "},
		"impersonating an extra": {genuine, "impersonate-extra-scopes", east + "/api", "400 "},
		"climbing":               {genuine, "", east + "/../../west/proxy/api", "400 "},
		"climbing, escaped":      {genuine, "", east + "/%2e%2e%2f%2e%2e/west/proxy/api", "400 "},
		"another cluster":        {genuine, "", "GET /clusters/west/proxy/api", "403 "},
		"a name with slashes":    {genuine, "", "GET /clusters/east%2fproxy%2fwest/proxy/api", passed + "/west/proxy/api"},
		"another verb":           {genuine, "", "DELETE /clusters/east/proxy/api", "403 "},
		"by way of a namespace":  {genuine, "", "GET /namespaces/shop/clusters/west/proxy/api", "404 "},
		"by way of a verb":       {genuine, "", "GET /proxy/clusters/west/api", "404 "},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, answer := httptest.NewRequest(method, clusterAPI+path, nil), httptest.NewRecorder()
		request.Header = http.Header{"X-Remote-User": {"ada"}, "X-Remote-Group": {"shop"}}
		if c.header != "" {
			request.Header.Set(c.header, "root")
		}
		if request.TLS = (&tls.ConnectionState{}); c.certificate != nil {
			request.TLS.PeerCertificates = []*x509.Certificate{c.certificate}
		}
		server.ServeHTTP(answer, request)
		if got := fmt.Sprint(answer.Code, " ", answer.Body); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnAPIServerWithoutAFrontProxyIsRefused(t *testing.T) {
	for _, hub := range []*fake.Clientset{
		fake.NewClientset(),
		published(map[string]string{"client-ca-file": "a"}),
		published(map[string]string{frontProxyCAKey: "a", usernameHeadersKey: "null"}),
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := newAuthenticator(t.Context(), hub); err == nil || !strings.Contains(err.Error(), "--requestheader-client-ca-file") {
				t.Errorf("got %v", err)
			}
		})
	}
}
