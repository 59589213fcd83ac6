package binding

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// noteVolumes records where a workload with claims has its data after a decision, and warns of what that leaves behind.
func (p *pass) noteVolumes(b *bindings.Binding, in placement.Input, before []workv1alpha2.TargetCluster, d placement.Decision) {
	if in.Volumes == nil {
		p.record.Volumes = placement.Volumes{}
		return
	}
	var losses []placement.Loss
	p.record.Volumes, losses = placement.Remember(in, before, d)
	p.noteLosses(b, losses)
	scheduling := ptr.Deref(in.Placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{})
	if scheduling.SpillAfterSeconds != nil || scheduling.ReturnAfterSeconds != nil {
		p.remarks = append(p.remarks, "it has volume claims, so spillAfterSeconds and returnAfterSeconds do not move it")
	}
}

// noteReassignment is noteVolumes for a binding whose clusters someone else chooses.
func (p *pass) noteReassignment(b *bindings.Binding) {
	if p.claims.Any() {
		p.noteLosses(b, p.record.Assigned.Losses(b.Spec.Clusters, b.Spec.Replicas, placement.Divided(b.Spec.Placement)))
	}
	p.noteAssigned(b)
}

// noteAssigned records the shares of a workload with claims.
func (p *pass) noteAssigned(b *bindings.Binding) {
	if p.claims.Any() {
		p.record.Assigned = p.record.Assigned.Next(b.Spec.Clusters, b.Spec.Replicas)
	} else {
		p.record.Assigned = placement.Assignment{}
	}
}

// noteLosses has the clusters that replicas leave keep their claims, and warns that the data stays there.
func (p *pass) noteLosses(b *bindings.Binding, losses []placement.Loss) {
	for _, loss := range losses {
		if !slices.Contains(p.record.Giving, loss.Cluster) {
			p.record.Giving = append(p.record.Giving, loss.Cluster)
		}
		if names := p.claims.Of(loss.From, loss.To); len(names) > 0 {
			message := fmt.Sprintf("replicas leave %s without their data, which is in these volume claims there: %s", loss.Cluster, strings.Join(names, ", "))
			p.afterwards(func() { p.Events.Warning("VolumeClaimsLeftBehind", message, p.about(), bindings.About(b)) })
		}
	}
}

// endGiving forgets the clusters whose moved pods have all gone. The template's whenScaled then applies there again.
func (p *pass) endGiving(b *bindings.Binding) {
	if len(p.record.Giving) == 0 {
		return
	}
	p.follow()
	p.record.Giving = slices.DeleteFunc(p.record.Giving, func(cluster string) bool {
		if !bindings.Holders(b).Has(cluster) {
			return true
		}
		return p.record.Move == nil && hasGiven(p.kind, p.order(cluster), p.reports[cluster])
	})
}

// hasGiven says whether a copy has come down to its share, and its other pods have gone.
func hasGiven(kind model.Kind, order delivery.Target, report delivery.Report) bool {
	// A frozen copy counts as applied at any count.
	if order.Action != delivery.Apply || report.State != delivery.Applied || !report.Fresh {
		return false
	}
	_, current := report.Copy.Ready(kind)
	return current && !kind.HasPods(report.Copy.Fields(), ptr.Deref(report.Copy.Count, 0)+1)
}

// bound returns the hub's last changes to one member's manifest, or nil.
func (p *pass) bound(cluster string) func(*unstructured.Unstructured) (render.Lowered, error) {
	byWindows := p.boundByWindows(cluster)
	if !slices.Contains(p.record.Giving, cluster) {
		return byWindows
	}
	return func(object *unstructured.Unstructured) (render.Lowered, error) {
		if podspec.DeletesClaims(object, podspec.WhenScaled) {
			if err := podspec.KeepClaimsWhenScaled(object); err != nil {
				return render.Lowered{}, err
			}
		}
		if byWindows == nil {
			return render.Lowered{}, nil
		}
		return byWindows(object)
	}
}
