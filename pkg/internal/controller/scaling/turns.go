package scaling

import (
	"maps"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// group is the zones of one kind and namespace that have the same label.
type group struct {
	// scope has no name.
	scope model.Ref
	name  string
}

func groupOf(zone model.Ref, name string) group {
	zone.Name = ""
	return group{scope: zone, name: name}
}

// turns holds the Turns of every group that is changing. After a restart two zones may change less than a turn apart; the
// minimum time between decreases does not depend on it. It is safe for concurrent use.
type turns struct {
	mu sync.Mutex
	// groups are by cluster.
	groups map[string]map[group]*mirror.Turns
}

func newTurns() *turns { return &turns{groups: map[string]map[group]*mirror.Turns{}} }

// of needs the lock held.
func (t *turns) of(zone gates.Workload, name string, now time.Time) *mirror.Turns {
	if t.groups[zone.Cluster] == nil {
		t.groups[zone.Cluster] = map[group]*mirror.Turns{}
	}
	groups := t.groups[zone.Cluster]
	maps.DeleteFunc(groups, func(_ group, turns *mirror.Turns) bool { return turns.Idle(now) })
	key := groupOf(zone.Ref, name)
	if groups[key] == nil {
		groups[key] = &mirror.Turns{}
	}
	return groups[key]
}

func (t *turns) take(zone gates.Workload, request gates.TakeTurn, awaited bool, now time.Time) gates.Turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	group := t.of(zone, request.Group, now)
	awaited = awaited || request.Lowers && group.Expects(zone.Ref.Name, now)
	granted, first, retry := group.Take(zone.Ref.Name, now, awaited)
	return gates.Turn{Granted: granted, First: first, Retry: retry}
}

func (t *turns) expect(zone gates.Workload, name string, at, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.of(zone, name, now).Expect(zone.Ref.Name, at)
}

func (t *turns) write(zone gates.Workload, name string, now time.Time) (written func(now time.Time)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	done := t.of(zone, name, now).Write(zone.Ref.Name)
	return func(now time.Time) {
		t.mu.Lock()
		defer t.mu.Unlock()
		done(now)
	}
}

// withdraw looks in every group, since a workload that was deleted or relabelled no longer says which was its own.
func (t *turns) withdraw(zone gates.Workload) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, group := range t.groups[zone.Cluster] {
		if key == groupOf(zone.Ref, key.name) {
			group.Withdraw(zone.Ref.Name)
		}
	}
}
