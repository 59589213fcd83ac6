package binding

import (
	"maps"
	"slices"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// lostBinding is true if the template may have had a binding that was removed by force, or left out of a restore, while
// no process ran. claimed says whether the template had a policy's keys when the pass began.
func (p *pass) lostBinding(claimed bool) bool {
	_, dormant := p.template.GetAnnotations()[render.DormantAnnotation]
	return p.binding == nil && claimed && !dormant && !p.rehearsal && p.template.GetCreationTimestamp().Time.Before(p.started) &&
		(p.previous == nil || p.previous.Origin.Binding == "")
}

// askMembers looks for the copies of a template that has lost its binding. It returns false until every member that is
// Ready has answered.
func (p *pass) askMembers() (answered bool) {
	plan := &delivery.Plan{Ref: p.ref, GVK: p.kind.GVK, ReplicasPath: p.kind.ReplicasPath, Targets: map[string]delivery.Target{}, Fresh: true}
	for cluster := range p.fleet {
		if p.fleet.isMember(cluster) {
			plan.Targets[cluster] = delivery.Depart(departure.Case{Kind: p.ref.GroupKind})
		}
	}
	p.Dispatcher.Set(plan)
	p.previous, p.reports = p.listen(p.ref)
	for cluster, report := range p.reports {
		if report.Copy == nil && report.State != delivery.Removed && report.State != delivery.Failed && p.fleet[cluster].Ready() {
			return false
		}
	}
	return true
}

// recoveredClusters are where a template without a binding has copies: by the plan in force, or by askMembers.
func (p *pass) recoveredClusters() (clusters []workv1alpha2.TargetCluster) {
	if p.previous == nil {
		return nil
	}
	for _, cluster := range slices.Sorted(maps.Keys(p.previous.Targets)) {
		target, held := p.previous.Targets[cluster], p.reports[cluster].Copy
		switch {
		case p.previous.Origin.Binding == "" && target.Action == delivery.Keep && held != nil:
			clusters = append(clusters, workv1alpha2.TargetCluster{Name: cluster, Replicas: held.Own(0)})
		case p.previous.Origin.Decided && !target.Leaving():
			clusters = append(clusters, workv1alpha2.TargetCluster{Name: cluster, Replicas: target.Share})
		}
	}
	return clusters
}

// keepRecovered takes the clusters of a binding that was lost for the result of its placement, so that they stay.
func (p *pass) keepRecovered(b *bindings.Binding) {
	var clusters []*clusterv1alpha1.Cluster
	for _, target := range b.Spec.Clusters {
		clusters = append(clusters, p.fleet[target.Name])
	}
	noteAppliedPlacement(b)
	annotate(b, bindings.AffinityAnnotation, placement.TermOf(b.Spec.Placement, clusters))
}
