package autoscale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// Disabled is the reason why a workload at zero is left there. It is no failure.
const Disabled = "ScalingDisabled"

// Problem is a condition that is False.
type Problem struct {
	Type            autoscalingv2.HorizontalPodAutoscalerConditionType
	Reason, Message string
}

// Unable is a problem with reaching the workload.
func Unable(reason, message string) *Problem {
	return &Problem{autoscalingv2.AbleToScale, reason, message}
}

// Inactive is a problem with sizing it.
func Inactive(reason, message string) *Problem {
	return &Problem{autoscalingv2.ScalingActive, reason, message}
}

// Evaluation is what came of one look at a FederatedHPA.
type Evaluation struct {
	// Count is the hub's, before any write.
	Count int32
	// Problem stopped the evaluation.
	Problem *Problem
	// Proposal is nil if the metrics were not read, and Recommendation if there is no count to scale to.
	Proposal       *Proposal
	Recommendation *Recommendation
	// Stopped are the metrics of a workload that is switched off, and WorkWaiting is that condition's reason if they show work.
	Stopped     []autoscalingv2.MetricStatus
	WorkWaiting string
	// ScaledToZero says whether the count is the FederatedHPA's own zero, after any write. It is nil if that is not known.
	ScaledToZero *bool
	// Frozen says which of the bounds are a freeze's.
	Frozen FrozenBounds
	// WriteFailure is why the recommended count was not written.
	WriteFailure string
	// LastScale is when the FederatedHPA last changed the count, if that is known.
	LastScale time.Time
	Now       time.Time
}

// FrozenBounds are the bounds that a freeze has moved. The zero value is for none.
type FrozenBounds struct {
	// Source is the freeze's kind and name.
	Source   string
	Min, Max bool
}

type status struct {
	autoscalingv2.HorizontalPodAutoscalerStatus
	now time.Time
}

// Status returns the object's status after an evaluation. It equals the present one if nothing changed.
func Status(object *autoscalingv1alpha1.FederatedHPA, e Evaluation) autoscalingv2.HorizontalPodAutoscalerStatus {
	s := status{*object.Status.DeepCopy(), e.Now}
	s.ObservedGeneration, s.CurrentReplicas, s.DesiredReplicas = new(object.Generation), e.Count, e.Count
	if last := metav1.NewTime(e.LastScale).Rfc3339Copy(); !e.LastScale.IsZero() && (s.LastScaleTime == nil || s.LastScaleTime.Before(&last)) {
		s.LastScaleTime = &last
	}

	able := condition(autoscalingv2.AbleToScale, true, "SucceededGetScale", "the target can be scaled")
	problem := e.Problem
	if p := e.Proposal; p != nil {
		s.CurrentMetrics = p.Metrics
		s.set(completeness(p.Gaps))
		if problem == nil {
			problem = p.Failure
		}
		if problem == nil {
			s.set(condition(autoscalingv2.ScalingActive, true, "ValidMetricFound", p.Why))
		}
	} else if problem != nil {
		s.CurrentMetrics = e.Stopped
		s.remove(autoscalingv1alpha1.ConditionMetricsComplete)
	}
	if problem != nil {
		s.set(condition(autoscalingv2.ScalingActive, false, problem.Reason, problem.Message))
		if problem.Type == autoscalingv2.AbleToScale {
			able = condition(autoscalingv2.AbleToScale, false, problem.Reason, problem.Message)
		}
	}
	if r := e.Recommendation; r != nil {
		s.DesiredReplicas, able = r.Count, e.ability()
		s.set(limitation(r, e.Frozen))
	} else {
		s.remove(autoscalingv2.ScalingLimited)
	}
	s.set(able)
	s.setScaledToZero(object.Spec, e.ScaledToZero)
	s.setWorkWaiting(e)
	return s.HorizontalPodAutoscalerStatus
}

func (s *status) setScaledToZero(spec Spec, isAtZero *bool) {
	switch least, _ := Bounds(spec); {
	case isAtZero == nil:
	case *isAtZero:
		s.set(condition(autoscalingv2.ScaledToZero, true, "ScaledToZero", "the metrics showed no work, so the workload is stopped until they do"))
	case least == 0:
		s.set(condition(autoscalingv2.ScaledToZero, false, "NotScaledToZero", "the FederatedHPA has not stopped the workload"))
	default:
		s.remove(autoscalingv2.ScaledToZero)
	}
}

func (s *status) setWorkWaiting(e Evaluation) {
	switch {
	case e.WorkWaiting != "":
		s.set(condition(autoscalingv1alpha1.ConditionWorkWaiting, true, e.WorkWaiting, e.Problem.Message))
	case e.Recommendation != nil && e.Recommendation.Count == 0 && e.Proposal != nil && e.Proposal.Count > 0:
		s.set(condition(autoscalingv1alpha1.ConditionWorkWaiting, true, autoscalingv1alpha1.ReasonScaleUpDisabled,
			"the workload is at zero, but work waits: "+e.Proposal.Why+"; behavior.scaleUp has the selectPolicy Disabled, so change that or scale it up"))
	default:
		s.remove(autoscalingv1alpha1.ConditionWorkWaiting)
	}
}

func (e Evaluation) ability() autoscalingv2.HorizontalPodAutoscalerCondition {
	r := e.Recommendation
	switch {
	case e.WriteFailure != "":
		return condition(autoscalingv2.AbleToScale, false, "FailedUpdateScale", e.WriteFailure)
	case r.Count != e.Count:
		return condition(autoscalingv2.AbleToScale, true, "SucceededRescale", fmt.Sprintf("scaled from %d to %d", e.Count, r.Count))
	case r.HeldUntil.IsZero():
		return condition(autoscalingv2.AbleToScale, true, "ReadyForNewScale", "no earlier proposal holds the count")
	}
	reason := "ScaleDownStabilized"
	if e.Proposal.Count > r.Stabilized {
		reason = "ScaleUpStabilized"
	}
	return condition(autoscalingv2.AbleToScale, true, reason, fmt.Sprintf("the metrics call for %d, but the stabilization window holds %d until %s",
		e.Proposal.Count, r.Stabilized, r.HeldUntil.UTC().Format(time.RFC3339)))
}

func limitation(r *Recommendation, frozen FrozenBounds) autoscalingv2.HorizontalPodAutoscalerCondition {
	if r.Limit == "" {
		return condition(autoscalingv2.ScalingLimited, false, "DesiredWithinRange", "the count is within the bounds and the rate limits")
	}
	if r.Limit == tooFew && frozen.Min || r.Limit == tooMany && frozen.Max {
		return condition(autoscalingv2.ScalingLimited, true, scalingv1alpha1.ReasonFrozen,
			fmt.Sprintf("the count would be %d, but %s keeps it at %d", r.Stabilized, frozen.Source, r.Count))
	}
	cause := map[string]string{tooFew: "minReplicas is", tooMany: "maxReplicas is", upLimit: "the scale-up rate allows", downLimit: "the scale-down rate allows"}
	return condition(autoscalingv2.ScalingLimited, true, r.Limit, fmt.Sprintf("the count would be %d, but %s %d", r.Stabilized, cause[r.Limit], r.Count))
}

func completeness(gaps []string) autoscalingv2.HorizontalPodAutoscalerCondition {
	if len(gaps) == 0 {
		return condition(autoscalingv1alpha1.ConditionMetricsComplete, true, "AllMembersAnswered", "every placed cluster answered for every metric")
	}
	return condition(autoscalingv1alpha1.ConditionMetricsComplete, false, "MissingMetrics", "the count will not fall while data is missing: "+strings.Join(gaps, "; "))
}

func condition(of autoscalingv2.HorizontalPodAutoscalerConditionType, holds bool, reason, message string) autoscalingv2.HorizontalPodAutoscalerCondition {
	c := conditions.Of(string(of), holds, reason, message)
	return autoscalingv2.HorizontalPodAutoscalerCondition{Type: of, Status: corev1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message}
}

// Condition returns the zero condition if the status has none of that type.
func Condition(s autoscalingv2.HorizontalPodAutoscalerStatus, of autoscalingv2.HorizontalPodAutoscalerConditionType) autoscalingv2.HorizontalPodAutoscalerCondition {
	for _, c := range s.Conditions {
		if c.Type == of {
			return c
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}
}

func (s *status) set(c autoscalingv2.HorizontalPodAutoscalerCondition) {
	c.ObservedGeneration, c.LastTransitionTime = s.ObservedGeneration, metav1.NewTime(s.now).Rfc3339Copy()
	if was := Condition(s.HorizontalPodAutoscalerStatus, c.Type); was.Status == c.Status {
		c.LastTransitionTime = was.LastTransitionTime
	}
	s.remove(c.Type)
	s.Conditions = append(s.Conditions, c)
	slices.SortFunc(s.Conditions, func(a, b autoscalingv2.HorizontalPodAutoscalerCondition) int {
		return strings.Compare(string(a.Type), string(b.Type))
	})
}

func (s *status) remove(of autoscalingv2.HorizontalPodAutoscalerConditionType) {
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Type == of })
}
