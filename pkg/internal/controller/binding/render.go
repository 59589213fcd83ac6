package binding

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// renderer makes one template's manifests. Without overrides, clusters with equal shares get the same one.
type renderer struct {
	*pass
	source    render.Source
	overrides []*override.Policy
	shared    map[int32]*render.Manifest
	// enforced is true if the template's policy is, and then that alone decides about conflicts.
	enforced bool

	applied sets.Set[string]
	// overrideErr and scriptErr are the failures that get an Event.
	overrideErr, scriptErr error
}

func (p *pass) newRenderer(ctx context.Context, source render.Source) (*renderer, error) {
	var namespaced policyv1alpha1.OverridePolicyList
	var clusterWide policyv1alpha1.ClusterOverridePolicyList
	err := p.cache.List(ctx, &clusterWide, client.UnsafeDisableDeepCopy)
	if err == nil && p.ref.Namespace != "" {
		err = p.cache.List(ctx, &namespaced, client.UnsafeDisableDeepCopy, client.InNamespace(p.ref.Namespace))
	}
	if err != nil {
		return nil, fmt.Errorf("listing override policies: %w", err)
	}
	var all []*override.Policy
	for i := range clusterWide.Items {
		all = append(all, (*override.Policy)(&clusterWide.Items[i]))
	}
	for i := range namespaced.Items {
		all = append(all, &namespaced.Items[i])
	}
	r := &renderer{pass: p, source: source, overrides: override.Relevant(all, p.seen()), shared: map[int32]*render.Manifest{}, applied: sets.New[string]()}
	r.enforced, err = p.underEnforcedPolicy(ctx)
	return r, err
}

func (p *pass) underEnforcedPolicy(ctx context.Context) (bool, error) {
	holder := policy.ClaimOn(p.template).Policy
	if holder.Name == "" || holder.Namespace != "" {
		return false, nil
	}
	var stored policyv1alpha1.ClusterPropagationPolicy
	if err := p.cache.Get(ctx, holder, &stored, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading ClusterPropagationPolicy %s: %w", holder.Name, err)
	}
	return policy.Enforced(&stored), nil
}

func (r *renderer) render(cluster string, count int32) (m *render.Manifest, err error) {
	source, share := r.source, render.Share{}
	if total := r.unbounded; total != nil && count != *total {
		share.Replicas = &count
	}
	if completions, divided := r.record.Completions[cluster]; divided {
		share.Completions = &completions
	}
	source.Bound = r.bound(cluster)
	if preserved := r.record.Labels[cluster]; preserved != nil {
		source.Labels = labels.Merge(preserved, source.Labels)
	} else if len(r.overrides) == 0 && share.Completions == nil && source.Bound == nil && r.shared != nil {
		if m = r.shared[count]; m != nil {
			return m, nil
		}
		defer func() { r.shared[count] = m }()
	}
	var overrideErr error
	if len(r.overrides) > 0 || r.enforced {
		source.Override = func(object *unstructured.Unstructured) error {
			var applied []string
			applied, overrideErr = override.Apply(object, r.seen(), r.overrides, r.fleet[cluster])
			r.applied.Insert(applied...)
			if r.enforced {
				unstructured.RemoveNestedField(object.Object, "metadata", "annotations", workv1alpha2.ConflictResolutionAnnotation)
			}
			return overrideErr
		}
	}
	if m, err = render.Render(source, share); overrideErr != nil {
		r.overrideErr = fmt.Errorf("%s: %w", cluster, overrideErr)
	} else if err != nil && source.Revise != nil {
		r.scriptErr = err
	}
	return m, err
}

// report announces what is new about the overrides, and notes them in the record.
func (r *renderer) report() {
	failedBefore := r.previous != nil && slices.ContainsFunc(slices.Collect(maps.Values(r.previous.Targets)), func(t delivery.Target) bool { return t.Shown == delivery.Failed })
	applied := sets.List(r.applied)
	switch {
	case r.scriptErr != nil:
		r.scriptFailed(r.scriptErr, "ReviseReplicaFailed")
	case r.overrideErr != nil && !failedBefore:
		r.afterwards(func() { r.Events.Warning("ApplyOverridePolicyFailed", r.overrideErr.Error(), r.about()) })
	case r.overrideErr == nil && len(applied) > 0 && (failedBefore || !slices.Equal(applied, r.record.Overrides)):
		r.afterwards(func() {
			r.Events.Normal("ApplyOverridePolicySucceed", "applied "+strings.Join(applied, ", "), r.about())
		})
	}
	r.record.Overrides = applied
}
