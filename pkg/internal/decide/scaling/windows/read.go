// Package windows decides what a ScalingPlan's bounds are at any time, and takes a change through its levels. It is pure.
// It only says what is in force: the writer of replicas and the binding do the scaling.
package windows

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// Plan is a ScalingPlan.
type Plan = scalingv1alpha1.ScalingPlan

// LeadsByItself is true for a window whose leadTime is Auto.
func LeadsByItself(w scalingv1alpha1.Window) bool { return w.LeadTime == "Auto" }

// ParseDuration takes Go's durations, and whole days and weeks too.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		var whole prommodel.Duration
		whole, err = prommodel.ParseDuration(text)
		duration = time.Duration(whole)
	}
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is no duration such as 90m, 10h or 2d", text)
	}
	return duration, nil
}

// mostProblems bounds those that are named, since nobody reads more, and an object can have a hundred thousand.
const mostProblems = 32

// Check returns the problems of a plan. It does not rely on admission, which a file has not been through.
func Check(plan *Plan, calendars []scalingv1alpha1.Calendar) field.ErrorList {
	return NewEvaluator(plan, calendars, NewBudget(planSteps)).Check()
}

// CheckSpec is Check for what needs no other object.
func CheckSpec(plan *Plan) field.ErrorList {
	e := NewEvaluator(plan, nil, NewBudget(planSteps))
	return e.verdict(e.checkSpec())
}

// Check is the function of that name, within the Evaluator's budget.
func (e *Evaluator) Check() field.ErrorList {
	return e.verdict(append(e.checkSpec(), e.checkCalendars()...))
}

func (e *Evaluator) verdict(problems field.ErrorList) field.ErrorList {
	if e.budget.Exhausted() {
		return field.ErrorList{tooMuchWork()}
	}
	return problems[:min(len(problems), mostProblems)]
}

func windowPath(i int) *field.Path { return field.NewPath("spec", "windows").Index(i) }

func (e *Evaluator) checkCalendars() (problems field.ErrorList) {
	for i, window := range e.plan.Spec.Windows {
		for j, name := range ptr.Deref(window.Except, scalingv1alpha1.Exceptions{}).Calendars {
			if problem := e.checkCalendar(name); problem != "" && len(problems) < mostProblems {
				problems = append(problems, field.Invalid(windowPath(i).Child("except", "calendars").Index(j), name, problem))
			}
		}
	}
	return problems
}

// checkCalendar says why a Calendar cannot be used, or nothing.
func (e *Evaluator) checkCalendar(name string) string {
	if e.calendars[name] == nil {
		return "there is no such Calendar; create it, or correct the name"
	}
	if problems := e.datesOfCalendar(name).problems; len(problems) > 0 {
		return "the Calendar is invalid: " + problems[0].Error()
	}
	return ""
}

func (e *Evaluator) checkSpec() (problems field.ErrorList) {
	plan := e.plan
	spec := field.NewPath("spec")
	zone, err := e.zones.Get(plan.Spec.TimeZone)
	if err != nil {
		zone, problems = time.UTC, append(problems, field.Invalid(spec.Child("timeZone"), field.OmitValueType{}, err.Error()))
	}
	if source := plan.Spec.ClusterPlan; source != nil && source.SelectorProblem != "" {
		problems = append(problems, field.Invalid(spec.Child("namespaceSelector"), field.OmitValueType{}, source.SelectorProblem))
	}
	if len(plan.Spec.Targets) == 0 || len(plan.Spec.Windows) == 0 {
		problems = append(problems, field.Required(spec, "give at least one of targets and one of windows"))
	}
	for i, target := range plan.Spec.Targets {
		path := spec.Child("targets").Index(i)
		if (target.Name == "") == (target.Selector == nil) || target.Kind == "" {
			problems = append(problems, field.Required(path, "give a kind, and either a name or a selector"))
		}
		problems = append(problems, metav1validation.ValidateLabelSelector(target.Selector, metav1validation.LabelSelectorValidationOptions{}, path.Child("selector"))...)
	}
	names := sets.New[string]()
	for i := range plan.Spec.Windows {
		path, name := spec.Child("windows").Index(i), plan.Spec.Windows[i].Name
		if name == "" || names.Has(name) {
			problems = append(problems, field.Invalid(path.Child("name"), name, "give each window its own name"))
		}
		names.Insert(name)
		problems = append(problems, e.checkWindow(i, zone)...)
	}
	return problems
}

func (e *Evaluator) checkWindow(i int, zone *time.Location) field.ErrorList {
	w, problems := e.readWindow(i, zone)
	if len(problems) > 0 {
		return problems
	}
	return append(placement.ValidateAffinity(w.PerCluster, windowPath(i).Child("perCluster")), w.checkTimes(windowPath(i))...)
}

// readWindow leaves the dates of Calendars out.
func (e *Evaluator) readWindow(i int, zone *time.Location) (w *window, problems field.ErrorList) {
	plan := e.plan
	spec, path := &plan.Spec.Windows[i], windowPath(i)
	w = &window{Window: spec, limit: limitOf(plan, spec.Name, spec.Bounds), zone: zone, budget: e.budget}
	if !e.budget.Spend(parseSteps(spec.Start) + parseSteps(spec.End)) {
		return w, field.ErrorList{tooMuchWork()}
	}
	invalid := func(child string, err error) {
		if err != nil {
			problems = append(problems, field.Invalid(path.Child(child), field.OmitValueType{}, err.Error()))
		}
	}
	schedule := func(child, text string) *cron.Schedule {
		parsed, err := cron.Parse(text, zone)
		if err == nil && parsed.Relative() {
			err = errors.New("@every has no times of day; use a cron expression")
		}
		invalid(child, err)
		return parsed
	}
	var err error
	switch once := spec.From != nil && spec.Until != nil; {
	case once && spec.Start+spec.End+spec.Duration == "":
		w.from, w.until = wholeSecond(spec.From.Time), wholeSecond(spec.Until.Time)
		if !w.from.Before(w.until) {
			invalid("until", errors.New("it must be later than from"))
		}
	case spec.Start == "" || spec.From != nil || spec.Until != nil || (spec.End == "") == (spec.Duration == ""):
		problems = append(problems, field.Required(path, "a window needs start with either end or duration, or else from and until"))
	case spec.End != "":
		w.start, w.end = schedule("start", spec.Start), schedule("end", spec.End)
	default:
		w.start = schedule("start", spec.Start)
		w.duration, err = ParseDuration(spec.Duration)
		if err == nil && (w.duration < time.Second || w.duration%time.Second != 0) {
			err = errors.New("it must be one or more whole seconds")
		}
		invalid("duration", err)
	}
	if w.start != nil {
		w.zone = w.start.Location()
	}

	least, most := ptr.Deref(spec.MinReplicas, 0), ptr.Deref(spec.MaxReplicas, math.MaxInt32)
	if most < 0 {
		invalid("maxReplicas", errors.New("it must be 0 or more"))
	} else if least < 0 || least > most || spec.Sleep && (spec.MinReplicas != nil || spec.MaxReplicas != nil) {
		invalid("minReplicas", errors.New("it must be from 0 to maxReplicas, and a window that sleeps has neither"))
	}
	if LeadsByItself(*spec) {
		w.lead = ptr.Deref(plan.Status.AutoLeadTime, metav1.Duration{Duration: unknownLead}).Duration
	} else if spec.LeadTime != "" {
		w.lead, err = ParseDuration(spec.LeadTime)
		invalid("leadTime", err)
	}
	w.lead = w.lead.Round(time.Second)
	own := e.datesOfWindow(i)
	if len(own.dates) > 0 {
		w.except = []dates{own.dates}
	}
	return w, append(problems, own.problems...)
}

// checkTimes looks at all time and not only at what is to come, so that a window that is over spoils no plan.
func (w *window) checkTimes(path *field.Path) field.ErrorList {
	since := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	if w.start == nil {
		since = w.from.Add(-time.Second)
	}
	first := w.nextStart(since)
	if first.IsZero() {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "it can never open, since each of its starts is excepted or none exists")}
	}
	if w.end != nil && w.budget.next(w.end, first).IsZero() {
		return field.ErrorList{field.Invalid(path.Child("end"), w.End, "it never comes after the start")}
	}
	if w.end != nil && slices.Equal(strings.Fields(w.Start), strings.Fields(w.End)) {
		return field.ErrorList{field.Invalid(path.Child("end"), w.End, "it equals start, so the window would never close")}
	}
	if length := max(w.duration, w.until.Sub(w.from)); w.limit.Sleep && !LeadsByItself(*w.Window) && length > 0 && w.lead >= length {
		return field.ErrorList{field.Invalid(path.Child("leadTime"), w.LeadTime, "it would end the sleep before that begins; make it shorter than the window")}
	}
	return nil
}

func limitOf(plan *Plan, window string, bounds scalingv1alpha1.Bounds) replicas.Limit {
	if window == "" {
		return replicas.Limit{}
	} else if bounds.Sleep || ptr.Deref(bounds.MaxReplicas, 1) == 0 {
		return replicas.Limit{Plan: plan.Name, ClusterPlan: plan.ClusterPlanName(), Window: window, Sleep: true}
	}
	return replicas.Limit{Plan: plan.Name, ClusterPlan: plan.ClusterPlanName(), Window: window, Min: ptr.Deref(bounds.MinReplicas, 0), Max: ptr.Deref(bounds.MaxReplicas, 0)}
}
