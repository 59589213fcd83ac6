package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

const (
	// catchUpTimeout bounds one attempt to take the lease. The elector then logs why it failed, and reads the lease again.
	catchUpTimeout = 10 * time.Second
	// catchUpRetry is the pause after a kind has failed at the barrier.
	catchUpRetry = 200 * time.Millisecond
)

// informers are those of a manager, which must have no selectors. A standby's may lag behind what the last leader saw,
// and acting on them would undo that leader's work: an old policy would move a workload back.
type informers struct {
	mu  sync.Mutex
	all []informer
}

type informer struct {
	example runtime.Object
	store   cache.Store
}

type newInformerFunc = func(cache.ListerWatcher, runtime.Object, time.Duration, cache.Indexers) cache.SharedIndexInformer

// remembering has each informer remembered that a manager's cache makes. Without a function that makes plain ones.
func (i *informers) remembering(newInformer newInformerFunc) newInformerFunc {
	if newInformer == nil {
		newInformer = cache.NewSharedIndexInformer
	}
	return func(source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		shared := newInformer(source, example, resync, indexers)
		i.mu.Lock()
		defer i.mu.Unlock()
		i.all = append(i.all, informer{example: example.DeepCopyObject(), store: shared.GetStore()})
		return shared
	}
}

// targets names each informer for the barrier.
func (i *informers) targets(scheme *runtime.Scheme, mapper meta.RESTMapper, server metadata.Interface) ([]barrier.Target, error) {
	i.mu.Lock()
	all := i.all
	i.mu.Unlock()
	var targets []barrier.Target
	for _, each := range all {
		kind, err := apiutil.GVKForObject(each.example, scheme)
		if err != nil {
			return nil, err
		}
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if meta.IsNoMatchError(err) {
			continue // its CRD is gone
		}
		if err != nil {
			return nil, err
		}
		targets = append(targets, barrier.Target{Name: kind.Kind, Server: server.Resource(mapping.Resource), Cache: barrier.Informer(each.store)})
	}
	return targets, nil
}

// catchUp takes all targets through the barrier at the same time, since nobody leads until the last has passed.
func catchUp(ctx context.Context, timers clock.Clock, targets []barrier.Target) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	var all errgroup.Group
	for _, target := range targets {
		all.Go(func() error { return catchUpWith(ctx, timers, target) })
	}
	return all.Wait()
}

// catchUpWith tries until ctx ends, so that a server which fails some requests need not answer all of them at once.
func catchUpWith(ctx context.Context, timers clock.Clock, target barrier.Target) error {
	for {
		err := barrier.Wait(ctx, process.System{}, target)
		if err == nil || errors.Is(err, barrier.ErrNoResource) {
			return nil // a kind whose CRD is gone must not keep every process from leading
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("cannot lead with the %s objects that this process has: %w", target.Name, err)
		case <-timers.After(catchUpRetry):
		}
	}
}
