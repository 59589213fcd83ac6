package scale

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// This file is about the pin of a template whose members keep their own counts. The hub's count only shows theirs, and the
// bindings give their autoscalers the bounds.

// PropagatedAutoscalers are those of a hub's HPAs and ScaledObjects that a policy sends to members.
func (s Snapshot) PropagatedAutoscalers() (refs []model.Ref) {
	for _, autoscaler := range slices.Concat(targets.FromHPAs(s.HPAs), s.ScaledObjects) {
		if policy.ClaimOn(&autoscaler) != (policy.Claim{}) {
			refs = append(refs, autoscaler.Ref)
		}
	}
	return refs
}

// shortfall is how the members' counts differ from a pin's. The zero value is for none that is known.
type shortfall struct {
	// unheard is true while a new process has yet to hear from the members.
	unheard bool
	// message says what they run, and lasting is true if that will not change by itself.
	message string
	lasting bool
}

func (s Snapshot) shortfallOfMembers(pinned int32) shortfall {
	members := s.Target.Members
	if members.Plan == nil || members.Expected.Len() > 0 {
		return shortfall{unheard: members.Plan != nil || members.HasBinding}
	}
	counts := map[string]int32{}
	var silent, unscaled []string
	for _, cluster := range slices.Sorted(maps.Keys(members.Plan.Targets)) {
		order, report := members.Plan.Targets[cluster], members.Reports[cluster]
		switch {
		case order.Leaving() || order.Evicted:
		case !report.Fresh:
			silent = append(silent, cluster)
		case report.Copy == nil || report.Copy.Count == nil:
			counts[cluster] = 0
		default:
			counts[cluster] = *report.Copy.Count
			if !order.Window.Sleep && !s.AutoscaledIn.Has(cluster) {
				unscaled = append(unscaled, cluster)
			}
		}
	}

	total, expected := int64(replicas.Sum(counts)), int64(pinned)
	reached := total == expected
	if !members.Plan.Origin.Divided {
		expected *= int64(len(counts))
		reached = !slices.ContainsFunc(slices.Collect(maps.Values(counts)), func(count int32) bool { return count != pinned })
	}
	switch {
	case len(silent) > 0:
		return shortfall{message: "nothing is heard from " + someOf(silent)}
	case reached:
		return shortfall{}
	case len(unscaled) > 0:
		return shortfall{lasting: true, message: fmt.Sprintf("the members have %d of %d, because its autoscaler is not propagated to %s", total, expected, someOf(unscaled))}
	}
	return shortfall{message: fmt.Sprintf("the members have %d of %d so far", total, expected)}
}

// someOf names the first few of some clusters.
func someOf(clusters []string) string {
	const mostNamed = 5
	if len(clusters) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(clusters[:mostNamed], ", "), len(clusters)-mostNamed)
	}
	return strings.Join(clusters, ", ")
}
