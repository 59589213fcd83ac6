package hub

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// boundKinds knows the kinds that bindings name. It follows their events, because a list would unpack every binding.
type boundKinds struct {
	mu sync.Mutex
	// counts has the number of bindings of each kind, and no zeros.
	counts map[schema.GroupKind]int
}

func newBoundKinds() *boundKinds { return &boundKinds{counts: map[schema.GroupKind]int{}} }

// follow returns once the bindings that an informer has are counted, or ctx has ended. It follows them until stop is called.
func (k *boundKinds) follow(ctx context.Context, informer cache.Informer) (stop func(), err error) {
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) { k.count(item, 1) },
		UpdateFunc: func(old, item any) {
			k.count(item, 1)
			k.count(old, -1)
		},
		DeleteFunc: func(item any) { k.count(item, -1) },
	})
	if err != nil {
		return nil, err
	}
	toolscache.WaitFor(ctx, "", registration.HasSyncedChecker())
	return func() { _ = informer.RemoveEventHandler(registration) }, nil // it fails only for another's registration
}

func (k *boundKinds) count(item any, change int) {
	if missed, is := item.(toolscache.DeletedFinalStateUnknown); is {
		item = missed.Obj
	}
	kind := bindings.Ref(bindings.From(item.(bindings.Scoped))).GroupKind
	k.mu.Lock()
	defer k.mu.Unlock()
	k.counts[kind] += change
	if k.counts[kind] == 0 {
		delete(k.counts, kind)
	}
}

func (k *boundKinds) list() []schema.GroupKind {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.counts))
}
