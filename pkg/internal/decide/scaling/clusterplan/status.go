package clusterplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// These bound the status: its lists of namespaces, its open windows, and the characters of a namespace's problem.
const mostListed, mostOpen, longestProblem = 20, 64, 400

// NoNamespaces is what to say of a parent that selects none.
const NoNamespaces = "spec.namespaceSelector matches no namespace; label one, or correct the selector. Those of Kubernetes and of Tideway never match"

// summary is what the namespaces' plans say, taken together. Its lists are in order of namespace.
type summary struct {
	selected int32
	// behind is true if some plan has yet to be written, judged or deleted.
	behind bool
	open   map[string]bool
	// next is of the namespaces that are not woken, and nextWoken of the others.
	next, nextWoken *scalingv1alpha1.Change
	// inForce counts the Ready messages of the plans that are in effect.
	inForce map[string]int
	// invalid is the message of a plan that is invalid by what only it looks at, such as the Clusters.
	invalid              string
	woken                []scalingv1alpha1.WokenNamespace
	problems, overridden []scalingv1alpha1.NamespaceProblem
}

func sumUp(namespaces []namespace, memory Memory, now time.Time) summary {
	s := summary{open: map[string]bool{}, inForce: map[string]int{}}
	for _, n := range namespaces {
		if n.selected {
			s.selected++
		}
		problem := cmp.Or(memory.failures[n.name].problem, problemOf(n.plan))
		if problem != "" {
			s.problems = append(s.problems, problemIn(n.name, problem))
		}
		inUse := n.selected && n.plan != nil && n.plan.DeletionTimestamp == nil
		if inUse {
			s.add(n.plan, now)
		}
		// A namespace that is stuck is a problem, and is not waited for.
		switch {
		case n.write != nil:
			s.behind = s.behind || memory.failures[n.name].problem == ""
		case inUse:
			s.behind = s.behind || !isJudged(n.plan)
		default:
			s.behind = s.behind || problem == ""
		}
	}
	return s
}

func problemIn(namespace, message string) scalingv1alpha1.NamespaceProblem {
	if runes := []rune(message); len(runes) > longestProblem {
		message = string(runes[:longestProblem]) + "…"
	}
	return scalingv1alpha1.NamespaceProblem{Namespace: namespace, Message: message}
}

func readyOf(list []metav1.Condition) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(list, scalingv1alpha1.ConditionReady), &metav1.Condition{})
}

func isJudged(plan *windows.Plan) bool {
	return readyOf(plan.Status.Conditions).ObservedGeneration == plan.Generation
}

// problemOf takes a plan that may be nil. A mistake in its spec is the parent's, and not the namespace's.
func problemOf(plan *windows.Plan) string {
	if plan == nil {
		return ""
	}
	if ready := readyOf(plan.Status.Conditions); ready.Reason == scalingv1alpha1.ReasonInvalidTarget {
		return ready.Message
	}
	if conflict := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionConflict); conflict != nil && conflict.Status == metav1.ConditionTrue {
		return conflict.Message
	}
	return ""
}

func (s *summary) add(plan *windows.Plan, now time.Time) {
	for _, name := range plan.Status.OpenWindows {
		s.open[name] = true
	}
	if until := plan.Spec.PausedUntil; until != nil && now.Before(until.Time) {
		s.woken = append(s.woken, scalingv1alpha1.WokenNamespace{Namespace: plan.Namespace, Until: until.Rfc3339Copy()})
		s.nextWoken = earlierChange(s.nextWoken, plan.Status.NextChange)
	} else {
		s.next = earlierChange(s.next, plan.Status.NextChange)
	}
	ready := readyOf(plan.Status.Conditions)
	if ready.Reason == scalingv1alpha1.ReasonInEffect {
		s.inForce[ready.Message]++
	}
	if ready.Reason == scalingv1alpha1.ReasonInvalidSpec && isJudged(plan) {
		s.invalid = cmp.Or(s.invalid, ready.Message)
	}
	if overridden := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionOverridden); overridden != nil {
		s.overridden = append(s.overridden, problemIn(plan.Namespace, overridden.Message))
	}
}

func earlierChange(a, b *scalingv1alpha1.Change) *scalingv1alpha1.Change {
	if a == nil || b != nil && b.Time.Before(&a.Time) {
		return b
	}
	return a
}

func (s *summary) allWoken() bool { return len(s.woken) == int(s.selected) }

func (s *summary) status(parent *ClusterPlan, mistake string, now time.Time) scalingv1alpha1.ClusterScalingPlanStatus {
	open := slices.Sorted(maps.Keys(s.open))
	status := scalingv1alpha1.ClusterScalingPlanStatus{
		Conditions:        slices.Clone(parent.Status.Conditions),
		Namespaces:        s.selected,
		OpenWindows:       open[:min(len(open), mostOpen)],
		NextChange:        s.next.DeepCopy(),
		WokenNamespaces:   int32(len(s.woken)),
		Woken:             s.woken[:min(len(s.woken), mostListed)],
		ProblemNamespaces: int32(len(s.problems)),
		Problems:          s.problems[:min(len(s.problems), mostListed)],
	}
	if s.allWoken() {
		status.NextChange = s.nextWoken.DeepCopy()
	}
	conditions.Set(&status.Conditions, parent.Generation, now, s.ready(parent, mistake, now))
	if len(s.overridden) == 0 {
		meta.RemoveStatusCondition(&status.Conditions, scalingv1alpha1.ConditionOverridden)
		return status
	}
	overridden := conditions.Of(scalingv1alpha1.ConditionOverridden, true, scalingv1alpha1.ReasonWindowOverridden, describeFirst(s.overridden))
	conditions.Set(&status.Conditions, parent.Generation, now, overridden)
	return status
}

func (s *summary) ready(parent *ClusterPlan, mistake string, now time.Time) metav1.Condition {
	of := func(holds bool, reason, message string) metav1.Condition {
		return conditions.Of(scalingv1alpha1.ConditionReady, holds, reason, message)
	}
	// Once a generation has been followed, a new namespace is no reason to doubt the plan.
	was := readyOf(parent.Status.Conditions)
	wasInEffect := was.Status == metav1.ConditionTrue || was.Reason == scalingv1alpha1.ReasonNamespaceProblem
	followed := wasInEffect && was.ObservedGeneration == parent.Generation
	switch {
	case mistake != "" || s.invalid != "":
		return of(false, scalingv1alpha1.ReasonInvalidSpec, cmp.Or(mistake, s.invalid))
	case s.behind && (!followed || s.selected == 0):
		updating := of(false, scalingv1alpha1.ReasonUpdatingNamespaces, "some namespaces have yet to follow the latest change")
		updating.Status = metav1.ConditionUnknown
		return updating
	case len(s.problems) > 0:
		return of(false, scalingv1alpha1.ReasonNamespaceProblem, describeFirst(s.problems))
	case s.selected == 0:
		return of(false, scalingv1alpha1.ReasonNoNamespaces, NoNamespaces)
	case parent.Spec.Suspend:
		return of(true, scalingv1alpha1.ReasonSuspended, "spec.suspend is set")
	case isPaused(parent, now):
		return of(true, scalingv1alpha1.ReasonSuspended, "paused until "+replicas.Stamp(parent.Spec.PausedUntil.Time))
	case s.allWoken():
		return of(true, scalingv1alpha1.ReasonInEffect, "every namespace is woken")
	}
	return of(true, scalingv1alpha1.ReasonInEffect, cmp.Or(commonest(s.inForce), "no window is open"))
}

func isPaused(parent *ClusterPlan, now time.Time) bool {
	return parent.Spec.PausedUntil != nil && now.Before(parent.Spec.PausedUntil.Time)
}

// pauseEnds is when the first of the pauses does that the status tells of, or zero.
func (s *summary) pauseEnds(parent *ClusterPlan, now time.Time) (first time.Time) {
	if isPaused(parent, now) {
		first = parent.Spec.PausedUntil.Time
	}
	for _, woken := range s.woken {
		first = gates.Earlier(first, woken.Until.Time)
	}
	return first
}

func describeFirst(problems []scalingv1alpha1.NamespaceProblem) string {
	where := "in namespace " + problems[0].Namespace
	if len(problems) > 1 {
		where = fmt.Sprintf("in %d namespaces, such as %s", len(problems), problems[0].Namespace)
	}
	return where + ": " + problems[0].Message
}

func commonest(counts map[string]int) (text string) {
	for _, candidate := range slices.Sorted(maps.Keys(counts)) {
		if counts[candidate] > counts[text] {
			text = candidate
		}
	}
	return text
}

// isUrgent is true for a change that somebody may be waiting for.
func isUrgent(parent *ClusterPlan, next scalingv1alpha1.ClusterScalingPlanStatus) bool {
	was, is := readyOf(parent.Status.Conditions), readyOf(next.Conditions)
	return was.ObservedGeneration != is.ObservedGeneration || was.Reason != is.Reason
}

// eventsOf has a warning when a failure begins, and one Event for the windows that open and for those that close.
func eventsOf(parent *ClusterPlan, next scalingv1alpha1.ClusterScalingPlanStatus) (events []model.Event) {
	about := model.About(kind, parent)
	if opened := without(next.OpenWindows, parent.Status.OpenWindows); opened != "" {
		events = append(events, model.Normal("WindowOpened", opened, about))
	}
	if closed := without(parent.Status.OpenWindows, next.OpenWindows); closed != "" {
		events = append(events, model.Normal("WindowClosed", closed, about))
	}
	if ready := readyOf(next.Conditions); ready.Status == metav1.ConditionFalse && isUrgent(parent, next) {
		events = append(events, model.Warning(ready.Reason, ready.Message, about))
	}
	return events
}

func without(names, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) }), ", ")
}
