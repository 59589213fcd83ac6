package watchdog

import (
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// dependentIndex finds the Watchdogs that a change to a workload concerns. The watch on Watchdogs fills it. It is safe
// for concurrent use.
type dependentIndex struct {
	mu sync.Mutex
	// dependents are by namespace and then by Watchdog.
	dependents map[string]map[string][]model.Ref
}

func newDependentIndex() *dependentIndex {
	return &dependentIndex{dependents: map[string]map[string][]model.Ref{}}
}

func (x *dependentIndex) set(key client.ObjectKey, dependents []model.Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.dependents[key.Namespace] == nil {
		x.dependents[key.Namespace] = map[string][]model.Ref{}
	}
	x.dependents[key.Namespace][key.Name] = dependents
}

func (x *dependentIndex) remove(key client.ObjectKey) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.dependents[key.Namespace], key.Name)
	if len(x.dependents[key.Namespace]) == 0 {
		delete(x.dependents, key.Namespace)
	}
}

// watchdogsIn returns a namespace's Watchdogs in order.
func (x *dependentIndex) watchdogsIn(namespace string) []client.ObjectKey {
	return x.find(namespace, func([]model.Ref) bool { return true })
}

// watchdogsOf returns, in order, those that name a workload or have yet to release it.
func (x *dependentIndex) watchdogsOf(workload model.Ref) []client.ObjectKey {
	return x.find(workload.Namespace, func(dependents []model.Ref) bool { return slices.Contains(dependents, workload) })
}

func (x *dependentIndex) find(namespace string, wanted func(dependents []model.Ref) bool) []client.ObjectKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	var keys []client.ObjectKey
	for _, name := range slices.Sorted(maps.Keys(x.dependents[namespace])) {
		if wanted(x.dependents[namespace][name]) {
			keys = append(keys, client.ObjectKey{Namespace: namespace, Name: name})
		}
	}
	return keys
}
