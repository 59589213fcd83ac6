package plan

import (
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
)

// tracker is all that the controller keeps in memory: the plans that have had a pass, and what that left for the next. It
// is safe for concurrent use.
type tracker struct {
	mu sync.Mutex
	// memories are by namespace and then by name.
	memories map[string]map[string]plan.Memory
}

func newTracker() *tracker { return &tracker{memories: map[string]map[string]plan.Memory{}} }

// track adds a plan that is not known yet, and returns its memory.
func (t *tracker) track(key client.ObjectKey) plan.Memory {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.memories[key.Namespace] == nil {
		t.memories[key.Namespace] = map[string]plan.Memory{}
	}
	memory := t.memories[key.Namespace][key.Name]
	t.memories[key.Namespace][key.Name] = memory
	return memory
}

// remember is for a plan that is tracked.
func (t *tracker) remember(key client.ObjectKey, memory plan.Memory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.memories[key.Namespace][key.Name] = memory
}

func (t *tracker) forget(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.memories[key.Namespace], key.Name)
	if len(t.memories[key.Namespace]) == 0 {
		delete(t.memories, key.Namespace)
	}
}

// plansIn returns a namespace's plans in order.
func (t *tracker) plansIn(namespace string) []client.ObjectKey {
	t.mu.Lock()
	defer t.mu.Unlock()
	var keys []client.ObjectKey
	for _, name := range slices.Sorted(maps.Keys(t.memories[namespace])) {
		keys = append(keys, client.ObjectKey{Namespace: namespace, Name: name})
	}
	return keys
}

// plans returns all in order.
func (t *tracker) plans() []client.ObjectKey {
	t.mu.Lock()
	namespaces := slices.Sorted(maps.Keys(t.memories))
	t.mu.Unlock()
	var keys []client.ObjectKey
	for _, namespace := range namespaces {
		keys = append(keys, t.plansIn(namespace)...)
	}
	return keys
}
