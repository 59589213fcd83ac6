package why

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (e *explainer) explainCount() {
	e.Steps = append(e.Steps, e.base())
	e.explainLead()
	e.explainCrons(e.ref)
	for _, object := range e.FederatedHPAs {
		if targets.Of(&object) == e.ref {
			least, greatest := autoscale.Bounds(object.Spec)
			ref := model.Ref{GroupKind: targets.FederatedHPA, Namespace: object.Namespace, Name: object.Name}
			if seen := object.Status.ObservedGeneration; seen != nil && *seen != object.Generation {
				e.waitFor(title(ref), "its latest edit has not been read; check that tideway is running")
			}
			e.explainAutoscaler(ref, object.Status)
			e.explainBounds(ref, least, greatest, "")
		}
	}
	for _, object := range e.HPAs {
		if targets.Of(&object) != e.ref {
			continue
		}
		ref := model.Ref{GroupKind: targets.HPA, Namespace: object.Namespace, Name: object.Name}
		switch least := ptr.Deref(object.Spec.MinReplicas, 1); {
		case !e.Hub:
			e.explainAutoscaler(ref, object.Status)
			e.explainBounds(ref, least, object.Spec.MaxReplicas, "")
		case policy.ClaimOn(&object) != policy.Claim{}:
			e.explainBounds(ref, least, object.Spec.MaxReplicas, " in each member")
		case slices.Contains(e.BoundHPAs, object.Name):
			e.waitFor(title(ref), "it has lost its policy, and its copies still run in the members, and get no edits; select it again, or delete it")
		default:
			e.waitFor(title(ref), "no policy propagates it, and on a hub it does nothing")
		}
	}
}

func title(ref model.Ref) string { return ref.GroupKind.Kind + " " + ref.Name }

// base names whoever wrote the count last.
func (e *explainer) base() Step {
	count := *e.Replicas
	record, err := replicas.ReadRecord(e.Object.GetAnnotations())
	if err != nil {
		return Step{
			Step: "base", Source: "annotation " + replicas.Annotation, Sets: replicas.Values{replicas.Count: count},
			Message: fmt.Sprintf("%d, which stays as it is: %v", count, err),
		}
	}
	managers := replicas.Managers(e.Object)
	ours := record.Stands(count) && (record.Pending() || len(managers) == 0 || slices.Contains(managers, model.FieldManager))
	if ours && record.Pending() {
		count = *record.Base
	}
	step := Step{Step: "base", Sets: replicas.Values{replicas.Count: count}}
	switch fired, by := record.Fired[replicas.Count], record.By; {
	case ours && by != nil && by.Source == replicas.Edit:
		step.Source, step.Message = "edit", fmt.Sprintf("%d, as written by a person or a pipeline", count)
	case ours && by != nil && by.Source.Leads():
		step.Source, step.At = cmp.Or(by.Name, "annotation "+mirror.ForceAnnotation), by.At
		step.Message = fmt.Sprintf("%d, taken from %s at %s", count, step.Source, e.stamp(by.At))
	case ours && by != nil && by.Source == replicas.SyncBack:
		step.Source, step.At = "sync-back", by.At
		step.Message = fmt.Sprintf("%d, synced back at %s: %s", count, e.stamp(by.At), by.Why)
	case ours && by != nil:
		step.Source, step.At = string(by.Source)+" "+by.Name, by.At
		step.Message = fmt.Sprintf("%d, set by %s at %s: %s", count, step.Source, e.stamp(by.At), by.Why)
	case ours && fired.Source != "":
		step.Source, step.Rule, step.Due, step.At = cronTitle(fired.Kind, fired.Source), fired.Rule, fired.Due, fired.At
		step.Message = fmt.Sprintf("%d, set by %s", count, e.firing(step))
	default:
		step.Source, step.Message = "edit", fmt.Sprintf("%d, as written by %s", count, cmp.Or(append(managers, "a person or a pipeline")...))
		if record.Written != nil && *record.Written != count {
			step.Message += fmt.Sprintf(", over the %d that Tideway wrote", *record.Written)
		}
	}
	return step
}

func (e *explainer) explainAutoscaler(ref model.Ref, status autoscalingv2.HorizontalPodAutoscalerStatus) {
	source, active := title(ref), autoscale.Condition(status, autoscalingv2.ScalingActive)
	step := Step{Step: "autoscaler", Source: source, Message: source + " is not scaling"}
	if status.LastScaleTime != nil {
		step.At = status.LastScaleTime.UTC()
	}
	switch active.Status {
	case corev1.ConditionTrue:
		step.Sets = replicas.Values{replicas.Count: status.DesiredReplicas}
		step.Message = fmt.Sprintf("%s wants %d: %s", source, status.DesiredReplicas, active.Message)
		step.Stopped = autoscale.Condition(status, autoscalingv2.ScaledToZero).Status == corev1.ConditionTrue
		if step.Stopped {
			step.Message = fmt.Sprintf("%s has stopped it until there is work: %s", source, active.Message)
		}
	case corev1.ConditionFalse:
		e.waitFor(source, active.Message)
	default:
		e.waitFor(source, "it has not been evaluated yet")
	}
	e.Steps = append(e.Steps, step)

	for _, c := range status.Conditions {
		holds := c.Status == corev1.ConditionFalse && c.Type != autoscalingv2.ScaledToZero || c.Reason == "ScaleUpStabilized" || c.Reason == "ScaleDownStabilized"
		if c.Type == autoscalingv2.ScalingLimited || c.Type == autoscalingv1alpha1.ConditionWorkWaiting {
			holds = c.Status == corev1.ConditionTrue
		}
		if holds && c.Message != active.Message && (c.Type != autoscalingv1alpha1.ConditionMetricsComplete || active.Status == corev1.ConditionTrue) {
			e.waitFor(source, c.Message)
		}
	}
}

func (e *explainer) explainBounds(ref model.Ref, least, greatest int32, where string) {
	bounds := replicas.Values{replicas.Min: least, replicas.Max: greatest}
	e.Steps = append(e.Steps, Step{Step: "bounds", Source: title(ref), Sets: bounds, Message: fmt.Sprintf("%d to %d%s, from %s", least, greatest, where, title(ref))})
	for _, field := range []replicas.Field{replicas.Min, replicas.Max} {
		if step := e.lastFiring(ref, field); step != nil && step.Sets[field] == bounds[field] {
			step.Step, step.Message = "bounds", fmt.Sprintf("%s %d was set by %s", field, bounds[field], e.firing(*step))
			e.Steps = append(e.Steps, *step)
		}
	}
	e.explainCrons(ref)
}
