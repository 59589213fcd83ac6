package overview

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// decidingStep goes through the steps in the order in which they act. scaled is false if an edit has the last word.
func decidingStep(f why.Facts, report why.Report) (text string, scaled bool) {
	var base int32
	var hold, pin, freeze string
	for _, step := range report.Steps {
		if step.Step == "base" {
			base = step.Sets[replicas.Count]
		}
		switch {
		case step.Step == "base" && step.Source == "edit":
			text = "set by a person or a pipeline"
		case step.Step == "base" && step.Rule != "":
			text, scaled = "rule "+step.Rule+" of "+step.Source, true
		case step.Step == "autoscaler" && step.Stopped:
			text, scaled = "stopped by "+step.Source+" until there is work", true
		case step.Step == "base" || step.Step == "owner" || step.Step == "autoscaler" && step.Sets != nil:
			text, scaled = step.Source, true
		case step.Step == "members":
			text, scaled = "each member keeps its own count", true
		case step.Step == "hold" && step.Sets != nil:
			hold = step.Message
		case step.Step == "pin":
			pin = fmt.Sprintf("pinned at %d, by %s%s", step.Sets[replicas.Count], step.Source, reasonSuffix(step.Reason))
		case step.Step == "freeze" && step.Sets != nil:
			base = step.Sets[replicas.Count]
			freeze = fmt.Sprintf("kept at %d, by %s%s", base, step.Source, reasonSuffix(step.Reason))
		}
	}
	if limit := cmp.Or(hold, pin, decidingWindow(f, report, base), freeze); limit != "" {
		return limit, true
	}
	return cmp.Or(text, "it has no count"), scaled
}

// reasonSuffix follows the name of a pin or a freeze. It is empty if its author gave no reason.
func reasonSuffix(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}

// decidingWindow describes the window without which the count, or a cluster's share, would be another. It is empty if none is such.
func decidingWindow(f why.Facts, report why.Report, base int32) string {
	limits := windows.OfPlans(f.Plans, f.Object.Unstructured)
	if len(limits) == 0 {
		return ""
	}
	autoscaled := len(f.HPAs)+len(f.FederatedHPAs) > 0
	// Only an autoscaler can take bounds to members that keep their own counts.
	unbounded := f.Hub && render.Retains(f.Object.Unstructured) && len(f.HPAs) == 0
	decides := func(limit replicas.Limit, asked, given int32) bool {
		switch {
		case !limit.InForce() || limit.Sleep:
			return limit.Sleep
		case unbounded:
			return false
		case autoscaled:
			// An autoscaler asks for nothing beyond the window, so the sign is a count at one of its ends.
			return given <= limit.Min || limit.Max > 0 && given >= limit.Max
		}
		return limit.Clamp(asked) != asked
	}

	fleet := limits.Fleet()
	if decides(fleet, base, ptr.Deref(report.Replicas, 0)) {
		return fleet.Bounds() + ", by " + fleet.Source()
	}
	for _, c := range report.Clusters {
		if limit := limits.In(c.Name); decides(limit, ptr.Deref(c.Share, 0), ptr.Deref(c.Desired, 0)) {
			return limit.Bounds() + " in " + c.Name + ", by " + limit.Source()
		}
	}
	return ""
}

// sourcesOf names the objects that act on a workload, whether or not they have a say now.
func sourcesOf(f why.Facts, report why.Report) []string {
	var sources []string
	for _, step := range report.Steps {
		if step.Source != "" && slices.Contains([]string{"division", "override", "hold", "bounds", "pin", "freeze"}, step.Step) {
			sources = append(sources, step.Source)
		}
	}
	for _, plan := range plansOf(f) {
		sources = append(sources, windows.Title(&plan))
	}
	for _, object := range f.Crons {
		sources = append(sources, cmp.Or(object.Kind, cronKind.Kind)+" "+object.Name)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}
