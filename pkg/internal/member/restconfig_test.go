package member

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"
)

func TestRESTConfigFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	server := httptest.NewTLSServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	config, err := Access{Endpoint: server.URL, Token: "secret", Insecure: true}.RESTConfig()
	if err == nil {
		_, err = discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
	}
	if err == nil || !strings.Contains(err.Error(), "redirect") {
		t.Errorf("want an error about the redirect, got: %v", err)
	}
}
