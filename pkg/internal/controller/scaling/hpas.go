package scaling

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// hpaIndex relates a standalone cluster's HorizontalPodAutoscalers to their workloads. Their watch fills it again after a
// restart. It is safe for concurrent use.
type hpaIndex struct {
	mu         sync.RWMutex
	hpas       map[model.Ref]hpaEntry
	byWorkload map[model.Ref]sets.Set[model.Ref]
}

type hpaEntry struct {
	workload model.Ref
	// mayBeNarrowed is true if its record has bounds to restore, or cannot be read.
	mayBeNarrowed bool
}

func newHPAIndex() *hpaIndex {
	return &hpaIndex{hpas: map[model.Ref]hpaEntry{}, byWorkload: map[model.Ref]sets.Set[model.Ref]{}}
}

func hpaRef(hpa client.Object) model.Ref {
	return model.Ref{GroupKind: targets.HPA, Namespace: hpa.GetNamespace(), Name: hpa.GetName()}
}

func (x *hpaIndex) update(change queue.Change[client.Object]) {
	ref := hpaRef(change.Object)
	x.mu.Lock()
	defer x.mu.Unlock()
	removeFrom(x.byWorkload, x.hpas[ref].workload, ref)
	delete(x.hpas, ref)
	if change.New == nil {
		return
	}
	stored, err := replicas.ReadRecord(change.New.GetAnnotations())
	entry := hpaEntry{workload: targets.Of(change.New), mayBeNarrowed: err != nil || stored.Narrowed != nil}
	x.hpas[ref] = entry
	addTo(x.byWorkload, entry.workload, ref)
}

func (x *hpaIndex) get(hpa model.Ref) (entry hpaEntry, found bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	entry, found = x.hpas[hpa]
	return entry, found
}

// of returns a workload's, in order.
func (x *hpaIndex) of(workload model.Ref) []model.Ref {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.SortedFunc(maps.Keys(x.byWorkload[workload]), model.Ref.Compare)
}

// all returns every one, in order.
func (x *hpaIndex) all() []model.Ref {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.SortedFunc(maps.Keys(x.hpas), model.Ref.Compare)
}
