package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAPathThatClimbsIsRefused(t *testing.T) {
	for path, refused := range map[string]bool{
		"/api/v1/namespaces/shop/pods":              false,
		"/api/v1/namespaces/shop/configmaps/a..b":   false,
		"/api/v1/namespaces/shop/configmaps/...":    false,
		"/apis/rbac/v1/clusterroles/100%":           false,
		"/api/v1/services/web/proxy/a%20b/":         false,
		"/..":                                       true,
		"/api/../../other/api":                      true,
		"/api/./v1":                                 true,
		"/api/%2e%2e/other":                         true,
		"/api/%252E%252e/other":                     true,
		"/api/..%2fother":                           true,
		`/api/..\west`:                              true,
		"/api/..;x/other":                           true,
		"/%" + strings.Repeat("25", 100_000) + "2e": true,
	} {
		if err := CheckPath(path); (err != nil) != refused {
			t.Errorf("%.60s: got %v", path, err)
		}
	}
}

func TestNoCredentialIsLeftInAHeader(t *testing.T) {
	header := http.Header{}
	for _, key := range []string{
		"authorization", "proxy-authorization", "cookie", "impersonate-user", "impersonate-extra-scopes", "x-remote-user", "x-remote-group", "accept",
	} {
		header.Set(key, "a")
	}
	header.Add("sec-websocket-protocol", "v5.channel.k8s.io, base64url.bearer.authorization.k8s.io.c2VjcmV0")
	header.Add("sec-websocket-protocol", "v4.channel.k8s.io")
	RemoveCredentials(header)
	want := http.Header{"Accept": {"a"}, "Sec-Websocket-Protocol": {"v5.channel.k8s.io, v4.channel.k8s.io"}}
	if diff := cmp.Diff(want, header); diff != "" {
		t.Error(diff)
	}
}
