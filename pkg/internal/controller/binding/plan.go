package binding

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/mirror"
	"github.com/tideway-io/tideway/pkg/internal/placement"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/render"
)

// departures starts the plan of a stored binding with the clusters that it has dropped.
func (p *pass) departures(b *bindings.Binding, action dispatch.Action) *dispatch.Plan {
	plan := &dispatch.Plan{
		Ref: p.ref, GVK: schema.FromAPIVersionAndKind(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind), Targets: map[string]dispatch.Target{},
		ReplicasPath: p.kind.ReplicasPath, Origin: dispatch.Origin{Binding: b.Name, BindingUID: b.UID, BindingGeneration: b.Generation},
	}
	for _, cluster := range bindings.Departing(b) {
		plan.Targets[cluster] = dispatch.Target{Action: action}
	}
	return plan
}

// plan follows from a stored binding and its template. frozen, if set, says why no copy may be written.
func (p *pass) plan(b *bindings.Binding, totals render.Share, frozen string) *dispatch.Plan {
	plan := p.departures(b, dispatch.Delete)
	// The shares are those of the placement that last succeeded.
	divided := placement.Divided(cmp.Or(appliedPlacement(b), b.Spec.Placement))
	origin := &plan.Origin
	origin.Template, origin.Generation = p.template.GetUID(), p.template.GetGeneration()
	origin.Divided, origin.Placed = divided, sharesAreOf(totals.Replicas, b.Spec.Clusters, divided)

	var completions map[string]int32
	if divided && totals.Completions != nil {
		completions = placement.Completions(*totals.Completions, b.Spec.Clusters, p.template.GetUID())
	}
	source := p.source(b)
	gated := totals.Replicas != nil && p.kind.ReplicasPath != nil && mirror.Read(p.template).Gated()
	source.Guarded = gated || p.watched && p.kind.ReplicasPath != nil
	for cluster := range plan.Targets {
		plan.Targets[cluster] = dispatch.Target{Action: dispatch.Delete, Guarded: gated}
	}
	type shareKey struct{ replicas, completions int32 }
	rendered := map[shareKey]*render.Manifest{}
	for _, cluster := range b.Spec.Clusters {
		target := dispatch.Target{
			Share: cluster.Replicas, Why: cmp.Or(frozen, suspension(b, cluster.Name)),
			Guarded: source.Guarded, Own: totals.Replicas == nil || render.Retains(p.template),
		}
		key := shareKey{cluster.Replicas, completions[cluster.Name]}
		if rendered[key] == nil {
			var share render.Share
			if totals.Replicas != nil && cluster.Replicas != *totals.Replicas {
				share.Replicas = &key.replicas
			}
			if completions != nil {
				share.Completions = &key.completions
			}
			if manifest, err := render.Render(source, share); err != nil {
				target.Why = "cannot render the template: " + err.Error()
			} else {
				rendered[key] = manifest
			}
		}
		if target.Manifest = rendered[key]; target.Why != "" {
			target.Action = dispatch.Freeze
		}
		plan.Targets[cluster.Name] = target
	}
	return plan
}

func (p *pass) source(b *bindings.Binding) render.Source {
	source := render.Source{
		Template: p.template, ReplicasPath: p.kind.ReplicasPath, Hub: p.Dispatcher.Hub(),
		Overwrite: b.Spec.ConflictResolution == policyv1alpha1.ConflictOverwrite,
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

func sharesAreOf(total *int32, clusters []workv1alpha2.TargetCluster, divided bool) bool {
	if total == nil || len(clusters) == 0 {
		return len(clusters) > 0
	}
	if !divided {
		return !slices.ContainsFunc(clusters, func(c workv1alpha2.TargetCluster) bool { return c.Replicas != *total })
	}
	var sum int64
	for _, cluster := range clusters {
		sum += int64(cluster.Replicas)
	}
	return sum == int64(*total)
}
