package script

import (
	"runtime/metrics"
	"syscall"
	"time"

	"k8s.io/utils/clock"
)

const (
	// timeLimit is for one call.
	timeLimit = time.Second
	// A call that has had stuckFactor times its limit is where the interpreter cannot stop it, such as in a pattern match.
	stuckFactor = 3
	// memoryLimit is for a worker's heap.
	memoryLimit = 128 << 20
	// mostGarbage is how much of that one call may leave to the next.
	mostGarbage = memoryLimit / 8
	// checkEvery is how often a call's use of both is looked at.
	checkEvery = 2 * time.Millisecond
)

// A worker that ends itself says why by its exit code. Go's runtime has code 2, for when it runs out of memory or stack.
const (
	exitOutOfMemory = 1
	exitStuck       = 3
)

// limits holds one call to its time and memory.
type limits struct {
	timeLimit     time.Duration
	clock         clock.Clock
	processorTime func() time.Duration
	heapSize      func() uint64
	// interrupt stops the interpreter, and exit the process.
	interrupt func()
	exit      func(code int)
}

// enforce returns when it receives from done. Only the time in which the worker has a processor counts, so a busy machine
// fails no script. The time on the clock bounds that, because the garbage collector works on a second processor.
func (l limits) enforce(done <-chan struct{}) {
	began, usedBefore := l.clock.Now(), l.processorTime()
	for {
		select {
		case <-done:
			return
		case <-l.clock.After(checkEvery):
		}
		spent := min(l.processorTime()-usedBefore, l.clock.Since(began))
		switch {
		case l.heapSize() > memoryLimit:
			l.exit(exitOutOfMemory)
		case spent > stuckFactor*l.timeLimit:
			l.exit(exitStuck)
		case spent > l.timeLimit:
			l.interrupt()
		}
	}
}

// processorTime is what this process has used since it began.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for arguments that are invalid
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// heapSize includes the garbage that has yet to be collected.
func heapSize() uint64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64()
}
