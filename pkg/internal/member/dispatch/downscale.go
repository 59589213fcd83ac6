package dispatch

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/member/downscale"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// guardDecreases has the member refuse a decrease that would skip a copy's last-moment call, for as long as a kind is watched.
func (s *session) guardDecreases(ctx context.Context, kind model.Kind) {
	if kind.GVK.GroupKind() == mirror.StatefulSet {
		go downscale.Cluster{Name: s.cluster, Typed: s.connection.Typed, Dynamic: s.connection.Dynamic}.GuardCopies(ctx)
	}
}
