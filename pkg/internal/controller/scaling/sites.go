package scaling

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	// settlePatience is how long an evaluation waits for this process to catch up, as after a start, before it reports
	// what is missing. Reporting at once would start the stabilisation window again.
	settlePatience = 10 * time.Second
	settlePoll     = 200 * time.Millisecond
)

// place is a cluster to sample. Without a client, its site has a Problem.
type place struct {
	site   autoscale.Site
	client kubernetes.Interface
}

// sample returns samples that were taken at this count and not yet used. If there are none it starts to take some when
// that is due, or says why it cannot.
func (p *pass) sample(ctx context.Context, object *autoscalingv1alpha1.FederatedHPA, count int32) ([]autoscale.Site, *autoscale.Problem) {
	now := p.in.Now
	basis := basis{autoscaler: object.UID, generation: object.Generation, target: p.target.object.GetUID(), count: count, window: p.window}
	sites, due := p.sampler.take(p.ref, basis)
	if sites != nil && !p.sampler.comparable(p.ref, sites, now, func() []model.Ref { return p.neighbours(ctx) }) {
		if due.After(now) {
			p.wakeAt(now.Add(settlePoll))
			return nil, nil
		}
		p.sampler.consume(p.ref) // a new round is due, and these would be stale by the time that they could be used
		sites = nil
	}
	if sites != nil || due.After(now) {
		p.wakeAt(due)
		return sites, nil
	}
	measured := p.measured(ctx)
	places, problem, settling := p.places(ctx, measured, count)
	if settling && p.sampler.waited(p.ref, now) < settlePatience {
		p.wakeAt(now.Add(settlePoll))
		return nil, nil
	}
	if problem != nil {
		p.sampler.blind(p.ref)
		p.wakeAt(now.Add(min(p.Autoscaling.Period, 2*time.Second)))
		return nil, problem
	}
	p.sampler.start(p.ref, round{
		name: object.Name, basis: basis, places: places, began: now, period: p.Autoscaling.Period,
		query: samples.Query{
			Resource: measured.kind.Resource, Namespace: p.ref.Namespace, Name: measured.ref.Name,
			Metrics: autoscale.Metrics(object.Spec), Observe: observePull,
		},
	})
	return nil, nil
}

// neighbours are the targets of the namespace's FederatedHPAs.
func (p *pass) neighbours(ctx context.Context) (refs []model.Ref) {
	var all autoscalingv1alpha1.FederatedHPAList
	_ = p.cache.List(ctx, &all, client.InNamespace(p.ref.Namespace), client.UnsafeDisableDeepCopy) // this cache has just been read
	for i := range all.Items {
		if all.Items[i].DeletionTimestamp == nil {
			refs = append(refs, targets.Of(&all.Items[i]))
		}
	}
	return refs
}

// running is the count that the metrics are about. On a hub, it stays above the template's while pods drain.
func (p *pass) running(ctx context.Context) int32 {
	count := p.in.Live[replicas.Count]
	if p.Dispatcher == nil || p.target == nil || count <= 0 {
		return count
	}
	if plan, reports := p.Dispatcher.Reports(p.measured(ctx).ref); plan != nil {
		for cluster, target := range plan.Targets {
			if target.Guarded && reports[cluster].State == delivery.Waiting {
				return max(count, plan.InForce(reports))
			}
		}
	}
	return count
}

// measured is the workload whose pods are sampled. On a hub, a ReplicaTemplate has none but those of its mirror.
func (p *pass) measured(ctx context.Context) *target {
	if ref, found := p.links.spokesman(p.ref); found && p.Dispatcher != nil && p.ref.GroupKind == targets.ReplicaTemplate {
		if t, _, _ := loadTarget(ctx, p.Store, ref); t != nil {
			return t
		}
	}
	return p.target
}

// places are the clusters of the workload's placement, and no others: pods elsewhere may match its selector and not
// be its own. settling is true if what is missing should arrive in a moment.
func (p *pass) places(ctx context.Context, measured *target, count int32) (places []place, problem *autoscale.Problem, settling bool) {
	if p.Dispatcher == nil {
		return []place{{autoscale.Site{Cluster: "this cluster", Share: count}, p.local}}, nil, false
	}
	template := measured.object
	plan, reports := p.Dispatcher.Reports(measured.ref)
	switch {
	case measured.ref.GroupKind == targets.ReplicaTemplate:
		return nil, autoscale.Unable("FailedGetBinding", fmt.Sprintf("no workload mirrors %s, so there are no pods to measure", p.ref)), true
	case plan == nil:
		problem = autoscale.Unable("FailedGetBinding", fmt.Sprintf("%s is not propagated; select it with a PropagationPolicy", measured.ref))
		return nil, problem, policy.ClaimOn(template) != (policy.Claim{}) || p.in.Now.Sub(template.GetCreationTimestamp().Time) < settlePatience
	case plan.Origin.Template != template.GetUID() || plan.Origin.Generation != template.GetGeneration():
		return nil, autoscale.Unable("FailedGetBinding", "the binding is behind the workload; see the workload's Events"), true
	case !plan.Frozen().IsZero():
		return nil, autoscale.Unable("FailedGetBinding", "no member would get a new count: "+plan.Frozen().String()), false
	case !plan.Origin.Placed:
		return nil, autoscale.Unable("FailedGetTargetClusters", "the workload's count is not placed; see its binding's Scheduled condition"), false
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Targets)) {
		target := plan.Targets[name]
		if report := reports[name]; report.State == delivery.Waiting && count > p.in.Live[replicas.Count] {
			target.Share = report.Copy.Own(target.Share)
		} else if target.Leaving() || target.Evicted {
			continue
		}
		next := place{site: autoscale.Site{Cluster: name, Share: target.Share}}
		if connection := p.Dispatcher.Connection(name); connection != nil {
			next.client = connection.Typed
		} else {
			next.site.Problem = "the cluster is not Ready"
			settling = settling || sources.ClusterReady(ctx, p.cache, name)
		}
		places = append(places, next)
	}
	return places, nil, settling
}
