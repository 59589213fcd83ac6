package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// gcPercent is half of Go's default, because most of a large hub's heap is caches.
	gcPercent = 50
	// preferredMemory leaves room in 1 GiB for what Go does not count. A busy hub's resident memory peaks within 10 MiB of it.
	preferredMemory = 1000 << 20
	// leastPercent of the heap in use is allowed on top of it even past preferredMemory, or collections would take most of the CPU.
	// About a third of that goes to the runtime's own records and to gaps.
	leastPercent = 40
)

// memoryLimitFor takes the bytes that a collection has found in use, and those of the stacks.
func memoryLimitFor(live, stacks uint64) int64 {
	return int64(max(preferredMemory, live+live*leastPercent/100+stacks))
}

// limitGarbage keeps Go's soft memory limit in line with the heap, for as long as the process runs. It leaves everything to a user
// who has set GOGC or GOMEMLIMIT.
func limitGarbage() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	var limit int64
	for range time.Tick(time.Second) {
		metrics.Read(samples)
		if next := memoryLimitFor(samples[0].Value.Uint64(), samples[1].Value.Uint64()); next != limit {
			limit = next
			debug.SetMemoryLimit(limit)
		}
	}
}
