package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (o Objects) input(plan *windows.Plan) windows.Input {
	return windows.Input{Plan: plan, Calendars: o.Calendars, Clusters: o.Clusters, Standalone: o.Standalone}
}

// wholeNamespace is true if the forecast is of all that a live namespace has. One workload's trouble does not fail that.
func (o Objects) wholeNamespace() bool { return o.complete && o.only == nil }

// check fails for the invalid plans and rules that the forecast is about. It returns the objects without the others that are
// invalid, and with a note for each. Their workloads are Frozen, since the rest of their plans and rules would give wrong counts.
func (o Objects) check(from time.Time) (Objects, error) {
	var failures []string
	o.notes, o.Workloads = slices.Clone(o.notes), slices.Clone(o.Workloads)
	// isValid reports the problems of one object.
	isValid := func(kind, name string, appliesTo func(Workload) bool, problems []error) bool {
		if len(problems) == 0 {
			return true
		}
		if !o.wholeNamespace() && o.isAskedAbout(kind, name, appliesTo) {
			for _, problem := range problems {
				failures = append(failures, fmt.Sprintf("%s %s: %v", kind, name, problem))
			}
			return false
		}
		o.notef("%s %s is left out, since it is invalid: %v", kind, name, problems[0])
		for i, w := range o.Workloads {
			if appliesTo(w) {
				o.Workloads[i].Frozen = fmt.Errorf("its %s %s is invalid", kind, name)
			}
		}
		return false
	}
	plans := slices.DeleteFunc(slices.Clone(o.Plans), func(plan windows.Plan) bool {
		kind, name := writtenAs(&plan)
		return !isValid(kind, name, o.isTargetOf(&plan), o.checkPlan(&plan, from))
	})
	for i := range o.ClusterPlans {
		// In files, one that matches no namespace is checked too.
		if parent := &o.ClusterPlans[i]; !o.complete && !o.appliesSomewhere(parent.Name) {
			isValid(clusterPlanKind.Kind, parent.Name, func(Workload) bool { return false }, o.checkPlan(clusterplan.Template(parent), from))
		}
	}
	crons := slices.DeleteFunc(slices.Clone(o.Crons), func(object *autoscalingv1alpha1.CronFederatedHPA) bool {
		isTarget := func(w Workload) bool { return slices.Contains(o.refsOf(w), targets.Of(object)) }
		return !isValid(cmp.Or(object.Kind, cronKind.Kind), object.Name, isTarget, checkRules(object))
	})
	o.Plans, o.Crons = plans, crons
	if len(failures) > 0 {
		return o, errors.New(strings.Join(distinct(failures), "\n"))
	}
	return o, nil
}

// writtenAs is the kind and the name of the object in which somebody wrote a plan's windows.
func writtenAs(plan *windows.Plan) (kind, name string) {
	if parent := plan.ClusterPlanName(); parent != "" {
		return clusterPlanKind.Kind, parent
	}
	return planKind.Kind, plan.Name
}

func (o Objects) checkPlan(plan *windows.Plan, from time.Time) (problems []error) {
	for _, problem := range windows.Check(plan, o.Calendars) {
		problems = append(problems, problem)
	}
	if len(problems) == 0 {
		if _, problem := windows.Evaluate(o.input(plan), from); problem != nil {
			problems = append(problems, problem)
		}
	}
	for i, target := range plan.Spec.Targets {
		if targets.HasBounds(windows.KindOf(target)) {
			problems = append(problems, fmt.Errorf("spec.targets[%d]: a %s has no count to bound; name its workload, and it follows", i, target.Kind))
		}
	}
	return problems
}

func checkRules(object *autoscalingv1alpha1.CronFederatedHPA) (problems []error) {
	for i := range object.Spec.Rules {
		if problem := rules.Check(object, i); problem != nil {
			problems = append(problems, problem)
		}
	}
	return problems
}

// isTargetOf goes by the status too, since an invalid plan keeps the targets that it had.
func (o Objects) isTargetOf(plan *windows.Plan) func(Workload) bool {
	return func(w Workload) bool {
		selected := func(ref model.Ref) bool { return windows.Selects(plan, ref, w.Labels) != nil }
		return slices.ContainsFunc(o.refsOf(w), selected) || IsListed(plan, w.Ref)
	}
}

// isAskedAbout is true for a plan or a rule object that the user has named, or that applies to a workload of the forecast.
func (o Objects) isAskedAbout(kind, name string, appliesTo func(Workload) bool) bool {
	return o.only == nil || o.only.names(kind, name) || slices.ContainsFunc(o.only.workloads, appliesTo)
}

// warnings are about the one-off windows of some workloads that will be overridden.
func (o Objects) warnings(workloads []Workload, from time.Time) (warnings []string) {
	if len(o.Clusters) == 0 && !o.Standalone {
		o.Clusters = anyCluster
	}
	for i := range o.Plans {
		plan := &o.Plans[i]
		kind, name := writtenAs(plan)
		if plan.DeletionTimestamp != nil || !windows.HasOneOff(plan, from) || !o.isAskedAbout(kind, name, o.isTargetOf(plan)) {
			continue
		}
		var better []*windows.Plan
		for j := range o.Plans {
			other := &o.Plans[j]
			inBoth := func(w Workload) bool {
				return windows.Selects(plan, w.Ref, w.Labels) != nil && windows.Selects(other, w.Ref, w.Labels) != nil
			}
			if other.Namespace == plan.Namespace && windows.Rank(other, plan) < 0 && slices.ContainsFunc(workloads, inBoth) {
				better = append(better, other)
			}
		}
		for _, override := range windows.Overrides(o.input(plan), better, from) {
			warnings = append(warnings, override.String())
		}
	}
	return warnings
}
