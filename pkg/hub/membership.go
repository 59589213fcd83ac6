package hub

import (
	"cmp"
	"context"

	"github.com/tideway-io/tideway/pkg/internal/controller/clusterapi"
	"github.com/tideway-io/tideway/pkg/internal/controller/renewal"
	"github.com/tideway-io/tideway/pkg/internal/kube/secrets"
)

// setupMembership adds the controllers that keep members joined.
func (p shared) setupMembership(ctx context.Context, credentials *secrets.Store) error {
	if err := renewal.Setup(ctx, p.mgr, renewal.Options{Live: p.live, Secrets: credentials, Events: p.events}); err != nil || !p.clusterAPI {
		return err
	}
	return clusterapi.Setup(ctx, p.mgr, clusterapi.Options{Management: cmp.Or(p.management, p.mgr.GetConfig()), Live: p.live, Events: p.events})
}
