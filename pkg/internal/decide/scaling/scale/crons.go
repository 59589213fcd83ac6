package scale

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

const (
	// mostWakeups bounds a target's jobs in the scheduler that all targets share. Each pass sets those that come next.
	mostWakeups = 16
	// mostEvents bounds the Events of one pass over one object's rules. Its status has the rest.
	mostEvents = 8

	firingSuperseded = "FiringSuperseded"
)

// About refers to the object.
func (c Cron) About() corev1.ObjectReference {
	if c.CronHPA != nil {
		return model.About(c.Rules.GroupVersionKind(), c.CronHPA)
	}
	return model.About(autoscalingv1alpha1.GroupVersion.WithKind("CronFederatedHPA"), c.Rules)
}

// IsOverdue is true if the status shows a firing whose time has passed, or has never been written.
func (c Cron) IsOverdue(now time.Time) bool {
	for _, history := range c.Rules.Status.ExecutionHistories {
		if next := history.NextExecutionTime; next != nil && next.Time.Before(now) {
			return true
		}
	}
	return meta.FindStatusCondition(c.Rules.Status.Conditions, autoscalingv1alpha1.ConditionReady) == nil
}

// crons is the state of all a target's rules.
type crons struct {
	running []runningCron
	// stopped are the new statuses of the objects none of whose rules can run.
	stopped []CronStatus
	// due is in the order of running and their states.
	due, past []replicas.Firing
	// upcoming are the rules that will fire again.
	upcoming []rules.State
	next     time.Time
}

type runningCron struct {
	index  int
	states []rules.State
}

// starts is from when one object's rules count.
type starts struct {
	rules.Starts
	// problem keeps all its rules from running.
	problem *rules.Problem
	// unstored is true if they must be stored, and needsEditTime if they cannot be told without that.
	unstored, needsEditTime bool
}

func (c Cron) starts(now time.Time) starts {
	if c.Starts != nil {
		return starts{Starts: c.Starts}
	}
	stored, err := rules.ReadStarts(c.Rules.Annotations)
	if err != nil {
		return starts{problem: &rules.Problem{Reason: record.Reason, Message: err.Error()}}
	}
	edited := now
	if c.Edited != nil {
		edited = *c.Edited
	}
	current, changed := rules.UpdateStarts(c.Rules, stored, edited, now)
	if !changed {
		return starts{Starts: current}
	}
	if c.Edited == nil && c.Rules.Generation > 1 {
		return starts{needsEditTime: true}
	}
	if c.CronHPA != nil {
		if inherited := rules.Inherited(c.CronHPA, c.Zone, now); inherited != nil {
			current = inherited
		}
	}
	if tooLarge := rules.CheckSize(c.Rules, current); tooLarge != nil {
		return starts{problem: &rules.Problem{Reason: autoscalingv1alpha1.ReasonInvalidRule, Message: tooLarge.Error()}}
	}
	return starts{Starts: current, unstored: true}
}

func (s Snapshot) evaluateCrons(now time.Time) (crons, Request) {
	var all crons
	var undated []int
	unstored := map[int]rules.Starts{}
	for i, source := range s.Crons {
		switch from := source.starts(now); {
		case from.needsEditTime:
			undated = append(undated, i)
		case from.unstored:
			unstored[i] = from.Starts
		case from.problem != nil:
			if status, changed := rules.Stopped(source.Rules, *from.problem, now); changed {
				all.stopped = append(all.stopped, CronStatus{Index: i, Status: status, Events: source.stoppedEvents(*from.problem)})
			}
		default:
			all.add(i, rules.Evaluate(source.Rules, from.Starts, now))
		}
	}
	switch {
	case len(undated) > 0:
		return crons{}, ReadEditTimes{Crons: undated}
	case len(unstored) > 0:
		return crons{}, StoreStarts{Starts: unstored}
	}
	return all, nil
}

func (c Cron) stoppedEvents(problem rules.Problem) []model.Event {
	if problem.Reason != record.Reason {
		return nil
	}
	return []model.Event{model.Warning(record.Reason, problem.Message, c.About())}
}

func (c *crons) add(index int, states []rules.State) {
	c.running = append(c.running, runningCron{index: index, states: states})
	for _, state := range states {
		if state.Due != nil {
			c.due = append(c.due, *state.Due)
		}
		if state.Past != nil {
			c.past = append(c.past, *state.Past)
		}
		if state.Schedule != nil {
			c.upcoming = append(c.upcoming, state)
			c.next = gates.Earlier(c.next, state.Next)
		}
	}
}

// wakeups returns the schedules of the rules that fire first.
func (c *crons) wakeups() []*cron.Schedule {
	upcoming := c.upcoming
	if len(upcoming) > mostWakeups {
		upcoming = slices.SortedStableFunc(slices.Values(upcoming), func(a, b rules.State) int { return a.Next.Compare(b.Next) })[:mostWakeups]
	}
	var schedules []*cron.Schedule
	for _, state := range upcoming {
		schedules = append(schedules, state.Schedule)
	}
	return schedules
}

// reportToCrons sets the Outcome's Crons, CronsLater and Attempts.
func (s Snapshot) reportToCrons(o *Outcome, r result, all crons) {
	o.Crons = all.stopped
	fates := slices.Clone(r.decision.Outcomes)
	for i, fate := range fates {
		if fate.Verdict != replicas.Acts && fate.Verdict != replicas.Refused {
			continue
		}
		if r.target.problem != nil {
			fates[i] = replicas.Outcome{Verdict: replicas.Refused, Why: r.target.problem.Message}
		} else if r.failure != nil {
			fates[i] = replicas.Outcome{Verdict: replicas.Refused, Why: r.failure.Error()}
		}
		o.Attempts = append(o.Attempts, Attempt{Firing: all.due[i], Succeeded: fates[i].Verdict == replicas.Acts})
	}

	// The status of a firing that the record already showed has waited once.
	hasWaited := slices.ContainsFunc(fates, func(fate replicas.Outcome) bool { return fate.Verdict == replicas.Acted })
	if len(fates) > 0 && r.patch != nil && s.Target.KeepsRecord() && !hasWaited {
		o.CronsLater = true
		return
	}

	problem := r.target.problem
	if why := r.in.Overruling(); why != "" {
		problem = &rules.Problem{Reason: autoscalingv1alpha1.ReasonOverruled, Message: why}
	}
	for _, running := range all.running {
		report := rules.Report{States: running.states, Outcomes: map[string]replicas.Outcome{}, Now: r.in.Now}
		for _, state := range running.states {
			if state.Due != nil {
				report.Outcomes[state.Rule.Name] = fates[0]
				fates = fates[1:]
			}
		}
		source := s.Crons[running.index]
		report.TargetProblem = cmp.Or(problem, s.ruleToZeroProblem(source))
		status := rules.Status(source.Rules, report)
		if !equality.Semantic.DeepEqual(source.Rules.Status, status) {
			o.Crons = append(o.Crons, CronStatus{Index: running.index, Status: status, Events: source.events(report, r.target.usable())})
		}
	}
}

// events are for what is new in a status. A CronHPA gets the reasons that TKE's users expect.
func (c Cron) events(report rules.Report, targetWasRead bool) []model.Event {
	failed := "FailedRescale"
	if c.CronHPA == nil {
		failed = "ScaleFailed"
	} else if !targetWasRead {
		failed = "FailedGetScale"
	}
	ready := meta.FindStatusCondition(c.Rules.Status.Conditions, autoscalingv1alpha1.ConditionReady)
	isNewSpec := ready == nil || ready.ObservedGeneration != c.Rules.Generation

	var events []model.Event
	for _, state := range report.States {
		if state.Problem != nil && isNewSpec {
			events = append(events, model.Warning("StartRuleFailed", state.Problem.Error(), c.About()))
		}
		if state.Due == nil {
			continue
		}
		firing := fmt.Sprintf("rule %s, due at %s", state.Rule.Name, state.Due.Due.Format(time.RFC3339))
		switch fate := report.Outcomes[state.Rule.Name]; {
		case fate.Verdict == replicas.Refused || fate.Verdict == replicas.Overruled:
			events = append(events, model.Warning(failed, firing+": "+fate.Why, c.About()))
		case fate.Verdict == replicas.Superseded:
			events = append(events, model.Normal(firingSuperseded, firing+": "+fate.Why, c.About()))
		case c.CronHPA != nil && fate.Changed:
			events = append(events, model.Normal("SuccessfulRescale", "scaled by "+firing, c.About()))
		}
	}
	if len(events) > mostEvents {
		// These matter least.
		events = slices.DeleteFunc(events, func(event model.Event) bool { return event.Reason == firingSuperseded })
	}
	return events[:min(len(events), mostEvents)]
}
