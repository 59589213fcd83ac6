// Package policyclient reads policies of both scopes, and what they name, from a cache. What it returns is the cache's
// own, and must not be modified.
package policyclient

import (
	"context"
	"fmt"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
)

// Propagation returns the cluster-wide propagation policies, and those of a namespace if one is named.
func Propagation(ctx context.Context, cache client.Reader, namespace string) ([]*policy.Policy, error) {
	var namespaced policyv1alpha1.PropagationPolicyList
	var clusterWide policyv1alpha1.ClusterPropagationPolicyList
	if err := listBoth(ctx, cache, namespace, &namespaced, &clusterWide); err != nil {
		return nil, fmt.Errorf("listing policies: %w", err)
	}
	return policy.Both(namespaced.Items, clusterWide.Items), nil
}

// Overrides is Propagation for override policies.
func Overrides(ctx context.Context, cache client.Reader, namespace string) ([]*override.Policy, error) {
	var namespaced policyv1alpha1.OverridePolicyList
	var clusterWide policyv1alpha1.ClusterOverridePolicyList
	if err := listBoth(ctx, cache, namespace, &namespaced, &clusterWide); err != nil {
		return nil, fmt.Errorf("listing override policies: %w", err)
	}
	var all []*override.Policy
	for i := range clusterWide.Items {
		all = append(all, (*override.Policy)(&clusterWide.Items[i]))
	}
	for i := range namespaced.Items {
		all = append(all, &namespaced.Items[i])
	}
	return all, nil
}

func listBoth(ctx context.Context, cache client.Reader, namespace string, namespaced, clusterWide client.ObjectList) error {
	err := cache.List(ctx, clusterWide, client.UnsafeDisableDeepCopy)
	if err != nil || namespace == "" {
		return err
	}
	return cache.List(ctx, namespaced, client.UnsafeDisableDeepCopy, client.InNamespace(namespace))
}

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
	if p.Spec.SchedulePriority == nil {
		return found, nil
	}
	var class schedulingv1.PriorityClass
	err := cache.Get(ctx, client.ObjectKey{Name: p.Spec.SchedulePriority.PriorityClassName}, &class)
	if err == nil {
		found.Priority = &class.Value
	}
	return found, client.IgnoreNotFound(err)
}
