package hub

import (
	"context"

	"github.com/tideway-io/tideway/pkg/internal/dispatch"
)

func (p process) setupMetrics(context.Context, *dispatch.Dispatcher) error { return nil }
