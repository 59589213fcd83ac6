package binding

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/placement"
	"github.com/tideway-io/tideway/pkg/internal/podspec"
	"github.com/tideway-io/tideway/pkg/internal/render"
)

// noteVolumes records where a workload with claims has its data after a decision, and warns of what that leaves behind.
func (p *pass) noteVolumes(b *bindings.Binding, in placement.Input, before []workv1alpha2.TargetCluster, d placement.Decision) {
	if in.Volumes == nil {
		p.record.Volumes = placement.Volumes{}
		return
	}
	var losses []placement.Loss
	p.record.Volumes, losses = placement.Remember(in, before, d)
	for _, loss := range losses {
		if podspec.DeletesClaims(p.template, podspec.WhenScaled) && !slices.Contains(p.record.Giving, loss.Cluster) {
			p.record.Giving = append(p.record.Giving, loss.Cluster)
		}
		if names := p.claims.Of(loss.From, loss.To); len(names) > 0 {
			message := fmt.Sprintf("replicas leave %s without their data, which is in these volume claims there: %s", loss.Cluster, strings.Join(names, ", "))
			p.afterwards(func() { p.Events.Warning("VolumeClaimsLeftBehind", message, p.about(), bindings.About(b)) })
		}
	}
	scheduling := ptr.Deref(in.Placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{})
	if scheduling.SpillAfterSeconds != nil || scheduling.ReturnAfterSeconds != nil {
		p.remarks = append(p.remarks, "it has volume claims, so spillAfterSeconds and returnAfterSeconds do not move it")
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
		report := p.reports[cluster]
		if p.record.Move != nil || report.State != dispatch.Applied || !report.Fresh {
			return false
		}
		_, current := report.Copy.Ready(p.kind)
		return current && !p.kind.HasPods(report.Copy.Fields(), ptr.Deref(report.Copy.Count, 0)+1)
	})
}

// bound returns the hub's last changes to one member's manifest, or nil.
func (p *pass) bound(cluster string) func(*unstructured.Unstructured) (render.Lowered, error) {
	byWindows := p.boundByWindows(cluster)
	if !slices.Contains(p.record.Giving, cluster) {
		return byWindows
	}
	return func(object *unstructured.Unstructured) (render.Lowered, error) {
		err := unstructured.SetNestedField(object.Object, string(appsv1.RetainPersistentVolumeClaimRetentionPolicyType), podspec.WhenScaled...)
		if err != nil || byWindows == nil {
			return render.Lowered{}, err
		}
		return byWindows(object)
	}
}
