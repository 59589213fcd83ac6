package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets a heap double between collections. Most of a large hub's heap is caches, so it grows by usualPercent instead. It grows by
// less where that keeps it within preferredHeap, but by at least leastPercent: collections would otherwise take most of the CPU.
const (
	usualPercent, leastPercent = 50, 25
	// preferredHeap leaves room in 1 GiB for the program itself and for the stacks that 1,000 members need.
	preferredHeap = 800 << 20
)

// gcPercentFor takes the bytes that a collection has found in use.
func gcPercentFor(live uint64) int {
	fitting := int(100*preferredHeap/max(live, 1)) - 100
	return min(max(fitting, leastPercent), usualPercent)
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
