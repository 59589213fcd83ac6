package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// explainLead names what the workload takes its count from, even if that has never had to change it.
func (e *explainer) explainLead() {
	settings := mirror.Read(e.Object.Unstructured)
	lead, _ := settings.Lead(mirror.Upstream{}, 0)
	if lead != nil {
		e.Steps = append(e.Steps, Step{Step: "owner", Source: cmp.Or(lead.Name, "annotation "+mirror.ForceAnnotation), Message: lead.Why})
	}
	// The writer never looks at a workload that nothing but its own annotations would bring to its notice.
	for _, text := range slices.Concat(settings.Faults, settings.Remarks) {
		e.waitFor(text)
	}
}

// explainPlans names the windows in force, for the count and in single clusters, also if a pin overrides them.
func (e *explainer) explainPlans() {
	limits := windows.OfPlans(e.Plans, e.Object.Unstructured)
	// Only an autoscaler can take bounds to members that keep their own counts.
	unbounded := e.Hub && render.Retains(e.Object.Unstructured) && !render.RetainedForScaledObject(e.Object.Unstructured) &&
		!slices.ContainsFunc(e.HPAs, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool { return targets.Of(&hpa) == e.ref })
	step := func(limit replicas.Limit, where string) {
		if unbounded && !limit.Sleep {
			return
		}
		message := limit.Bounds() + where + ", by " + limit.Source()
		if e.limits.Pinned() {
			message += "; the pin overrides it"
		}
		e.Steps = append(e.Steps, Step{Step: "window", Source: limit.PlanTitle(), Rule: limit.Window, Message: message})
	}
	if limits.Fleet().InForce() {
		step(limits.Fleet(), "")
	}
	for _, cluster := range e.Facts.Clusters {
		if limit := limits.In(cluster.Name); limit != limits.Fleet().Asleep() {
			step(limit, " in "+cluster.Name)
		}
	}
	for i := range e.Plans {
		plan, source := &e.Plans[i], windows.Title(&e.Plans[i])
		if windows.Selects(plan, e.ref, e.Object.GetLabels()) == nil {
			continue
		}
		if ready := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady); ready == nil || ready.ObservedGeneration != plan.Generation {
			e.waitFor(source, "its latest edit has not been read; check that tideway is running")
		} else if ready.Reason != scalingv1alpha1.ReasonInEffect {
			e.waitFor(source, ready.Message)
		}
		if overridden := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionOverridden); overridden != nil {
			e.waitFor(source, overridden.Message)
		}
		for _, target := range plan.Status.Targets {
			if target.Name == e.ref.Name && windows.RefOf(plan, target) == e.ref && e.waitsForALevel(plan, target) {
				e.waitFor(source, target.Waiting)
			}
		}
		if next := plan.Status.NextChange; next != nil && (e.Next == nil || next.Time.Time.Before(e.Next.At)) {
			e.Next = &Change{At: next.Time.UTC(), Source: source, Sets: replicas.Values{}, Window: next.Description}
		}
	}
}

// waitsForALevel leaves out the waits that the report has from their own sources: another plan's window, a pin, and the workload's record.
func (e *explainer) waitsForALevel(plan *windows.Plan, target scalingv1alpha1.TargetStatus) bool {
	if window := e.limits.Fleet(); target.Waiting == "" || window.InForce() && window.Plan != plan.Name {
		return false
	}
	scaling, err := replicas.ReadRecord(e.Object.GetAnnotations())
	return err == nil && !slices.ContainsFunc(scaling.Waits, func(wait model.Wait) bool { return wait.String() == target.Waiting })
}

// explainLimits comes last, as holds and gates do.
func (e *explainer) explainLimits() {
	for i := range e.Watchdogs {
		w := &e.Watchdogs[i]
		if !slices.Contains(targets.Dependents(w), e.ref) {
			continue
		}
		source := "Watchdog " + w.Name
		if ready := meta.FindStatusCondition(w.Status.Conditions, scalingv1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
			e.waitFor(source, ready.Message)
		}
		step := Step{Step: "hold", Source: source, Message: source + " watches over it, and does not hold it"}
		var held []string
		for _, cluster := range w.Status.Clusters {
			if cluster.State != scalingv1alpha1.Watching {
				e.waitFor(source, watchdog.Describe(cluster))
			}
			if watchdog.Holds(w, e.ref, cluster.Name) {
				held = append(held, cluster.Name)
			}
		}
		if replicas.InstanceOf(e.Object.Unstructured, nil).Ignored {
			step.Message = source + " leaves it alone, because of the annotation " + replicas.IgnoreAnnotation
		} else if held != nil {
			step.Sets, step.Message = replicas.Values{replicas.Count: 0}, strings.TrimSuffix(source+" holds it at 0 in "+strings.Join(held, ", "), " in ")
		}
		e.Steps = append(e.Steps, step)
	}

	settings := mirror.Read(e.Object.Unstructured)
	gate := func(applies bool, key, format string, args ...any) {
		if applies {
			e.Steps = append(e.Steps, Step{Step: "gate", Source: key, Message: fmt.Sprintf(format, args...)})
		}
	}
	gate(settings.NoDownscale, mirror.NoDownscaleLabel, "the label %s forbids every decrease", mirror.NoDownscaleLabel)
	gate(settings.Drain != nil && settings.Delay > 0, mirror.DelayAnnotation, "a departing pod first drains for %s", settings.Delay)
	gate(settings.Spacing > 0 && settings.Group != "", mirror.SpacingLabel, "a decrease comes at least %s after another zone's in the group %s", settings.Spacing, settings.Group)
	gate(settings.Hook != nil, mirror.HookLabel, "a departing pod is called at the last moment")
	record, err := replicas.ReadRecord(e.Object.GetAnnotations())
	if err != nil {
		e.waitFor(err.Error())
	}
	for _, wait := range record.Waits {
		e.waitFor(wait.Message)
	}
}
