package status

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// counter keeps the running totals of the templates whose status is not up to date, and of those without a binding. It is safe
// for concurrent use, with one pass at a time for each template.
type counter struct {
	fleet member.Fleet

	mu     sync.Mutex
	counts map[model.Ref]*count
}

type count struct {
	// plan is the one that is counted, or is being counted.
	plan *delivery.Plan
	// stale are the members that have sent a notice since they were counted, and allStale stands for all of them.
	stale    sets.Set[string]
	allStale bool
	// awaited is that of the status.Wake which is pending, or zero.
	awaited int32

	// The rest belongs to the template's pass, and needs no lock.
	tally *status.Tally
	// recountAt is the first time for which a pass has been queued since every member was counted, or zero. Some changes bring
	// no notice, such as the end of a write that has left a copy as it was.
	recountAt time.Time
}

func newCounter(fleet member.Fleet) *counter {
	return &counter{fleet: fleet, counts: map[model.Ref]*count{}}
}

// notice marks a member, or with no name all, to be counted again. It says whether that calls for a pass.
func (c *counter) notice(ref model.Ref, cluster string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.counts[ref]
	if known == nil {
		return true
	}
	if cluster == "" {
		known.allStale = true
		return true
	}
	if known.stale == nil {
		known.stale = sets.New[string]()
	}
	known.stale.Insert(cluster)
	return len(known.stale) >= int(known.awaited)
}

// gatherTime is how long the pass for a notice may wait for those of other members. It is zero unless the plan has no binding,
// like a Namespace's, from which nothing follows but a warning.
func (c *counter) gatherTime(notice member.Notice) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.counts[notice.Ref]
	if notice.Cluster == "" || known == nil || known.plan == nil || known.plan.Origin.Binding != "" {
		return 0
	}
	return member.GatherTime(len(known.plan.Targets))
}

// targeting returns, in order, the templates whose totals count a member.
func (c *counter) targeting(cluster string) []model.Ref {
	c.mu.Lock()
	defer c.mu.Unlock()
	var refs []model.Ref
	for ref, known := range c.counts {
		if known.plan == nil {
			continue
		}
		if _, targeted := known.plan.Targets[cluster]; targeted {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, model.Ref.Compare)
	return refs
}

// update begins a pass, and counts the members that have sent a notice. It returns a snapshot with the plan and the totals,
// and with the reports only if it had to count them all. The plan is nil if the template has none.
func (c *counter) update(ref model.Ref, now time.Time, isReady func(cluster string) bool) status.Snapshot {
	c.mu.Lock()
	known := c.counts[ref]
	if known == nil {
		known = &count{allStale: true}
		c.counts[ref] = known
	}
	stale, allStale := known.stale, known.allStale
	known.stale, known.allStale, known.awaited = nil, false, 0
	c.mu.Unlock()

	isDue := !known.recountAt.IsZero() && !now.Before(known.recountAt)
	if allStale || isDue || known.tally == nil {
		return c.recount(ref, isReady)
	}
	for _, cluster := range slices.Sorted(maps.Keys(stale)) {
		plan, report := c.fleet.Report(ref, cluster)
		if plan != known.tally.Plan() {
			return c.recount(ref, isReady)
		}
		known.tally.Update(cluster, report, isReady)
	}
	return status.Snapshot{Plan: known.tally.Plan(), Totals: known.tally.Totals()}
}

// recount follows update, and counts every member.
func (c *counter) recount(ref model.Ref, isReady func(cluster string) bool) status.Snapshot {
	plan, reports := c.fleet.Reports(ref)
	c.mu.Lock()
	known := c.counts[ref]
	known.plan = plan // before isReady is asked, so that targeting misses no later change
	c.mu.Unlock()
	if plan == nil {
		return status.Snapshot{}
	}
	known.tally, known.recountAt = status.NewTally(plan, reports, isReady), time.Time{}
	return status.Snapshot{Plan: plan, Totals: known.tally.Totals(), Reports: reports}
}

// await follows update, once another pass has been queued. Notices call for none before that, until enough members have sent one.
func (c *counter) await(ref model.Ref, again status.Wake, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.counts[ref]
	known.awaited = again.Awaited
	if known.recountAt.IsZero() {
		known.recountAt = now.Add(again.After)
	}
}

// forget leaves it to the next pass to count every member.
func (c *counter) forget(ref model.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.counts, ref)
}
