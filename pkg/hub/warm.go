package hub

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
)

// warmEvery is how often a standby looks for new kinds, and how long a kind that hangs can keep a process from being ready.
const warmEvery = 30 * time.Second

// warmer fills the caches of the kinds that bindings name, so that a standby need not list them when it takes over.
type warmer struct {
	mgr   *process.Real
	store *templates.Store
	warm  atomic.Bool
}

func (p shared) setupWarmer(store *templates.Store) error {
	w := &warmer{mgr: p.mgr, store: store}
	return errors.Join(p.mgr.Add(w), p.mgr.AddReadyzCheck("templates", func(*http.Request) error {
		if !w.warm.Load() {
			return errors.New("the templates are still being read")
		}
		return nil
	}))
}

func (*warmer) NeedLeaderElection() bool { return false }

func (w *warmer) Start(ctx context.Context) error {
	for {
		w.fill(ctx)
		w.warm.Store(true)
		select {
		case <-ctx.Done():
			return nil
		case <-w.mgr.Elected():
			return nil
		case <-w.mgr.After(warmEvery):
		}
	}
}

// fill leaves failures to the controllers, which report them where they matter.
func (w *warmer) fill(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, warmEvery)
	defer cancel()
	all, _ := bindingclient.List(ctx, w.mgr.GetCache(), "")
	kinds := sets.New[schema.GroupKind]()
	for _, b := range all {
		kinds.Insert(bindings.Ref(b).GroupKind)
	}
	var filling sync.WaitGroup
	for kind := range kinds {
		filling.Go(func() { _ = w.store.Warm(ctx, kind) })
	}
	filling.Wait()
}
