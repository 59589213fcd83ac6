package dispatch

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/downscale"
	"github.com/tideway-io/tideway/pkg/internal/mirror"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// guardDecreases has the member refuse a decrease that would skip a copy's last-moment call, for as long as a kind is watched.
func (s *session) guardDecreases(ctx context.Context, kind templates.Kind) {
	if kind.GVK.GroupKind() == mirror.StatefulSet {
		go downscale.Cluster{Name: s.cluster, Typed: s.connection.Typed, Dynamic: s.connection.Dynamic}.GuardCopies(ctx)
	}
}
