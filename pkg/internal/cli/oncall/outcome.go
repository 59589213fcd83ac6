package oncall

import (
	"context"
	"fmt"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// This file says what a pin, or the end of one, has done to its workload.

func (s Session) explain(ctx context.Context, workload model.Ref) (why.Facts, why.Report, error) {
	facts, err := why.Read(ctx, s.Config, workload.Namespace, workload.GroupKind.String()+"/"+workload.Name)
	if err != nil {
		return facts, why.Report{}, err
	}
	return facts, why.Explain(facts, s.Clock.Now()), nil
}

// describePinned does not fail, since the pin is in effect either way.
func (s Session) describePinned(ctx context.Context, pin *scalingv1alpha1.ScalingPin) {
	facts, report, err := s.explain(ctx, targets.Of(pin))
	if err != nil {
		s.say("What the count returns to afterwards could not be read: %v.", err)
		return
	}
	if report.PerCluster && len(report.Clusters) > 1 {
		s.say("Each of its %d clusters runs that many.", len(report.Clusters))
	}
	for _, step := range report.Steps {
		if step.Step == "hold" && step.Sets != nil {
			s.say("A pin lifts no hold: %s.", step.Message)
		}
	}
	if freeze := replicas.FreezeAt(facts.Freezes, pin.Spec.Until.Time); freeze != nil {
		s.say("%s lasts longer, so unless you unpin it, the count does not fall before %s.", freeze.Source, replicas.Stamp(freeze.Until))
	}
	if pin.Status.Base == nil {
		s.say("Afterwards its members keep their own counts again.")
		return
	}
	base := *pin.Status.Base
	window := windows.OfPlans(facts.Plans, facts.Object.Unstructured).Fleet()
	s.say("Afterwards it goes to what is due then. Now that would be %d%s.", window.Clamp(base), byWindow(window, base))
}

// byWindow ends a sentence about a count. It is empty if the window makes no difference to the base.
func byWindow(window replicas.Limit, base int32) string {
	if window.Clamp(base) == base {
		return ""
	}
	return fmt.Sprintf(", in place of its base of %d: %s, by %s", base, window.Bounds(), window.Source())
}

// describeUnpinned says what the count is, and what it still waits for.
func (s Session) describeUnpinned(ctx context.Context, workload model.Ref) {
	facts, report, err := s.explain(ctx, workload)
	if err != nil || report.Replicas == nil {
		s.say("%s is no longer pinned. For its count: %s", workload, why.Command("tidectl why", workload))
		return
	}
	count := overview.Count(int(*report.Replicas), "replica")
	if report.PerCluster && len(report.Clusters) > 1 {
		count += " per cluster"
	}
	record, _ := replicas.ReadRecord(facts.Object.GetAnnotations()) // Tideway lets go of no pin while it cannot read this
	window := windows.OfPlans(facts.Plans, facts.Object.Unstructured).Fleet()
	if record.Pending() && window.Clamp(*record.Base) == *report.Replicas {
		count += byWindow(window, *record.Base)
	}
	s.say("%s is no longer pinned, and has %s.", workload, count)
	for _, wait := range record.Waits {
		s.say("Still waiting: %s.", wait.Message)
	}
}
