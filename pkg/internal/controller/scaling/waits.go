package scaling

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// waitTracker holds what every workload waits for, and keeps the metric equal to it. Each decision fills it again, so a
// restart only repeats an Event, or a refused write. It is safe for concurrent use.
type waitTracker struct {
	mu sync.Mutex
	// waits has an entry by cluster, perhaps an empty one, for every workload that is being looked after.
	waits    map[model.Ref]map[string]model.Waits
	refusals map[gates.Workload]gates.Refusal
	// limits has the scale.Snapshot.LastLimit of each target that has one.
	limits map[gates.Workload]replicas.Limit
}

func newWaitTracker() *waitTracker {
	return &waitTracker{
		waits: map[model.Ref]map[string]model.Waits{}, refusals: map[gates.Workload]gates.Refusal{}, limits: map[gates.Workload]replicas.Limit{},
	}
}

func (t *waitTracker) setLimit(workload gates.Workload, limit replicas.Limit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if limit.InForce() {
		t.limits[workload] = limit
	} else {
		delete(t.limits, workload)
	}
}

func (t *waitTracker) limit(workload gates.Workload) replicas.Limit {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.limits[workload]
}

// refuse ignores the zero Refusal.
func (t *waitTracker) refuse(workload gates.Workload, refusal gates.Refusal, now time.Time) {
	if refusal.Until.IsZero() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.refusals, func(_ gates.Workload, old gates.Refusal) bool { return !now.Before(old.Until) })
	t.refusals[workload] = refusal
}

func (t *waitTracker) refusal(workload gates.Workload) gates.Refusal {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusals[workload]
}

func (t *waitTracker) get(workload gates.Workload) model.Waits {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.waits[workload.Ref][workload.Cluster]
}

func (t *waitTracker) has(workload gates.Workload) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, found := t.waits[workload.Ref][workload.Cluster]
	return found
}

// members names, in order, those in which a template's copy is being looked after.
func (t *waitTracker) members(ref model.Ref) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.waits[ref])), func(cluster string) bool { return cluster == "" })
}

func (t *waitTracker) set(workload gates.Workload, waits model.Waits) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waits[workload.Ref] == nil {
		t.waits[workload.Ref] = map[string]model.Waits{}
	}
	observeWaits(workload, t.waits[workload.Ref][workload.Cluster], waits)
	t.waits[workload.Ref][workload.Cluster] = waits
}

func (t *waitTracker) remove(workload gates.Workload) {
	t.mu.Lock()
	defer t.mu.Unlock()
	observeWaits(workload, t.waits[workload.Ref][workload.Cluster], nil)
	delete(t.limits, workload)
	delete(t.waits[workload.Ref], workload.Cluster)
	if len(t.waits[workload.Ref]) == 0 {
		delete(t.waits, workload.Ref)
	}
}
