package scaling

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// agreement is the last count at which the hub and its members were known to agree, if there is one. It tells an edit
// of the hub's count from a change in the members. Only the pass for its target touches it.
type agreement struct{ count *int32 }

// observeMembers gives the decider the members' own counts. A target that also has a FederatedHPA has two autoscalers,
// and follows neither.
func (p *pass) observeMembers() {
	if p.agreement != nil && p.target != nil && len(p.autoscalers) == 0 && p.in.Lead == nil {
		plan, reports := p.Dispatcher.Reports(p.ref)
		p.in.Members = ownCounts(p.target.object, plan, reports)
	}
}

// ownCounts returns nil unless the template's present count is divided and applied, and every member's report is
// fresh. It reads what the members were asked to run, because their status also counts surge pods.
func ownCounts(template metav1.Object, plan *delivery.Plan, reports map[string]delivery.Report) map[string]int32 {
	if plan == nil {
		return nil
	}
	if o := plan.Origin; !o.Divided || !o.Placed || len(o.Moving) > 0 || o.Failure != nil || o.Template != template.GetUID() || o.Generation != template.GetGeneration() {
		return nil
	}
	counts := map[string]int32{}
	for cluster, target := range plan.Targets {
		if target.Leaving() {
			continue
		}
		report := reports[cluster]
		if target.Action != delivery.Apply || !target.Own || report.State != delivery.Applied || !report.Fresh || report.Copy.Count == nil {
			return nil
		}
		counts[cluster] = *report.Copy.Count
	}
	return counts
}

func (p *pass) reportSyncBack() {
	if p.in.Members == nil {
		return
	}
	live, sum, agreed := p.in.Live[replicas.Count], replicas.Sum(p.in.Members), p.agreement.count
	if agreed == nil && p.in.Record.Members != nil {
		agreed = new(replicas.Sum(p.in.Record.Members))
	}
	about := p.target.about()
	switch {
	case live == sum:
	case !p.wroteFor(replicas.SyncBack):
		return
	case agreed == nil || *agreed == live:
		p.Events.Normal("ReplicasSynced", fmt.Sprintf("the count went from %d to %d: %s", live, sum, p.decision.Record.By.Why), about)
	default:
		p.Events.Warning("ReplicasOverruled", fmt.Sprintf("the count was set to %d on the hub and is back at %d: %s; to size this workload, change its HorizontalPodAutoscaler",
			live, sum, p.decision.Record.By.Why), about)
	}
	p.agreement.count = &sum
}
