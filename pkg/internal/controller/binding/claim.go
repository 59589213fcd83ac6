package binding

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// claim returns the template's policy, or nil, after recording that on the template.
func (p *pass) claim(ctx context.Context) (*policy.Policy, error) {
	marked := policy.ClaimOn(p.template)
	var bound policy.Claim
	if p.binding != nil {
		bound = policy.ClaimOn(p.binding)
	}
	held := cmp.Or(marked, bound) // replacing a template by its manifest drops the keys
	policies, err := p.policies(ctx)
	if err != nil {
		return nil, err
	}
	seen := p.seen()
	policies = p.Skip.Eligible(seen, p.propagated(), bound, policies)
	chosen := policy.Choose(seen, held, policies)
	claim := policy.ClaimBy(chosen)
	if claim == marked {
		return chosen, nil
	}
	if err := p.mark(ctx, chosen); err != nil {
		return nil, err
	}
	switch {
	case chosen == nil:
		p.Events.Normal("PolicyLost", held.String()+" no longer selects this object; its copies keep running and get no more edits", p.about())
	case claim.Policy == held.Policy:
	case slices.ContainsFunc(policies, func(other *policy.Policy) bool {
		return policy.ClaimBy(other).Policy == held.Policy && other.DeletionTimestamp == nil && policy.Selects(other, seen)
	}):
		p.Events.Normal("PreemptPolicySucceed", fmt.Sprintf("%s took over from %s", claim, held), p.about())
	default:
		p.Events.Normal("ApplyPolicySucceed", "claimed by "+claim.String(), p.about())
	}
	return chosen, nil
}

// propagated says whether members may have copies of the template, also while its binding is being made again.
func (p *pass) propagated() bool {
	return p.binding != nil || p.ref.Namespace != "" && p.previous != nil && p.previous.Origin.Template == p.template.GetUID()
}

func (p *pass) about() corev1.ObjectReference { return model.About(p.kind.GVK, p.template) }

// policies are the cache's own, and must not be modified.
func (p *pass) policies(ctx context.Context) ([]*policy.Policy, error) {
	var namespaced policyv1alpha1.PropagationPolicyList
	var clusterWide policyv1alpha1.ClusterPropagationPolicyList
	err := p.cache.List(ctx, &clusterWide, client.UnsafeDisableDeepCopy)
	if err == nil && p.ref.Namespace != "" {
		err = p.cache.List(ctx, &namespaced, client.UnsafeDisableDeepCopy, client.InNamespace(p.ref.Namespace))
	}
	if err != nil {
		return nil, fmt.Errorf("listing policies: %w", err)
	}
	return policy.Both(namespaced.Items, clusterWide.Items), nil
}

func (p *pass) mark(ctx context.Context, chosen *policy.Policy) error {
	labels, annotations := policy.ClaimBy(chosen).Keys()
	if isLazy(chosen) && !p.governed() && !p.cameAfter(chosen) {
		annotations[render.DormantAnnotation] = render.ContentHash(p.template)
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"uid": p.template.GetUID(), "labels": setOrRemove(policy.ClaimLabels, labels),
		"annotations": setOrRemove(slices.Concat(policy.ClaimAnnotations, []string{render.DormantAnnotation}), annotations),
	}})
	if err != nil {
		return err
	}
	marked, err := p.Store.Patch(ctx, p.ref, patch)
	if err != nil {
		if client.IgnoreNotFound(err) != nil {
			p.Events.Warning("ApplyPolicyFailed", err.Error(), p.about())
		}
		return err
	}
	p.template = marked
	return nil
}

// setOrRemove is the part of a merge patch that leaves, of keys, only values.
func setOrRemove(keys []string, values map[string]string) map[string]*string {
	patch := map[string]*string{}
	for _, key := range keys {
		patch[key] = nil
		if value, set := values[key]; set {
			patch[key] = &value
		}
	}
	return patch
}
