package binding

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// freezeReaders are the templates whose latest pass has read the ScalingFreezes. A freeze concerns no other. A start looks at
// every template, and so fills it again.
type freezeReaders struct {
	mu   sync.Mutex
	refs sets.Set[model.Ref]
}

func (f *freezeReaders) add(ref model.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refs.Insert(ref)
}

func (f *freezeReaders) remove(ref model.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refs.Delete(ref)
}

// in returns those of a namespace, or with no name of all, in order.
func (f *freezeReaders) in(namespace string) []model.Ref {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(f.refs), model.Ref.Compare), func(ref model.Ref) bool {
		return namespace != "" && ref.Namespace != namespace
	})
}

// Freezes notes the reader before it reads, so that no change falls in between.
func (l *lookup) Freezes() []replicas.Freeze {
	l.controller.freezeReaders.add(l.pass.ref)
	freezes, err := sources.Freezes(l.ctx, l.controller.manager.Cache(), l.pass.ref.Namespace)
	l.keep(err)
	return freezes
}

func (c *Controller) onFreeze(priority queue.Priority, namespace string) {
	c.queue.Push(priority, c.freezeReaders.in(namespace)...)
}
