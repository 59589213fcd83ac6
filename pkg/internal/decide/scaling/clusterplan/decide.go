// Package clusterplan decides which ScalingPlans a ClusterScalingPlan keeps, and sums them up in its status. It is pure. The
// windows themselves are left to those plans.
package clusterplan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// mostWrites keeps one pass short, however many namespaces there are.
	mostWrites = 100
	// coalesce is the least time between two writes of the status, unless the spec or the reason of Ready has changed.
	coalesce = 5 * time.Second
)

// Snapshot is what one decision reads. Nothing in it is modified.
type Snapshot struct {
	// Name is the ClusterScalingPlan's, and Parent is nil if there is none of that name.
	Name       string
	Parent     *ClusterPlan
	Namespaces []corev1.Namespace
	// Plans are those of all namespaces, whoever they belong to.
	Plans     []scalingv1alpha1.ScalingPlan
	Calendars []scalingv1alpha1.Calendar
	Memory    Memory
}

// Outcome is what to write, in this order. The status waits until no write is due, so it never shows a change half made.
type Outcome struct {
	AddFinalizer bool
	// Writes are the next few. Once they are made, and noted in the Memory, the decision is to be made again.
	Writes []Write
	// Status is nil if it is not to be written.
	Status *scalingv1alpha1.ClusterScalingPlanStatus
	// Events are true once the status is written.
	Events          []model.Event
	RemoveFinalizer bool

	// Again is when to look again even if nothing changes, or zero.
	Again  time.Time
	Memory Memory
}

// LetsGo is true for an outcome that cannot be undone, and so needs caches that are current.
func (o Outcome) LetsGo() bool {
	return o.RemoveFinalizer || slices.ContainsFunc(o.Writes, func(w Write) bool { return w.Wanted == nil })
}

// Decide gives each namespace that matches one plan, and takes it from the others.
func Decide(s Snapshot, now time.Time) Outcome {
	mistake := mistakeIn(s)
	namespaces := namespacesOf(s, mistake == "")
	outcome := Outcome{Memory: s.Memory.carriedOver(s.Parent, namespaces)}
	for _, n := range namespaces {
		if n.write == nil {
			continue
		}
		if retry := outcome.Memory.failures[n.name].retry; now.Before(retry) {
			outcome.Again = gates.Earlier(outcome.Again, retry)
		} else if len(outcome.Writes) < mostWrites {
			outcome.Writes = append(outcome.Writes, *n.write)
		}
	}
	if s.Parent == nil {
		return outcome
	}

	deleting := s.Parent.DeletionTimestamp != nil
	hasFinalizer := slices.Contains(s.Parent.Finalizers, plan.Finalizer)
	outcome.AddFinalizer = !deleting && !hasFinalizer
	outcome.RemoveFinalizer = deleting && hasFinalizer && len(namespaces) == 0
	if len(outcome.Writes) > 0 || deleting && len(namespaces) == 0 {
		return outcome
	}

	sum := sumUp(namespaces, outcome.Memory, now)
	status := sum.status(s.Parent, mistake, now)
	outcome.Again = gates.Earlier(outcome.Again, sum.pauseEnds(s.Parent, now))
	if equality.Semantic.DeepEqual(s.Parent.Status, status) {
		return outcome
	}
	if due := s.Memory.written.Add(coalesce); now.Before(due) && !isUrgent(s.Parent, status) {
		outcome.Again = gates.Earlier(outcome.Again, due)
		return outcome
	}
	outcome.Status = &status
	outcome.Events = eventsOf(s.Parent, status)
	outcome.Memory.written = now
	return outcome
}

// mistakeIn says what makes the parent invalid, or nothing.
func mistakeIn(s Snapshot) string {
	if s.Parent == nil {
		return ""
	}
	if problems := windows.Check(Template(s.Parent), s.Calendars); len(problems) > 0 {
		return problems.ToAggregate().Error()
	}
	return ""
}
