package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// simulation is one workload on its way through time.
type simulation struct {
	Workload
	// bounds are its autoscaler's, or nil.
	bounds replicas.Values
	// overruled is true if a FederatedHPA has its count.
	overruled bool
	// unbounded is true if the members keep their own counts, and no autoscaler takes a window's bounds to them.
	unbounded bool
	rules     []rule
	// record has the last firing for each of the bounds.
	record replicas.Record
	// plans are best first, and local has their perCluster windows by cluster.
	plans  []timeline
	local  map[string][]timeline
	budget *windows.Budget
}

// What one rule costs, in the steps of a windows.Budget: to read it with its zone, and to carry out a firing.
const (
	ruleSteps   = 4 * windows.ParseSteps
	firingSteps = 4 * windows.SearchSteps
)

// errTooMuchWork is the error of a run that has exhausted its budget.
var errTooMuchWork = errors.New("its rules and windows take too much work to follow; ask tidectl forecast for a shorter time with --for")

type rule struct {
	schedule *cron.Schedule
	// firing is the next. It is not due if there is none.
	firing replicas.Firing
	// refused is when a firing was due that contradicts the other bound. It acts once it fits.
	refused time.Time
}

func (o Objects) simulation(w Workload, now, from time.Time, budget *windows.Budget) (*simulation, error) {
	s := &simulation{Workload: w, local: map[string][]timeline{}, budget: budget}
	var autoscaler model.Ref
	if i := slices.IndexFunc(o.Autoscalers, func(a Autoscaler) bool { return a.Target == w.Ref }); i >= 0 {
		autoscaler, s.bounds = o.Autoscalers[i].Ref, maps.Clone(o.Autoscalers[i].Bounds)
		s.overruled = autoscaler.GroupKind == targets.FederatedHPA
		if err := o.Autoscalers[i].Frozen; err != nil {
			s.Frozen = fmt.Errorf("%s: %w", autoscaler, err)
		}
	}
	s.unbounded = !o.Standalone && s.bounds == nil && w.Labels[workv1alpha2.RetainReplicasLabel] == "true"
	if from.Before(now) {
		now = from
	}
	for _, object := range o.Crons {
		if target := targets.Of(object); target != w.Ref && target != autoscaler {
			continue
		}
		if !budget.Spend(ruleSteps * len(object.Spec.Rules)) {
			return nil, errTooMuchWork
		}
		_, unreadable := rules.ReadStarts(object.Annotations)
		for i := range object.Spec.Rules {
			schedule, firing := rules.Upcoming(object, i)
			if schedule == nil {
				continue
			}
			if unreadable != nil {
				s.Frozen = fmt.Errorf("%s %s: %w", cmp.Or(object.Kind, "CronFederatedHPA"), object.Name, unreadable)
			}
			firing.Due = schedule.Next(now)
			// Only the status knows from when an @every rule counts.
			if history := object.Status.ExecutionHistories; schedule.Relative() && i < len(history) && history[i].NextExecutionTime != nil && history[i].NextExecutionTime.After(now) {
				firing.Due = history[i].NextExecutionTime.UTC()
			}
			s.rules = append(s.rules, rule{schedule: schedule, firing: firing})
		}
	}

	return s, o.addPlans(s)
}

// fire carries out the rules that are due by a time, and names the last that had an effect.
func (s *simulation) fire(at time.Time) (why string) {
	counts, bounds := replicas.Input{Live: replicas.Values{replicas.Count: s.Base}, Now: at}, replicas.Input{Live: s.bounds, Record: s.record, Now: at}
	if s.overruled {
		counts.Owner = scale.OwnerOf("", s.bounds[replicas.Min], s.bounds[replicas.Max], replicas.Limit{})
	}
	var bounding []*rule
	for i := range s.rules {
		r := &s.rules[i]
		firing := r.firing
		if firing.Due, r.refused = r.refused, (time.Time{}); !r.firing.Due.IsZero() && !r.firing.Due.After(at) {
			firing.Due = r.schedule.Latest(r.firing.Due, at)
			r.firing.Due = r.schedule.Next(firing.Due)
		}
		if firing.Due.IsZero() {
			continue
		}
		if _, counted := firing.Sets[replicas.Count]; !counted {
			bounds.Due, bounding = append(bounds.Due, firing), append(bounding, r)
		} else {
			counts.Due = append(counts.Due, firing)
		}
	}
	s.budget.Spend(len(s.rules) + firingSteps*(len(counts.Due)+len(bounds.Due)))
	decide := func(in replicas.Input) replicas.Decision {
		d := replicas.Decide(in)
		for i, outcome := range d.Outcomes {
			if firing := in.Due[i]; outcome.Changed {
				why = fmt.Sprintf("rule %s of %s %s", firing.Rule, cmp.Or(firing.Kind, "CronFederatedHPA"), firing.Source)
			}
		}
		maps.Copy(in.Live, d.Write)
		return d
	}
	decide(counts)
	s.assumed = s.assumed && len(counts.Due) == 0
	d := decide(bounds)
	for i, outcome := range d.Outcomes {
		if outcome.Verdict == replicas.Refused {
			bounding[i].refused = bounds.Due[i].Due
		}
	}
	s.Base, s.record = counts.Live[replicas.Count], d.Record
	return why
}

// baseRange is the count without any window, or the autoscaler's range.
func (s *simulation) baseRange() Change {
	if s.bounds != nil && s.Base > 0 {
		return Change{Min: s.bounds[replicas.Min], Max: s.bounds[replicas.Max]}
	}
	return Change{Min: s.Base, Max: s.Base}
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

// tooLong is the error of a run that had used its steps up by some time before its end.
type tooLong struct {
	steps   int
	reached time.Time
}

func (e tooLong) Error() string {
	return fmt.Sprintf("it has more than %d steps; ask for a shorter time with --for", e.steps)
}

func (s *simulation) run(from, until time.Time, most int) (Series, error) {
	series := Series{Kind: s.Ref.GroupKind.Kind, Namespace: s.Ref.Namespace, Name: s.Ref.Name}
	var before replicas.Limit
	for at, steps := from, 0; at.Before(until); steps++ {
		fired := s.fire(at)
		limit, why, edge := limitAt(s.plans, at)
		if s.budget.Exhausted() {
			return Series{}, errTooMuchWork
		}
		// A HorizontalPodAutoscaler gets the bounds in place of its workload, and leaves one that is at zero alone.
		if s.Ref.GroupKind == windows.CronJobKind || s.unbounded || s.bounds != nil && !s.overruled && s.Base == 0 {
			limit = limit.Asleep()
		}
		base := s.baseRange()
		change := Change{At: at, Min: limit.Clamp(base.Min), Max: limit.Clamp(base.Max), Why: why}
		if limit == before && (fired != "" || limit.Window == "") {
			change.Why = cmp.Or(fired, "its own count")
		} else if limit.Window == "" {
			change.Closed = before.Source()
		}
		if s.assumed && s.bounds == nil && change.Max == s.Base && s.Ref.GroupKind != windows.CronJobKind {
			change.Why += "; 1 is assumed"
		}
		if last := len(series.Changes) - 1; last < 0 || series.Changes[last].Min != change.Min || series.Changes[last].Max != change.Max {
			series.Changes = append(series.Changes, change)
		}
		for _, r := range s.rules {
			edge = gates.Earlier(edge, r.firing.Due)
		}
		edge = gates.Earlier(edge, until)
		series.addHours(change, base, edge.Sub(at))
		if at, before = edge, limit; steps >= most && at.Before(until) {
			return series, tooLong{most, at}
		}
	}
	series.finishHours(until.Sub(from))

	for _, cluster := range slices.Sorted(maps.Keys(s.local)) {
		bounds := replicas.Limit{}.Bounds()
		for at, steps := from, 0; at.Before(until); steps++ {
			limit, why, edge := limitAt(s.local[cluster], at)
			if s.budget.Exhausted() {
				return Series{}, errTooMuchWork
			}
			if s.unbounded {
				limit = limit.Asleep()
			}
			if limit.Bounds() != bounds {
				series.ClusterChanges = append(series.ClusterChanges, ClusterChange{at, cluster, limit.Bounds(), why, limit})
			}
			if at, bounds = gates.Earlier(edge, until), limit.Bounds(); steps >= most && at.Before(until) {
				return series, tooLong{most, at}
			}
		}
	}
	slices.SortStableFunc(series.ClusterChanges, func(a, b ClusterChange) int { return a.At.Compare(b.At) })
	return series, nil
}
