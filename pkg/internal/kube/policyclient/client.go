// Package policyclient reads policies of both scopes, and what they name, from a cache. What it returns is the cache's
// own, and must not be modified.
package policyclient

import (
	"context"
	"fmt"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
)

// References looks up what a policy names.
func References(ctx context.Context, cache client.Reader, p *policy.Policy) (policy.References, error) {
	var found policy.References
	for _, name := range p.Spec.DependentOverrides {
		var stored client.Object = &policyv1alpha1.OverridePolicy{}
		if p.Namespace == "" {
			stored = &policyv1alpha1.ClusterOverridePolicy{}
		}
		err := cache.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: name}, stored, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return found, fmt.Errorf("reading override policy %s: %w", name, err)
		}
		if err == nil {
			found.Overrides = append(found.Overrides, name)
		}
	}
	strategy, err := strategyOf(ctx, cache, p)
	if err != nil {
		return found, err
	}
	found.Strategy = strategy
	if p.Spec.SchedulePriority == nil {
		return found, nil
	}
	var class schedulingv1.PriorityClass
	err = cache.Get(ctx, client.ObjectKey{Name: p.Spec.SchedulePriority.PriorityClassName}, &class)
	if err == nil {
		found.Priority = &class.Value
	}
	return found, client.IgnoreNotFound(err)
}

// strategyOf returns nil if the policy names none, or the hub lacks it.
func strategyOf(ctx context.Context, cache client.Reader, p *policy.Policy) (*rolloutv1alpha1.StrategySpec, error) {
	key := client.ObjectKey{Namespace: p.Namespace, Name: policy.StrategyOf(p)}
	if key.Name == "" {
		return nil, nil
	}
	strategy := &rolloutv1alpha1.RolloutStrategy{}
	var stored client.Object = strategy
	if p.Namespace == "" {
		stored = (*rolloutv1alpha1.ClusterRolloutStrategy)(strategy)
	}
	if err := cache.Get(ctx, key, stored, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &strategy.Spec, nil
}
