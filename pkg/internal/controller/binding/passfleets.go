package binding

import (
	"sync"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// passFleets has the fleet that each pass under way decides on. It is nil for a pass that has yet to read one.
type passFleets struct {
	mu sync.Mutex
	of map[model.Ref]*binding.Fleet
}

func newPassFleets() *passFleets { return &passFleets{of: map[model.Ref]*binding.Fleet{}} }

func (p *passFleets) set(ref model.Ref, fleet *binding.Fleet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.of[ref] = fleet
}

func (p *passFleets) end(ref model.Ref) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.of, ref)
}

// mayChoose is true if some pass does not know yet that a cluster is leaving.
func (p *passFleets) mayChoose(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fleet := range p.of {
		if fleet == nil {
			return true
		}
		if cluster := fleet.Cluster(name); cluster != nil && cluster.DeletionTimestamp == nil {
			return true
		}
	}
	return false
}
