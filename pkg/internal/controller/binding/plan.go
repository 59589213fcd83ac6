package binding

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// dispatch hands over the plan of a binding that is stored.
func (p *pass) dispatch(plan *delivery.Plan, b *bindings.Binding) {
	plan.Origin.Binding, plan.Origin.BindingUID, plan.Origin.BindingGeneration = b.Name, b.UID, b.Generation
	p.Dispatcher.Set(plan)
}

// plan follows from a binding, its record and its template. It notes in the record which overrides apply.
func (p *pass) plan(ctx context.Context, b *bindings.Binding) (*delivery.Plan, error) {
	gated := p.size.Replicas != nil && p.kind.ReplicasPath != nil && mirror.Read(p.template).Gated()
	plan := p.departures(b, gated)
	// The shares are those of the placement that last succeeded.
	divided := placement.Divided(cmp.Or(appliedPlacement(b), b.Spec.Placement))
	plan.Rules, plan.Origin = p.rules, delivery.Origin{
		Template: p.template.GetUID(), Generation: p.template.GetGeneration(), Remark: remarks(strings.Join(p.remarks, "; ")), Window: p.limits.Fleet(),
		Divided: divided, Placed: placement.SharesAreOf(p.size.Replicas, b.Spec.Clusters, divided) || b.Spec.Placement == nil && len(b.Spec.RequiredBy) > 0,
	}
	source := p.source(b)
	source.Guarded = gated || p.watched && p.kind.ReplicasPath != nil
	r, err := p.newRenderer(ctx, source)
	if err != nil {
		return nil, err
	}

	// A cluster that only a parent brings in gets the template whole.
	counts, required := map[string]int32{}, sets.New[string]()
	for _, parent := range b.Spec.RequiredBy {
		for _, target := range parent.Clusters {
			counts[target.Name] = ptr.Deref(p.size.Replicas, 0)
			required.Insert(target.Name)
		}
	}
	for _, target := range b.Spec.Clusters {
		counts[target.Name] = target.Replicas
		required.Delete(target.Name)
	}
	if p.record.Move != nil {
		maps.Copy(counts, p.record.Move.Counts)
	}
	p.shares = counts
	frozen := p.frozen
	for _, task := range b.Spec.GracefulEvictionTasks {
		delete(counts, task.FromCluster)
		plan.Targets[task.FromCluster] = delivery.Target{Action: delivery.Freeze, Evicted: true, Share: ptr.Deref(task.Replicas, 0), Why: because("it is being failed over from")}
		if task.PurgeMode == policyv1alpha1.PurgeDirectly {
			plan.Targets[task.FromCluster] = p.purge()
		}
		if plan.Targets[task.FromCluster].Deletes() {
			frozen = cmp.Or(frozen, "the copy in "+task.FromCluster+" must be gone first, as purgeMode Directly asks")
		}
	}
	if aggregate.Finished(p.template) {
		frozen = "the Job has finished, and is not run again"
	}
	lacking, err := p.lackingDependencies(ctx, slices.Collect(maps.Keys(counts)))
	if err != nil {
		return nil, err
	}

	raising := p.raising()
	for cluster, count := range counts {
		target := delivery.Target{Share: count, Guarded: source.Guarded, Own: p.size.Replicas == nil, Window: p.limits.In(cluster), Why: because(suspension(b, cluster))}
		if !required.Has(cluster) || p.skipped || p.template.GetDeletionTimestamp() != nil || b.DeletionTimestamp != nil {
			target.Why = cmp.Or(because(frozen), target.Why)
		}
		target.Giving = slices.Contains(p.record.Giving, cluster)
		target.Manifest, err = r.render(cluster, count)
		if err == nil && target.Why.IsZero() && slices.Contains(raising, cluster) {
			target.Manifest = cmp.Or(r.renderStart(cluster), target.Manifest)
		}
		switch {
		case p.broken:
			target.Manifest, target.Shown, target.Why = nil, delivery.Failed, because(p.frozen)
		case err != nil:
			target.Why, target.Shown = because(conditions.Shorten(err.Error())), delivery.Failed
		default:
			// An override of the count beats the division.
			target.Share, target.Own = ptr.Deref(target.Manifest.Count, count), target.Own || target.Manifest.Own
			target.Guarded = target.Guarded || target.Manifest.Gated() || target.Manifest.Retained != nil && target.Window.Sleep
			if target.Why.IsZero() && lacking[cluster] != "" {
				target.Why, target.Shown = because("it waits for "+lacking[cluster]), delivery.Pending
			}
		}
		if !target.Why.IsZero() {
			target.Action = delivery.Freeze
			p.wakeFrozen(b, cluster, &target, source.Guarded)
		}
		plan.Targets[cluster] = target
	}
	r.report()
	plan.Origin.Moving = remarks(p.describeMoves())
	return plan, nil
}

func (p *pass) describeMoves() string {
	var parts []string
	if move := p.record.Move; move != nil {
		for _, cluster := range slices.Sorted(maps.Keys(move.Counts)) {
			parts = append(parts, fmt.Sprintf("%s: it keeps %d until more replicas are ready in the clusters that take over", cluster, move.Counts[cluster]))
		}
	}
	for _, cluster := range p.raising() {
		parts = append(parts, fmt.Sprintf("%s: its own count is being raised to %d", cluster, p.record.Starts[cluster]))
	}
	return strings.Join(parts, "; ")
}

func (p *pass) source(b *bindings.Binding) render.Source {
	source := render.Source{
		Template: resumed(p.template), ReplicasPath: p.kind.ReplicasPath, Hub: p.Dispatcher.Hub(),
		Hooks: p.rules.Hooks(), Overwrite: b.Spec.ConflictResolution == policyv1alpha1.ConflictOverwrite,
	}
	source.Labels, source.Annotations = policy.ClaimOn(b).Keys()
	source.Labels[idLabelOf(b)] = b.Labels[idLabelOf(b)]
	if b.Namespace == "" {
		source.Annotations[workv1alpha2.ClusterResourceBindingNameAnnotation] = b.Name
	} else {
		source.Annotations[workv1alpha2.ResourceBindingNamespaceAnnotation] = b.Namespace
		source.Annotations[workv1alpha2.ResourceBindingNameAnnotation] = b.Name
	}
	return source
}

// suspension returns why a cluster gets no changes, or nothing.
func suspension(b *bindings.Binding, cluster string) string {
	if s := b.Spec.Suspension; s != nil &&
		(ptr.Deref(s.Dispatching, false) || s.DispatchingOnClusters != nil && slices.Contains(s.DispatchingOnClusters.ClusterNames, cluster)) {
		return "the policy's spec.suspension holds changes back"
	}
	return ""
}
