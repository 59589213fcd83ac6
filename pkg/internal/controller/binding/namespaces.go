package binding

import (
	"slices"
	"sync"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// namespaces puts in order the decisions that depend on a namespace's other bindings, as those on quota and workload
// affinity do. No worker waits: a pass that finds its namespace busy ends, and is queued again when it is next.
type namespaces struct {
	mu      sync.Mutex
	holder  map[string]model.Ref
	waiting map[string][]model.Ref
}

func newNamespaces() *namespaces {
	return &namespaces{holder: map[string]model.Ref{}, waiting: map[string][]model.Ref{}}
}

// acquire returns false, and puts the template in line, if another has its namespace.
func (n *namespaces) acquire(ref model.Ref) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, busy := n.holder[ref.Namespace]; !busy {
		n.holder[ref.Namespace] = ref
		return true
	}
	if !slices.Contains(n.waiting[ref.Namespace], ref) {
		n.waiting[ref.Namespace] = append(n.waiting[ref.Namespace], ref)
	}
	return false
}

// release must end every pass, so that one which was next and no longer asks lets the line move on. If the namespace is then
// free, it returns the next in line.
func (n *namespaces) release(ref model.Ref) (next []model.Ref) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if holder, busy := n.holder[ref.Namespace]; busy && holder != ref {
		return nil
	}
	delete(n.holder, ref.Namespace)
	line := n.waiting[ref.Namespace]
	if len(line) <= 1 {
		delete(n.waiting, ref.Namespace)
		return line
	}
	n.waiting[ref.Namespace] = line[1:]
	return line[:1]
}
