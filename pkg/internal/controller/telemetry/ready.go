package telemetry

import (
	"hash/maphash"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var seed = maphash.MakeSeed()

// readyCounts spares a scrape the decoding of the statuses that the one before has seen. It knows them by their hash, so that it
// keeps no copy in memory.
type readyCounts struct {
	// earlier are those of the last scrape, and are only read.
	earlier, found map[uint64]int32
}

// next returns the counts for the following scrape.
func (r readyCounts) next() readyCounts {
	return readyCounts{earlier: r.found, found: make(map[uint64]int32, len(r.found))}
}

func (r readyCounts) of(held *delivery.Copy, kind model.Kind) int32 {
	if kind.Custom || !kind.CountsReady {
		ready, _ := held.Ready(kind) // the same status can mean something else for another kind
		return ready
	}
	hash := maphash.Bytes(seed, held.Status)
	ready, known := r.earlier[hash]
	if !known {
		ready, _ = held.Ready(kind)
	}
	r.found[hash] = ready
	return ready
}
