// Package aggregated serves the APIs that a CRD cannot: the proxy to the members, and their metrics. The hub's API server
// passes requests to it, through APIServices. Every hub process serves them, whether or not it leads.
package aggregated

import (
	"context"
	"net/http"

	"k8s.io/apiserver/pkg/authentication/authenticator"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/members"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member/tunnel"
)

// Server is the handler of all aggregated APIs.
type Server struct {
	lifetime   context.Context
	frontProxy authenticator.Request
	routes     http.Handler
}

// NewServer writes nothing. It fails if the API server is not set up for aggregated APIs. Requests end with ctx.
func NewServer(ctx context.Context, mgr *process.Real, tunnels *tunnel.Hub, skip policy.Skip) (*Server, error) {
	frontProxy, err := newAuthenticator(ctx, mgr.Typed())
	if err != nil {
		return nil, err
	}
	b := backends{cache: mgr.Cache(), skip: skip, attach: tunnels.Attach}
	if b.authorizer, err = newAuthorizer(mgr.Typed()); err != nil {
		return nil, err
	}
	if b.hub, err = newHubAsCaller(mgr.GetConfig()); err != nil {
		return nil, err
	}
	b.members = members.New(members.Options{Cache: mgr.Cache(), Live: mgr.Uncached(), Tunnel: tunnels.Transport})
	return &Server{lifetime: ctx, frontProxy: frontProxy, routes: routes(b)}, nil
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	// A watch or a log would otherwise hold up the end of the process.
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(s.lifetime, cancel)()

	request, err := admit(s.frontProxy, request.WithContext(ctx))
	if err != nil {
		api.WriteError(w, err)
		return
	}
	s.routes.ServeHTTP(w, request)
}
