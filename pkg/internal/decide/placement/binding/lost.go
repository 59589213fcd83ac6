package binding

import (
	"slices"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
)

// A binding is lost if it was removed by force, or left out of a restore. The members are then asked for their copies, and
// the new binding starts from what they have. Nothing is taken from the plan that was in force.

// mayHaveLostBinding says whether a template without a binding may have copies.
func mayHaveLostBinding(s *Snapshot, rule rule) bool {
	// A claim comes before the first binding, so only one that this process has just made proves that there was none.
	return rule.governs && !s.NeverBound || hadBinding(s)
}

// hadBinding says whether the plan in force shows that the template has lost a binding.
func hadBinding(s *Snapshot) bool {
	origin := s.Delivery.origin()
	return origin.Binding != "" && origin.Template == s.Template.GetUID() || isSearch(s.Delivery.Plan)
}

// searchPlan has every member report its copy, and changes none.
func searchPlan(s *Snapshot) *delivery.Plan {
	plan := &delivery.Plan{Ref: s.Ref, GVK: s.Kind.GVK, ReplicasPath: s.Kind.ReplicasPath, Targets: map[string]delivery.Target{}, Fresh: true}
	for _, cluster := range s.Fleet.members() {
		plan.Targets[cluster] = delivery.Depart(departure.Case{Kind: s.Ref.GroupKind})
	}
	return plan
}

func isSearch(plan *delivery.Plan) bool {
	if plan == nil || plan.Origin.Binding != "" || plan.Origin.Template != "" {
		return false
	}
	for _, target := range plan.Targets {
		if target.Action != delivery.Keep {
			return false
		}
	}
	return true
}

// searchIsOver is true once every member has been asked, and those that are Ready have answered.
func searchIsOver(s *Snapshot) bool {
	if !isSearch(s.Delivery.Plan) {
		return false
	}
	return !slices.ContainsFunc(s.Fleet.members(), func(cluster string) bool {
		report, asked := s.Delivery.Reports[cluster]
		answered := report.Copy != nil || report.State == delivery.Removed || report.State == delivery.Failed
		// A write under the lost binding may have changed the count since the copy was seen.
		if report.Copy != nil && report.Unconfirmed && report.State != delivery.Removed {
			answered = false
		}
		return !asked || !answered && s.Fleet.isReady(cluster)
	})
}

func foundAnyCopy(reports map[string]delivery.Report) bool {
	for _, report := range reports {
		if report.Copy != nil {
			return true
		}
	}
	return false
}

// takeFoundCopies starts a new binding from a search. If it has a policy, the clusters with copies are its own. All others
// that may have one depart with no cause, so their copies are kept and listed.
func (d *draft) takeFoundCopies(reports map[string]delivery.Report, fleet *Fleet, governed bool) {
	kept := map[string]departure.Cause{}
	for _, cluster := range fleet.members() {
		report := reports[cluster]
		if report.Copy != nil && governed {
			d.Spec.Clusters = append(d.Spec.Clusters, workv1alpha2.TargetCluster{Name: cluster, Replicas: report.Copy.Own(0)})
		} else if report.State != delivery.Removed {
			kept[cluster] = departure.NoCause
		}
	}
	d.setDeparting(kept)
}

// keepFoundClusters takes the clusters that a search found for the result of the placement, so that they stay.
func (d *draft) keepFoundClusters(fleet *Fleet) {
	d.setApplied(placement.TermOf(d.Spec.Placement, fleet.under(d.Spec.Placement, namesOf(d.Spec.Clusters))))
}
