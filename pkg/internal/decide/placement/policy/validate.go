package policy

import (
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

var spec = field.NewPath("spec")

// Unusable returns the problems that stop a policy from claiming templates and from passing on their edits.
func Unusable(p *Policy) field.ErrorList {
	return ValidateSelectors(p.Namespace, p.Spec.ResourceSelectors)
}

// ValidateSelectors is for the selectors of any kind of policy, in a namespace or in none.
func ValidateSelectors(namespace string, selectors []policyv1alpha1.ResourceSelector) (problems field.ErrorList) {
	for i, s := range selectors {
		path := spec.Child("resourceSelectors").Index(i)
		if groupVersion, err := schema.ParseGroupVersion(s.APIVersion); err != nil || groupVersion.Version == "" {
			problems = append(problems, field.Invalid(path.Child("apiVersion"), s.APIVersion, "write a group and version, such as apps/v1"))
		}
		if namespace != "" && s.Namespace != "" && s.Namespace != namespace {
			problems = append(problems, field.Invalid(path.Child("namespace"), s.Namespace, "a namespaced policy selects only in its own namespace"))
		}
		if s.Name == "" {
			problems = append(problems, metav1validation.ValidateLabelSelector(s.LabelSelector,
				metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))...)
		}
	}
	return problems
}

// Validate returns every problem of a policy.
func Validate(p *Policy) field.ErrorList {
	return append(Unusable(p), placement.Validate(p.Spec.Placement, spec.Child("placement"))...)
}

// Unsupported names the fields that are set and have no effect.
func Unsupported(p *Policy) (ignored []string) {
	if p.Spec.Association {
		ignored = append(ignored, "spec.association; use propagateDeps")
	}
	if placed := &p.Spec.Placement; len(placed.SpreadConstraints) > 0 && placement.Static(placed) {
		ignored = append(ignored, "the bounds in spec.placement.spreadConstraints, under static weights; use dynamicWeight, or limits per cluster")
	}
	f := ptr.Deref(p.Spec.Failover, policyv1alpha1.FailoverBehavior{})
	if a, c := f.Application, f.Cluster; a != nil && a.StatePreservation != nil && a.PurgeMode != policyv1alpha1.PurgeDirectly ||
		c != nil && c.StatePreservation != nil && c.PurgeMode != policyv1alpha1.PurgeDirectly {
		ignored = append(ignored, "statePreservation in spec.failover, without purgeMode Directly")
	}
	return ignored
}
