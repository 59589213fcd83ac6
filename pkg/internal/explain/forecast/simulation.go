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
	// retained is true if the members keep their own counts.
	retained bool
	// unbounded is true if the members keep their own counts, and no autoscaler takes a window's bounds to them.
	unbounded bool
	rules     []rule
	// record has the last firing for each of the bounds.
	record replicas.Record
	// plans are best first, and local has their perCluster windows by cluster.
	plans  []timeline
	local  map[string][]timeline
	budget *windows.Budget

	orders replicas.Orders
	// start is the present, from which pins and freezes count.
	start time.Time
	// perCluster has the timelines of local once more, if a freeze may keep a pin against them.
	perCluster []timeline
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
	// past is the last firing that set a bound. One that changed nothing is in no record.
	past replicas.Firing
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
	s.retained = !o.Standalone && (s.bounds != nil && !s.overruled || w.Labels[workv1alpha2.RetainReplicasLabel] == "true")
	s.unbounded = o.isUnbounded(w)
	if from.Before(now) {
		now = from
	}
	s.orders, s.start = o.ordersOf(w), now.UTC().Truncate(time.Second)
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

	if len(s.orders.Pins) > 0 && len(s.orders.Freezes) > 0 {
		second := *s
		second.local = map[string][]timeline{}
		if err := o.addPlans(&second); err != nil {
			return nil, err
		}
		s.perCluster = slices.Concat(slices.Collect(maps.Values(second.local))...)
	}
	return s, o.addPlans(s)
}

// isUnbounded is true if the members keep their own counts, and no autoscaler takes bounds to them.
func (o Objects) isUnbounded(w Workload) bool {
	isItsAutoscaler := func(a Autoscaler) bool { return a.Target == w.Ref }
	return !o.Standalone && w.Labels[workv1alpha2.RetainReplicasLabel] == "true" && !w.hasScaledObject && !slices.ContainsFunc(o.Autoscalers, isItsAutoscaler)
}

// isIdle is true while a FederatedHPA has the workload at zero, and may wake it.
func (s *simulation) isIdle() bool { return s.idle && s.overruled && s.Base == 0 }

// hasSource is false for a workload that nothing is to change, but for an autoscaler that cannot stop it.
func (s *simulation) hasSource() bool {
	mayStop := s.overruled && s.bounds[replicas.Min] == 0
	return mayStop || len(s.rules)+len(s.plans) > 0 || replicas.PinAt(s.orders.Pins, s.start) != nil || s.pin != nil || s.kept != nil
}

// fire carries out the rules that are due by a time, and names the last that had an effect.
func (s *simulation) fire(at time.Time) (why string) {
	counts, bounds := replicas.Input{Live: replicas.Values{replicas.Count: s.Base}, Now: at}, replicas.Input{Live: s.bounds, Record: s.record, Now: at}
	if s.overruled {
		counts.Owner = scale.OwnerOf("", s.bounds[replicas.Min], s.bounds[replicas.Max], replicas.Limit{})
	}
	if s.isIdle() {
		counts.Live[replicas.Count] = 1 // its autoscaler owns the count, as it does above zero
	}
	var bounding []*rule
	for i := range s.rules {
		r := &s.rules[i]
		if !r.past.Due.IsZero() {
			bounds.Past = append(bounds.Past, r.past)
		}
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
		switch outcome.Verdict {
		case replicas.Refused:
			bounding[i].refused = bounds.Due[i].Due
		case replicas.Acts:
			bounding[i].past = bounds.Due[i]
		}
	}
	if d.Write != nil {
		s.record = d.Record
	}
	if !s.isIdle() {
		s.Base = counts.Live[replicas.Count]
	}
	return why
}
