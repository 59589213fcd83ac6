package why

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// late is how far past its time a firing may be before that is worth a mention.
const late = 5 * time.Second

func cronTitle(kind, name string) string { return cmp.Or(kind, "CronFederatedHPA") + " " + name }

func (e *explainer) firing(s Step) string {
	text := fmt.Sprintf("rule %s of %s, due %s", s.Rule, s.Source, e.stamp(s.Due))
	if delay := s.At.Sub(s.Due); delay > late {
		text += fmt.Sprintf(" and %s late", delay.Round(time.Second))
	}
	return text
}

// cronsOf are in the order in which they win ties.
func (e *explainer) cronsOf(target model.Ref) []*autoscalingv1alpha1.CronFederatedHPA {
	crons := slices.DeleteFunc(slices.Clone(e.Crons), func(c *autoscalingv1alpha1.CronFederatedHPA) bool { return targets.Of(c) != target })
	slices.SortStableFunc(crons, func(a, b *autoscalingv1alpha1.CronFederatedHPA) int { return cmp.Compare(a.Name, b.Name) })
	return crons
}

// explainCrons takes the times from the status, where the controller, which alone knows the CronHPAs' zone, put them.
func (e *explainer) explainCrons(target model.Ref) {
	for _, object := range e.cronsOf(target) {
		source := cronTitle(object.Kind, object.Name)
		ready := meta.FindStatusCondition(object.Status.Conditions, autoscalingv1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != object.Generation {
			e.waitFor(source, "its latest edit has not been read; check that tideway is running")
			continue
		}
		if ready.Status != metav1.ConditionTrue {
			if e.waitFor(source, ready.Message); ready.Reason == autoscalingv1alpha1.ReasonOverruled {
				continue
			}
		}
		for i, history := range object.Status.ExecutionHistories {
			next := history.NextExecutionTime
			switch {
			case next == nil || i >= len(object.Spec.Rules):
			case e.now.Sub(next.Time) > late:
				e.waitFor(source, fmt.Sprintf("rule %s was due %s and has not taken effect", history.RuleName, e.stamp(next.Time)))
			case e.Next == nil || !next.After(e.Next.At):
				e.Next = &Change{At: next.UTC(), Source: source, Rule: history.RuleName, Sets: rules.Sets(object, i)}
			}
		}
	}
}

// lastFiring returns the latest success that set one of a target's fields, or nil.
func (e *explainer) lastFiring(target model.Ref, field replicas.Field) (last *Step) {
	for _, object := range e.cronsOf(target) {
		for _, history := range object.Status.ExecutionHistories {
			if len(history.SuccessfulExecutions) == 0 {
				continue
			}
			done := history.SuccessfulExecutions[0]
			value := map[replicas.Field]*int32{replicas.Min: done.AppliedMinReplicas, replicas.Max: done.AppliedMaxReplicas}[field]
			if value != nil && (last == nil || !done.ScheduleTime.Time.Before(last.Due)) {
				last = &Step{
					Source: cronTitle(object.Kind, object.Name), Rule: history.RuleName,
					Due: done.ScheduleTime.UTC(), At: done.ExecutionTime.UTC(), Sets: replicas.Values{field: *value},
				}
			}
		}
	}
	return last
}
