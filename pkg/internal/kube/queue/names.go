package queue

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Names is a set of keys that a controller queues together later. The zero value is empty, and it is safe for concurrent use.
type Names struct {
	mu    sync.Mutex
	names map[types.NamespacedName]struct{}
}

// Add puts a name in the set.
func (n *Names) Add(name types.NamespacedName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil {
		n.names = map[types.NamespacedName]struct{}{}
	}
	n.names[name] = struct{}{}
}

// Remove takes a name out of the set.
func (n *Names) Remove(name types.NamespacedName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.names, name)
}

// Sorted returns the names of a namespace, or all if that is empty.
func (n *Names) Sorted(namespace string) []types.NamespacedName {
	n.mu.Lock()
	names := slices.Collect(maps.Keys(n.names))
	n.mu.Unlock()
	if namespace != "" {
		names = slices.DeleteFunc(names, func(name types.NamespacedName) bool { return name.Namespace != namespace })
	}
	slices.SortFunc(names, func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return names
}
