package policyclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// selectsIndex finds policies by what they select: by kind and name, or under one of the next two keys.
	selectsIndex = "selects"
	// unnamed is for those that select more than they name, and definitions for those that select any CRD.
	unnamed     = "*"
	definitions = "CustomResourceDefinition"
)

// Index must be called once, before Propagation and Overrides are.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &policyv1alpha1.PropagationPolicy{}, selectsIndex, keysOf),
		indexer.IndexField(ctx, &policyv1alpha1.ClusterPropagationPolicy{}, selectsIndex, keysOf),
		indexer.IndexField(ctx, &policyv1alpha1.OverridePolicy{}, selectsIndex, keysOf),
		indexer.IndexField(ctx, &policyv1alpha1.ClusterOverridePolicy{}, selectsIndex, keysOf),
	)
}

// SelectorsOf takes a propagation or override policy of either scope.
func SelectorsOf(object client.Object) []policyv1alpha1.ResourceSelector {
	switch p := object.(type) {
	case *policyv1alpha1.PropagationPolicy:
		return p.Spec.ResourceSelectors
	case *policyv1alpha1.ClusterPropagationPolicy:
		return p.Spec.ResourceSelectors
	case *policyv1alpha1.OverridePolicy:
		return p.Spec.ResourceSelectors
	case *policyv1alpha1.ClusterOverridePolicy:
		return p.Spec.ResourceSelectors
	}
	return nil
}

func keysOf(object client.Object) (keys []string) {
	selectors := SelectorsOf(object)
	if len(selectors) == 0 {
		return []string{unnamed}
	}
	for _, selector := range selectors {
		if selector.Name == "" {
			keys = append(keys, unnamed)
		} else {
			keys = append(keys, selector.Kind+"/"+selector.Name)
		}
		if selector.Kind == definitions {
			keys = append(keys, definitions)
		}
	}
	return keys
}

// Propagation returns the propagation policies that may select a template, and those that some claims name. For a custom
// resource it adds the cluster-wide ones that select CRDs.
func Propagation(ctx context.Context, cache client.Reader, ref model.Ref, custom bool, claims []policy.Claim) ([]*policy.Policy, error) {
	found, err := inBothScopes(ctx, cache, ref, &policyv1alpha1.PropagationPolicyList{}, &policyv1alpha1.ClusterPropagationPolicyList{})
	if err == nil && custom {
		var more []client.Object
		more, err = listUnder(ctx, cache, &policyv1alpha1.ClusterPropagationPolicyList{}, "", definitions)
		found = union(found, more)
	}
	if err != nil {
		return nil, fmt.Errorf("listing policies: %w", err)
	}
	for _, claim := range claims {
		name := claim.Policy
		isElsewhere := name.Namespace != "" && name.Namespace != ref.Namespace
		if name.Name == "" || isElsewhere || has(found, name) {
			continue
		}
		var holder client.Object = &policyv1alpha1.PropagationPolicy{}
		if name.Namespace == "" {
			holder = &policyv1alpha1.ClusterPropagationPolicy{}
		}
		err := cache.Get(ctx, name, holder, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s: %w", claim, err)
		}
		if err == nil {
			found = append(found, holder)
		}
	}
	policies := make([]*policy.Policy, len(found))
	for i, object := range found {
		if clusterWide, is := object.(*policyv1alpha1.ClusterPropagationPolicy); is {
			object = (*policy.Policy)(clusterWide)
		}
		policies[i] = object.(*policy.Policy)
	}
	return policies, nil
}

// Overrides returns the override policies that may select a template.
func Overrides(ctx context.Context, cache client.Reader, ref model.Ref) ([]*override.Policy, error) {
	found, err := inBothScopes(ctx, cache, ref, &policyv1alpha1.OverridePolicyList{}, &policyv1alpha1.ClusterOverridePolicyList{})
	if err != nil {
		return nil, fmt.Errorf("listing override policies: %w", err)
	}
	policies := make([]*override.Policy, len(found))
	for i, object := range found {
		if clusterWide, is := object.(*policyv1alpha1.ClusterOverridePolicy); is {
			object = (*override.Policy)(clusterWide)
		}
		policies[i] = object.(*override.Policy)
	}
	return policies, nil
}

// inBothScopes takes an empty list of each scope.
func inBothScopes(ctx context.Context, cache client.Reader, ref model.Ref, namespaced, clusterWide client.ObjectList) ([]client.Object, error) {
	found, err := maySelect(ctx, cache, clusterWide, "", ref)
	if err != nil || ref.Namespace == "" {
		return found, err
	}
	more, err := maySelect(ctx, cache, namespaced, ref.Namespace, ref)
	return append(found, more...), err
}

// maySelect returns the policies of one kind as they were at one time. It reads those that name the template before and after
// the others, since one that is edited between two reads could be in neither.
func maySelect(ctx context.Context, cache client.Reader, empty client.ObjectList, namespace string, ref model.Ref) ([]client.Object, error) {
	key := ref.GroupKind.Kind + "/" + ref.Name
	before, err := listUnder(ctx, cache, empty, namespace, key)
	for err == nil {
		others, othersErr := listUnder(ctx, cache, empty, namespace, unnamed)
		after, afterErr := listUnder(ctx, cache, empty, namespace, key)
		err = errors.Join(othersErr, afterErr)
		if err == nil && sameVersions(before, after) {
			return union(others, after), nil
		}
		before = after
	}
	return nil, err
}

func listUnder(ctx context.Context, cache client.Reader, empty client.ObjectList, namespace, key string) (found []client.Object, err error) {
	list := empty.DeepCopyObject().(client.ObjectList)
	under := &client.ListOptions{Namespace: namespace, FieldSelector: fields.OneTermEqualSelector(selectsIndex, key)}
	if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy, under); err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		found = append(found, item.(client.Object))
		return nil
	})
	return found, err
}

func sameVersions(a, b []client.Object) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(one client.Object) bool {
		return !slices.ContainsFunc(b, func(other client.Object) bool { return one.GetResourceVersion() == other.GetResourceVersion() })
	})
}

// union appends those of more that are not among the first.
func union(first, more []client.Object) []client.Object {
	return append(first, slices.DeleteFunc(more, func(object client.Object) bool { return has(first, client.ObjectKeyFromObject(object)) })...)
}

func has(objects []client.Object, name client.ObjectKey) bool {
	return slices.ContainsFunc(objects, func(object client.Object) bool { return client.ObjectKeyFromObject(object) == name })
}
