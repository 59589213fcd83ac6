package binding

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// retained describes the members' own counts, or is nil if they keep none.
func (p *pass) retained(ctx context.Context, b *bindings.Binding) (*placement.Retained, error) {
	if !render.Retains(p.template) || p.kind.ReplicasPath == nil {
		return nil, nil
	}
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	if err := sources.Find(ctx, p.cache, p.ref, &hpas); err != nil {
		return nil, err
	}
	stored, err := replicas.ReadRecord(p.template.GetAnnotations())
	if err != nil {
		return nil, err
	}
	r := &placement.Retained{Synced: stored.Members, Last: p.record.Counts, Running: map[string]int32{}, Minimum: map[string]int32{}}
	for _, target := range b.Spec.Clusters {
		switch report := p.reports[target.Name]; {
		case p.rehearsal:
			r.Running[target.Name] = cmp.Or(r.Synced[target.Name], target.Replicas)
		case report.Fresh && report.Copy != nil:
			r.Running[target.Name] = max(report.Copy.Own(target.Replicas), p.record.Starts[target.Name])
		case report.Fresh:
			r.Running[target.Name] = p.record.Starts[target.Name]
		}
	}
	for i := range hpas.Items {
		plan, _ := p.Dispatcher.Reports(model.Ref{GroupKind: targets.HPA, Namespace: p.ref.Namespace, Name: hpas.Items[i].Name})
		for _, target := range b.Spec.Clusters {
			minimum := minimumIn(target.Name, &hpas.Items[i], plan)
			r.Minimum[target.Name] = min(minimum, cmp.Or(r.Minimum[target.Name], minimum))
		}
	}
	return r, nil
}

// noteCounts records the counts that the members keep for themselves, since one that fails can no longer be asked.
func (p *pass) noteCounts(b *bindings.Binding) {
	if !render.Retains(p.template) && len(p.record.Counts) == 0 {
		return
	}
	p.follow()
	counts := map[string]int32{}
	for _, cluster := range slices.Concat(namesOf(b.Spec.Clusters), slices.Collect(maps.Keys(p.record.Left))) {
		if report := p.reports[cluster]; report.Fresh && report.Copy != nil && report.Copy.Count != nil {
			counts[cluster] = max(report.Copy.Own(0), p.record.Starts[cluster])
		} else if last, known := p.record.Counts[cluster]; known {
			counts[cluster] = last
		}
	}
	p.record.Counts = counts
}

// takeCountsForShares starts a workload with claims from what its members really run, since that is where its volumes are.
// Its shares then move nothing when the members stop keeping their own counts.
func (p *pass) takeCountsForShares(b *bindings.Binding) {
	if !p.claims.Any() || !placement.Divided(appliedPlacement(b)) {
		return
	}
	for i := range b.Spec.Clusters {
		if count, known := p.record.Counts[b.Spec.Clusters[i].Name]; known {
			b.Spec.Clusters[i].Replicas = count
		}
	}
}

// minimumIn is an autoscaler's minimum in one member, which an override may have lowered. Its plan may be nil.
func minimumIn(cluster string, hpa *autoscalingv2.HorizontalPodAutoscaler, plan *delivery.Plan) int32 {
	var sent autoscalingv2.HorizontalPodAutoscaler
	if plan == nil || plan.Targets[cluster].Manifest == nil || json.Unmarshal(plan.Targets[cluster].Manifest.JSON, &sent) != nil {
		return 1
	}
	return max(1, min(ptr.Deref(hpa.Spec.MinReplicas, 1), ptr.Deref(sent.Spec.MinReplicas, 1)))
}

// noteStarts records the counts to which a decision has the members raised that keep their own.
func (p *pass) noteStarts(in placement.Input, before []workv1alpha2.TargetCluster, d placement.Decision) {
	if in.Retained == nil {
		return
	}
	starts := placement.TakeOver(in, before, d)
	p.record.Starts = maps.Collect(maps.All(p.record.Starts))
	maps.Copy(p.record.Starts, starts)
	// A copy that is made during a sleep has no count of its own to wake up to.
	withCopies := namesOf(without(before, p.returning))
	for _, target := range without(d.Clusters, withCopies) {
		if full := cmp.Or(p.record.FullShares[target.Name], target.Replicas); p.limits.In(target.Name).Sleep && full > p.record.Starts[target.Name] {
			p.record.Starts[target.Name] = full
		}
	}
}

// endStarts forgets the starts that are no longer owed. A member's autoscaler may lower the count again at once, so it
// is enough that the hub's write was applied.
func (p *pass) endStarts(b *bindings.Binding) {
	if len(p.record.Starts) == 0 {
		return
	}
	p.follow()
	maps.DeleteFunc(p.record.Starts, func(cluster string, start int32) bool {
		report, order := p.reports[cluster], p.order(cluster)
		reached := report.Copy != nil && report.Copy.Own(0) >= start
		applied := order.Action == delivery.Apply && !order.Own && report.State == delivery.Applied
		return reached || applied || !render.Retains(p.template) || !slices.Contains(namesOf(b.Spec.Clusters), cluster)
	})
}

// raising are the clusters whose start is due: all but those that sleep.
func (p *pass) raising() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.record.Starts)), func(cluster string) bool { return p.limits.In(cluster).Sleep })
}

// renderStart returns a manifest that sets a retained count. It is nil while the member's count is not known, and where
// an override or a window would turn the increase into a decrease.
func (r *renderer) renderStart(cluster string) *render.Manifest {
	setting := *r
	setting.source.SetsCount, setting.shared = true, nil
	m, err := setting.render(cluster, r.record.Starts[cluster])
	report := r.reports[cluster]
	if err != nil || !report.Known {
		return nil
	}
	if report.Copy != nil && report.Copy.Own(0) >= ptr.Deref(m.Count, 0) {
		delete(r.record.Starts, cluster)
		return nil
	}
	return m
}

// warnOfLostCounts follows the write of a binding that may have dropped copies which their members had sized.
func (p *pass) warnOfLostCounts(b *bindings.Binding) {
	for _, was := range without(p.binding.Spec.Clusters, slices.Concat(namesOf(b.Spec.Clusters), bindings.Evicting(b))) {
		if held := p.reports[was.Name].Copy; held != nil && held.Count != nil && p.fleet.isMember(was.Name) {
			p.Events.Warning("RetainedCopyRemoved", fmt.Sprintf("%s has no share of %d, so its copy goes, with the %d replicas that it had chosen itself",
				was.Name, b.Spec.Replicas, *held.Count), p.about())
		}
	}
}
