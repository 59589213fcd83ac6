package policy

import (
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tideway-io/tideway/pkg/internal/placement"
)

var spec = field.NewPath("spec")

// Unusable returns the problems that stop a policy from claiming templates and from passing on their edits.
func Unusable(p *Policy) field.ErrorList {
	var problems field.ErrorList
	for i, s := range p.Spec.ResourceSelectors {
		path := spec.Child("resourceSelectors").Index(i)
		if groupVersion, err := schema.ParseGroupVersion(s.APIVersion); err != nil || groupVersion.Version == "" {
			problems = append(problems, field.Invalid(path.Child("apiVersion"), s.APIVersion, "write a group and version, such as apps/v1"))
		}
		if p.Namespace != "" && s.Namespace != "" && s.Namespace != p.Namespace {
			problems = append(problems, field.Invalid(path.Child("namespace"), s.Namespace, "a PropagationPolicy selects only in its own namespace"))
		}
		if s.Name == "" {
			problems = append(problems, metav1validation.ValidateLabelSelector(s.LabelSelector,
				metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))...)
		}
	}
	if len(p.Spec.DependentOverrides) > 0 {
		problems = append(problems, field.Forbidden(spec.Child("dependentOverrides"), "this version has no override policies, so the policy would wait for ever; remove the field"))
	}
	return problems
}

// Validate returns every problem of a policy.
func Validate(p *Policy) field.ErrorList {
	return append(Unusable(p), placement.Validate(p.Spec.Placement, spec.Child("placement"))...)
}

// Unsupported names the fields that are set and have no effect, and those that make placement fail.
func Unsupported(p *Policy) (ignored, refused []string) {
	for _, f := range []struct {
		name string
		set  bool
	}{
		{"activationPreference", p.Spec.ActivationPreference != ""},
		{"association", p.Spec.Association},
		{"failover", p.Spec.Failover != nil},
		{"propagateDeps", p.Spec.PropagateDeps},
		{"schedulePriority", p.Spec.SchedulePriority != nil},
	} {
		if f.set {
			ignored = append(ignored, spec.Child(f.name).String())
		}
	}
	return ignored, placement.Unsupported(p.Spec.Placement, spec.Child("placement"))
}
