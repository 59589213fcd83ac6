package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/mirror"
	"github.com/tideway-io/tideway/pkg/internal/replicas"
	"github.com/tideway-io/tideway/pkg/internal/targets"
	"github.com/tideway-io/tideway/pkg/internal/watchdog"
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
	for _, wait := range replicas.ReadRecord(e.Object.GetAnnotations()).Waits {
		e.waitFor(wait.Message)
	}
}
