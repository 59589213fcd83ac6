package dispatch

import (
	"maps"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// Refs names every template that has a plan.
func (d *Dispatcher) Refs() []templates.Ref {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Collect(maps.Keys(d.plans))
}
