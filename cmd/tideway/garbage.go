package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets a heap double between collections. Most of a large hub's heap is caches, so its garbage is held to mostGarbage
// instead, but to no less than leastPercent of it: collections would then take most of the CPU.
const (
	mostGarbage               = 128 << 20
	leastPercent, mostPercent = 25, 75
)

// gcPercentFor takes the bytes that a collection has found in use.
func gcPercentFor(live uint64) int {
	return int(min(max(100*mostGarbage/max(live, 1), leastPercent), mostPercent))
}

// limitGarbage keeps GOGC in line with the heap, for as long as the process runs.
func limitGarbage() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	var percent int
	for range time.Tick(time.Second) {
		metrics.Read(samples)
		if next := gcPercentFor(samples[0].Value.Uint64() + samples[1].Value.Uint64()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}
