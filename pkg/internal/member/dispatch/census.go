package dispatch

import (
	"maps"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Refs names every template that has a plan.
func (d *Dispatcher) Refs() []model.Ref {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Collect(maps.Keys(d.plans))
}
