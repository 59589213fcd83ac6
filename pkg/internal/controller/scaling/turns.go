package scaling

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/mirror"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// turns holds the Turns of every group that is changing, under a key that has the group's name.
type turns struct {
	mu     sync.Mutex
	groups map[siteKey]*mirror.Turns
}

func (s site) groupKey() siteKey { return siteKey{s.Cluster, groupKey(s.Ref, s.settings.Group)} }

func (t *turns) take(s site, awaited bool) (granted bool, first string, retry time.Time) {
	if s.settings.Group == "" {
		return true, "", retry
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.groups, func(_ siteKey, group *mirror.Turns) bool { return group.Idle(s.now) })
	key := s.groupKey()
	if t.groups[key] == nil {
		t.groups[key] = &mirror.Turns{}
	}
	return t.groups[key].Take(s.Ref.Name, s.now, awaited)
}

func (t *turns) withdraw(s site) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if group := t.groups[s.groupKey()]; group != nil {
		group.Withdraw(s.Ref.Name)
	}
}

func (t *turns) renew(s site, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if group := t.groups[s.groupKey()]; group != nil {
		group.Renew(s.Ref.Name, now)
	}
}

// awaitsZone is true if a change is on its way to a zone that comes before a site by name. It looks at the stages in
// the order in which a change passes them, so that one which moves on meanwhile is not missed.
func (r *reconciler) awaitsZone(ctx context.Context, s site) bool {
	zones, unheard := r.links.earlier(s.Ref, s.settings.Group)
	if unheard || r.Dispatcher == nil {
		return unheard
	}
	return slices.ContainsFunc(zones, func(zone templates.Ref) bool {
		template, _ := r.Store.Get(ctx, zone) // what cannot be read is not awaited
		plan, reports := r.Dispatcher.Reports(zone)
		if template == nil || plan == nil {
			return false
		}
		report := reports[s.Cluster]
		return report.Copy != nil && plan.Targets[s.Cluster].Action != dispatch.Freeze &&
			(plan.Origin.Generation < template.GetGeneration() || report.State == dispatch.Pending)
	})
}
