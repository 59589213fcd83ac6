package watchdog

import (
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
)

// tracker carries what a pass leaves, and what its probes find, to the next pass. It is safe for concurrent use.
type tracker struct {
	mu       sync.Mutex
	memories map[client.ObjectKey]watchdog.Memory
	// results are those that no memory has taken in yet, oldest first.
	results map[client.ObjectKey][]watchdog.Result
}

func newTracker() *tracker {
	return &tracker{memories: map[client.ObjectKey]watchdog.Memory{}, results: map[client.ObjectKey][]watchdog.Result{}}
}

func (t *tracker) recall(key client.ObjectKey) (watchdog.Memory, []watchdog.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.memories[key], slices.Clone(t.results[key])
}

// remember keeps a memory, and drops the results that it has taken in. Those that came during the pass stay.
func (t *tracker) remember(key client.ObjectKey, memory watchdog.Memory, resultsTaken int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.memories[key] = memory
	t.results[key] = slices.Delete(t.results[key], 0, resultsTaken)
}

func (t *tracker) addResult(key client.ObjectKey, result watchdog.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.results[key] = append(t.results[key], result)
}

func (t *tracker) forget(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.memories, key)
	delete(t.results, key)
}
