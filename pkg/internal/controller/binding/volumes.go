package binding

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/placement"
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
