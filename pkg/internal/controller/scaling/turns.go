package scaling

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// turns holds the Turns of every group that is changing, under a key that has the group's name.
type turns struct {
	mu     sync.Mutex
	groups map[siteKey]*mirror.Turns
}

func (s site) groupKey() siteKey { return siteKey{s.Cluster, groupKey(s.Ref, s.settings.Group)} }

// of needs the lock held.
func (t *turns) of(s site) *mirror.Turns {
	maps.DeleteFunc(t.groups, func(_ siteKey, group *mirror.Turns) bool { return group.Idle(s.now) })
	key := s.groupKey()
	if t.groups[key] == nil {
		t.groups[key] = &mirror.Turns{}
	}
	return t.groups[key]
}

func (t *turns) take(s site, lowers, awaited bool) (granted bool, first string, retry time.Time) {
	if s.settings.Group == "" {
		return true, "", retry
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	group := t.of(s)
	return group.Take(s.Ref.Name, s.now, awaited || lowers && group.Expects(s.Ref.Name, s.now))
}

func (t *turns) expect(s site, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.of(s).Expect(s.Ref.Name, at)
}

// withdraw looks in every group, since a workload that was deleted or relabelled no longer says which was its own.
func (t *turns) withdraw(site siteKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, group := range t.groups {
		if key.Ref.Name = site.Ref.Name; key == site {
			group.Withdraw(site.Ref.Name)
		}
	}
}

// inTurn runs the write of a count. The turn lasts to its end, whatever the outcome: one that fails may have taken effect.
func (r *reconciler) inTurn(s *site, count int32, write func() error) error {
	if s == nil || s.settings.Group == "" || count == *s.Count {
		return write()
	}
	r.turns.mu.Lock()
	done := r.turns.of(*s).Write(s.Ref.Name)
	r.turns.mu.Unlock()
	defer func() {
		r.turns.mu.Lock()
		defer r.turns.mu.Unlock()
		done(r.clock.Now())
	}()
	return write()
}

// awaitsZone is true if a change is on its way to a zone that comes before a site by name. It looks at the stages in
// the order in which a change passes them, so that one which moves on meanwhile is not missed.
func (r *reconciler) awaitsZone(ctx context.Context, s site) bool {
	zones, unheard := r.links.earlier(s.Ref, s.settings.Group)
	if unheard || r.Dispatcher == nil {
		return unheard
	}
	return slices.ContainsFunc(zones, func(zone model.Ref) bool {
		template, _ := r.Store.Get(ctx, zone) // what cannot be read is not awaited
		plan, reports := r.Dispatcher.Reports(zone)
		if template == nil || plan == nil {
			return false
		}
		report := reports[s.Cluster]
		return report.Copy != nil && plan.Targets[s.Cluster].Action != delivery.Freeze &&
			(plan.Origin.Generation < template.GetGeneration() || report.State == delivery.Pending)
	})
}
