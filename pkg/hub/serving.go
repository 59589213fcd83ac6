package hub

import (
	"context"
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/aggregated"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member/tunnel"
	"github.com/tideway-io/tideway/pkg/internal/setup/endpoint"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
	"github.com/tideway-io/tideway/pkg/internal/setup/register"
	"github.com/tideway-io/tideway/pkg/internal/setup/webhook"
)

// serveWebhook serves the webhook alone, if there is an address for it.
func (p shared) serveWebhook(ctx context.Context, ownServices bool) error {
	if p.webhook == nil {
		return webhook.DoWithout(p.mgr)
	}
	// An API server may call a process for them while a change of the flag is rolled out.
	noAPIs := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		api.WriteError(w, apierrors.NewServiceUnavailable("this process runs without --aggregated-apis"))
	})
	hook := webhook.Registration{Live: p.live, Address: p.webhook, OwnServices: ownServices}
	return errors.Join(webhook.Use(p.mgr), endpoint.Serve(ctx, p.mgr, p.live, endpoint.Options{
		Address: p.webhook, Handler: p.besideWebhook(noAPIs), Publish: hook.Publish,
	}))
}

// openTunnels returns this process's end of the agents' tunnels, or nil if it takes none.
func (p shared) openTunnels(ctx context.Context) (*tunnel.Hub, error) {
	if p.aggregated == nil {
		return nil, nil
	}
	return tunnel.NewHub(ctx, p.mgr, tunnel.HubOptions{Namespace: install.Namespace, Account: func(cluster string) types.NamespacedName {
		return types.NamespacedName{Namespace: install.ClusterNamespace, Name: register.AccountName(cluster)}
	}})
}

// serveHub serves what a hub's API server calls: the webhook, and the aggregated APIs if they are wanted.
func (p shared) serveHub(ctx context.Context, tunnels *tunnel.Hub) error {
	if p.aggregated == nil {
		return errors.Join(p.serveWebhook(ctx, false), process.Persist(p.mgr, "Cannot remove the aggregated APIs; retrying", func(ctx context.Context) error {
			return aggregated.Unregister(ctx, p.live)
		}))
	}
	server, err := aggregated.NewServer(ctx, p.mgr, tunnels, p.Skip)
	if err != nil {
		return err
	}
	p.aggregated.Live = p.live
	hook := webhook.Registration{Live: p.live, Address: p.webhook}
	return errors.Join(
		webhook.Use(p.mgr),
		endpoint.Serve(ctx, p.mgr, p.live, endpoint.Options{
			Address: p.webhook, OtherNames: []string{aggregated.ServerName}, Handler: p.besideWebhook(server),
			Publish: func(ctx context.Context, trusted []byte) error {
				if err := hook.Publish(ctx, trusted); err != nil {
					return err
				}
				return p.aggregated.Publish(ctx, trusted)
			},
		}),
		p.mgr.Add(inEveryProcess(func(ctx context.Context) { p.aggregated.Keep(ctx, p.mgr.Typed().Discovery()) })),
	)
}

// besideWebhook gives a handler the paths of an API server, and the webhook all others, since its URL may have any.
func (p shared) besideWebhook(apis http.Handler) http.Handler {
	hook := webhook.Handler(p.live)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		path := request.URL.Path
		if request.Method == http.MethodPost && (path == p.webhook.Path || !strings.HasPrefix(path, "/apis/")) {
			hook.ServeHTTP(w, request)
		} else {
			apis.ServeHTTP(w, request)
		}
	})
}

// inEveryProcess is a task that begins once the caches are filled, in a standby too.
type inEveryProcess func(context.Context)

func (inEveryProcess) NeedLeaderElection() bool { return false }

func (task inEveryProcess) Start(ctx context.Context) error {
	task(ctx)
	return nil
}
