package agent

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/setup/register"
)

func answering(t *testing.T, code int, body string) *member.Connection {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	connection, err := member.ConnectTo(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return connection
}

func TestTheAgentStopsOnceTheClusterIsNotItsOwn(t *testing.T) {
	const cluster = `{"apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster", "metadata": {"name": "edge"}, "spec": `
	for name, c := range map[string]struct {
		code       int
		body, want string
	}{
		"another took the name": {http.StatusOK, cluster + `{"id": "other", "syncMode": "Pull"}}`, "another cluster"},
		"it is pushed to":       {http.StatusOK, cluster + `{"id": "own", "syncMode": "Push"}}`, "push member"},
		"it is gone":            {http.StatusNotFound, "", "could not find"},
		"the token is revoked":  {http.StatusUnauthorized, "", "run tidectl register again"},
	} {
		t.Run(name, func(t *testing.T) {
			l := &link{
				agent:       &agent{member: answering(t, http.StatusServiceUnavailable, ""), id: "own"},
				Credentials: register.Credentials{Cluster: "edge"}, dynamic: answering(t, c.code, c.body).Dynamic,
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if err := l.report(ctx, dispatch.New(ctx, process.System{}, "hub"), func() bool { return true }); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("it ended with %v, want %q", err, c.want)
			}
		})
	}
}
