package sources

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// ScaledObjects finds a hub's KEDA ScaledObjects by their targets. It has them from the Store, which watches the kind once a
// policy or a binding names it, and fills it again after a restart. It is safe for concurrent use.
type ScaledObjects struct {
	store *templates.Store
	// listed is true once byTarget has had all that there are.
	listed atomic.Bool

	mu sync.RWMutex
	// byTarget may have too many, so each is read again when it is asked for.
	byTarget map[model.Ref]sets.Set[model.Ref]
}

// WatchScaledObjects calls changed, which must not block, with the old and the new target of each one that changes.
func WatchScaledObjects(store *templates.Store, changed func(queue.Priority, model.Ref)) *ScaledObjects {
	x := &ScaledObjects{store: store, byTarget: map[model.Ref]sets.Set[model.Ref]{}}
	store.Subscribe(func(change templates.Change) {
		if change.Ref.GroupKind != targets.ScaledObject || change.StatusOnly() {
			return
		}
		for _, target := range x.update(change) {
			if target.Name != "" {
				changed(queue.PriorityOf(change.Initial), target)
			}
		}
	})
	return x
}

func (x *ScaledObjects) update(change templates.Change) (affected []model.Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if change.Old != nil {
		target := targets.ReadAutoscaler(change.Old).Target
		affected = append(affected, target)
		// The watch that replaces another may have listed the object already.
		if !change.Unwatched {
			delete(x.byTarget[target], change.Ref)
		}
		if len(x.byTarget[target]) == 0 {
			delete(x.byTarget, target)
		}
	}
	if change.New != nil {
		target := targets.ReadAutoscaler(change.New).Target
		affected = append(affected, target)
		if x.byTarget[target] == nil {
			x.byTarget[target] = sets.New[model.Ref]()
		}
		x.byTarget[target].Insert(change.Ref)
	}
	return affected
}

// list does not wait for the changes of a first list, which come only after the Store has its objects.
func (x *ScaledObjects) list(ctx context.Context) error {
	all, err := x.store.List(ctx, targets.ScaledObject, metav1.NamespaceAll)
	if errors.Is(err, model.ErrNotServed) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing ScaledObjects: %w", err)
	}
	for _, object := range all {
		x.update(templates.Change{Ref: model.RefOf(object), New: object})
	}
	x.listed.Store(true)
	return nil
}

// Naming returns those that may name a workload, in order. It does not wait.
func (x *ScaledObjects) Naming(workload model.Ref) []model.Ref {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.SortedFunc(maps.Keys(x.byTarget[workload]), model.Ref.Compare)
}

// Of returns those that name a workload and are not being deleted, in order. If its members keep their own counts, the answer
// waits for the kind's first list, so that a new process does not take them for gone.
func (x *ScaledObjects) Of(ctx context.Context, workload model.Ref, retains bool) ([]targets.Autoscaler, error) {
	if retains && !x.listed.Load() && x.store.Defines(targets.ScaledObject) {
		if err := x.list(ctx); err != nil {
			return nil, err
		}
	}
	var found []targets.Autoscaler
	for _, ref := range x.Naming(workload) {
		object, err := x.store.Get(ctx, ref)
		if err != nil && !errors.Is(err, model.ErrNotServed) {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		if object == nil || object.GetDeletionTimestamp() != nil {
			continue
		}
		if autoscaler := targets.ReadAutoscaler(object); autoscaler.Target == workload {
			found = append(found, autoscaler)
		}
	}
	return found, nil
}
