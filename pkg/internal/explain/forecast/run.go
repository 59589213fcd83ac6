package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// tooLong is the error of a run that had used its steps up by some time before its end.
type tooLong struct {
	steps   int
	reached time.Time
}

func (e tooLong) Error() string {
	return fmt.Sprintf("it has more than %d steps; ask for a shorter time with --for", e.steps)
}

// period is what a run reports on, and the steps that it may take for the count and for each cluster.
type period struct {
	from, until time.Time
	most        int
}

func (s *simulation) run(from, until time.Time, most int) (Series, error) {
	series := Series{Kind: s.Ref.GroupKind.Kind, Namespace: s.Ref.Namespace, Name: s.Ref.Name}
	p := period{from, until, most}
	pinEnds, err := s.runCount(&series, p)
	if err != nil {
		return series, err
	}
	series.finishHours(until.Sub(from))
	for _, cluster := range slices.Sorted(maps.Keys(s.local)) {
		if err := s.runCluster(&series, cluster, pinEnds, p); err != nil {
			return series, err
		}
	}
	slices.SortStableFunc(series.ClusterChanges, func(a, b ClusterChange) int { return a.At.Compare(b.At) })
	return series, nil
}

// next returns the time of the step after one, given the next edge. What a freeze keeps depends on all that came before, so while
// there is one, the steps before the period are taken too.
func (s *simulation) next(at, edge time.Time, p period) time.Time {
	switch {
	case !at.Before(p.from):
		return gates.Earlier(edge, p.until)
	case replicas.FreezeAt(s.orders.Freezes, at) != nil:
		return gates.Earlier(edge, p.from)
	}
	return p.from
}

func (s *simulation) first(p period) time.Time {
	if replicas.FreezeAt(s.orders.Freezes, s.start) != nil {
		return s.start
	}
	return p.from
}

// state is what decides the count from one step until the next.
type state struct {
	count Change
	// limit is the pin or the window, and freeze is the Source of the freeze, if there is one.
	limit  replicas.Limit
	freeze string
}

// runCount returns the time until which the workload is pinned, or zero.
func (s *simulation) runCount(series *Series, p period) (pinEnds time.Time, err error) {
	var before state
	var stored *held
	for at, steps := s.first(p), 0; at.Before(p.until); steps++ {
		window, why, edge := limitAt(s.plans, at)
		if s.Ref.GroupKind == windows.CronJobKind || s.unbounded {
			window = window.Asleep()
		}
		restrained := s.restrainedAt(at) && s.Ref.GroupKind != windows.CronJobKind
		if restrained && stored == nil {
			stored = s.hold(window)
		}
		fired := s.fire(at)
		now := s.unrestrained(window)
		if restrained {
			now = s.restrained(stored, window, at)
			edge = gates.Earlier(edge, s.restraintEdge(at))
		}
		if s.budget.Exhausted() {
			return pinEnds, errTooMuchWork
		}
		for _, r := range s.rules {
			edge = gates.Earlier(edge, r.firing.Due)
		}
		next := s.next(at, edge, p)
		if now.limit.Pin != "" {
			pinEnds = next
		}
		if !at.Before(p.from) {
			series.addChange(s.explain(now, before, at, why, fired))
			series.addHours(now.count, s.baseRange(), next.Sub(at))
			before = now
		}
		at = next
		if steps >= p.most && at.Before(p.until) {
			return pinEnds, tooLong{p.most, at}
		}
	}
	return pinEnds, nil
}

// baseRange is the count without any window, pin or freeze, or the autoscaler's range.
func (s *simulation) baseRange() Change {
	if s.bounds != nil && s.Base > 0 || s.isIdle() {
		return Change{Min: s.bounds[replicas.Min], Max: s.bounds[replicas.Max]}
	}
	return Change{Min: s.Base, Max: s.Base}
}

func (s *simulation) unrestrained(window replicas.Limit) state {
	if s.Base == 0 {
		window = s.ownWindow(window) // a HorizontalPodAutoscaler leaves a workload at zero alone
	}
	base := s.baseRange()
	return state{count: Change{Min: window.Clamp(base.Min), Max: window.Clamp(base.Max)}, limit: window}
}

func (s *simulation) restrained(stored *held, window replicas.Limit, at time.Time) state {
	count, restraint := s.restrain(stored, window, at)
	now := state{count: count, limit: restraint.Limit(s.unrestrained(window).limit)}
	if freeze := replicas.FreezeAt(s.orders.Freezes, at); freeze != nil {
		now.freeze = freeze.Source
	}
	return now
}

// restraintEdge is when the pins and freezes may next come to something else, whatever the fleet's windows do.
func (s *simulation) restraintEdge(after time.Time) time.Time {
	edge := nextEnd(s.orders, after)
	for _, t := range s.perCluster {
		edge = gates.Earlier(edge, t.Edge(after))
	}
	return edge
}

// explain takes what limitAt and fire have said.
func (s *simulation) explain(now, before state, at time.Time, window, fired string) Change {
	change := Change{At: at, Min: now.count.Min, Max: now.count.Max, Why: window}
	thawed := before.freeze != "" && before.freeze != now.freeze
	switch {
	case now.limit.Pin != "":
		change.Why = now.limit.Source()
	case now.limit == before.limit && (fired != "" || !now.limit.InForce()):
		change.Why = cmp.Or(fired, "its own count")
	case !now.limit.InForce():
		change.Closed = before.limit.Source()
	}
	switch {
	case before.limit.Pin != "" && now.limit.Pin == "":
		change.Why += ", now that " + before.limit.Source() + " has ended"
	case thawed:
		change.Why += ", now that " + before.freeze + " has ended"
		if !now.limit.InForce() {
			change.Closed = before.freeze
		}
	case now.freeze != "" && now.limit.Pin == "":
		change.Why += ", under " + now.freeze
	}
	if s.assumed && s.bounds == nil && change.Max == s.Base && now.limit.Pin == "" && s.Ref.GroupKind != windows.CronJobKind {
		change.Why += "; 1 is assumed"
	}
	return change
}

// addChange leaves out one that changes nothing.
func (s *Series) addChange(change Change) {
	if last := len(s.Changes) - 1; last < 0 || s.Changes[last].Min != change.Min || s.Changes[last].Max != change.Max {
		s.Changes = append(s.Changes, change)
	}
}

// runCluster leaves a share without bounds until the pin ends.
func (s *simulation) runCluster(series *Series, cluster string, pinEnds time.Time, p period) error {
	bounds := replicas.Limit{}.Bounds()
	for at, steps := s.first(p), 0; at.Before(p.until); steps++ {
		limit, why, edge := limitAt(s.local[cluster], at)
		if s.budget.Exhausted() {
			return errTooMuchWork
		}
		if s.unbounded {
			limit = limit.Asleep()
		}
		if at.Before(pinEnds) {
			limit, edge = replicas.Limit{}, gates.Earlier(edge, pinEnds)
		}
		if !at.Before(p.from) && limit.Bounds() != bounds {
			bounds = limit.Bounds()
			series.ClusterChanges = append(series.ClusterChanges, ClusterChange{at, cluster, bounds, why, limit})
		}
		at = s.next(at, edge, p)
		if steps >= p.most && at.Before(p.until) {
			return tooLong{p.most, at}
		}
	}
	return nil
}

// limitAt is that of the best plan that has a window open, and edge is when any may next change.
func limitAt(timelines []timeline, at time.Time) (limit replicas.Limit, why string, edge time.Time) {
	limits := make([]replicas.Limit, len(timelines))
	earlyPlans := map[string]bool{}
	for i, timeline := range timelines {
		own, early := timeline.At(at)
		limits[i], earlyPlans[own.Plan] = own, early
		edge = gates.Earlier(edge, timeline.Edge(at))
	}
	limit = windows.Combine(limits)
	switch {
	case limit.Window == "":
		return limit, "no window is open", edge
	case earlyPlans[limit.Plan]:
		return limit, limit.Source() + ", ahead of its time", edge
	}
	return limit, limit.Source(), edge
}
