package dispatch

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/member"
)

func TestAPullMemberDoesNotLeaveBeforeItsHoldsAreKnown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(server.Close)
	hub, err := member.ConnectTo(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	d := New(t.Context(), "hub")
	d.UseAgent("edge", &member.Connection{}, hub.Dynamic, true)
	if d.ReleaseHolds(t.Context(), "edge") == nil {
		t.Error("its Works were never read, and yet all holds count as released")
	}
}
