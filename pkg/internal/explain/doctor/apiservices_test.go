package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func checkAPIServicesOf(t *testing.T, code int, items ...string) *checklist {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if selector := r.URL.Query().Get("labelSelector"); selector != "app.kubernetes.io/managed-by=tideway" {
			t.Errorf("the selector is %q, so the APIServices may be somebody else's", selector)
		}
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"items": [%s]}`, strings.Join(items, ","))
	}))
	defer server.Close()
	e := &checklist{}
	e.checkAPIServices(t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}))
	return e
}

func TestAPIServices(t *testing.T) {
	const (
		up   = `{"metadata": {"name": "v1.up"}, "status": {"conditions": [{"type": "Available", "status": "True"}]}}`
		down = `{"metadata": {"name": "v1.down"}, "status": {"conditions": [{"type": "Available", "status": "False", "reason": "FailedDiscoveryCheck", "message": "no answer"}]}}`
	)
	if e := checkAPIServicesOf(t, http.StatusOK); len(e.checks) > 0 {
		t.Errorf("a hub without aggregated APIs gets %+v", e.checks)
	}
	checkAPIServicesOf(t, http.StatusOK, up).expect(t, "available", Passed, "reaches a hub process")
	checkAPIServicesOf(t, http.StatusForbidden).expect(t, "forbidden", Skipped, "you may not read APIServices")
	checkAPIServicesOf(t, http.StatusOK, `{"metadata": {"name": "v1.new"}}`).expect(t, "not tried yet", Failed, "v1.new is not Available yet")

	e := checkAPIServicesOf(t, http.StatusOK, up, down)
	e.expect(t, "one is down", Failed, "v1.down is not Available (FailedDiscoveryCheck: no answer); meanwhile no namespace")
	if remedy := e.checks[0].Remedy; !strings.Contains(remedy, "Start a hub process") || !strings.Contains(remedy, "kubectl delete apiservice v1.up v1.down") {
		t.Errorf("the remedy is %q", remedy)
	}
}
