package policy

import (
	"context"
	"fmt"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// Resolve looks up what a policy names. It returns the value of its priority class, if it has one, and otherwise says what
// the policy must wait for before it takes effect.
func Resolve(ctx context.Context, cache client.Reader, p *Policy) (priority *int32, missing string, err error) {
	for _, name := range p.Spec.DependentOverrides {
		kind, override := "OverridePolicy", client.Object(&policyv1alpha1.OverridePolicy{})
		if p.Namespace == "" {
			kind, override = "ClusterOverridePolicy", &policyv1alpha1.ClusterOverridePolicy{}
		}
		if err := cache.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: name}, override, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Sprintf("spec.dependentOverrides: there is no %s %s; create it, or correct the name", kind, name), client.IgnoreNotFound(err)
		}
	}
	if p.Spec.SchedulePriority == nil {
		return nil, "", nil
	}
	var class schedulingv1.PriorityClass
	name := p.Spec.SchedulePriority.PriorityClassName
	if err := cache.Get(ctx, client.ObjectKey{Name: name}, &class); err != nil {
		return nil, fmt.Sprintf("spec.schedulePriority: the hub has no PriorityClass %s; create it, or correct the name", name), client.IgnoreNotFound(err)
	}
	return &class.Value, "", nil
}
