package hub

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/telemetry"
)

func (p process) setupMetrics(_ context.Context, dispatcher *dispatch.Dispatcher) error {
	return telemetry.Setup(p.mgr, dispatcher)
}
