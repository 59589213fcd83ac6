// Package promote puts objects under the hub's management, with a policy for each: those that are applied to the hub,
// and those that already run in a member.
package promote

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
)

var skipped = policy.DefaultSkip()

func describe(object *unstructured.Unstructured) policy.Template {
	gvk := object.GroupVersionKind()
	return policy.Template{
		GroupKind: gvk.GroupKind(), Versions: []string{gvk.Version},
		Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(),
	}
}

func title(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

var unfitForName = regexp.MustCompile(`[^a-z0-9]+`)

// policyName has a hash, so that it is neither another object's nor one that a person chose.
func policyName(object *unstructured.Unstructured) string {
	sum := sha256.Sum256([]byte(object.GroupVersionKind().GroupKind().String() + "/" + object.GetName()))
	readable := unfitForName.ReplaceAllString(strings.ToLower(object.GetName()+"-"+object.GetKind()), "-")
	return fmt.Sprintf("%s-%x", strings.Trim(readable[:min(len(readable), 54)], "-"), sum[:4])
}

// policyFor gives a full copy of one object to each of some clusters, or without any to all. Even then it has the list,
// so that applying it clears an earlier one.
func policyFor(object *unstructured.Unstructured, clusters []string) *unstructured.Unstructured {
	names := []any{}
	for _, name := range clusters {
		names = append(names, name)
	}
	p := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"resourceSelectors": []any{map[string]any{"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(), "name": object.GetName()}},
		"placement":         map[string]any{"clusterAffinity": map[string]any{"clusterNames": names}},
	}}}
	p.SetGroupVersionKind(policyv1alpha1.GroupVersion.WithKind(policyKind(object.GetNamespace())))
	p.SetNamespace(object.GetNamespace())
	p.SetName(policyName(object))
	return p
}

func policyKind(namespace string) string {
	if namespace == "" {
		return "ClusterPropagationPolicy"
	}
	return "PropagationPolicy"
}
