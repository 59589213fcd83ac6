package migrate

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

func TestTheReportOfARunThatStoppedSaysSo(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	report, failure := Run(t.Context(), Options{Karmada: &rest.Config{Host: server.URL}})
	text, err := json.Marshal(report)
	if failure == nil || err != nil || !strings.Contains(string(text), `"problems":[],"held":[],"error":"cannot use Karmada's API server`) {
		t.Errorf("got %s, with the errors %v and %v", text, failure, err)
	}
}
