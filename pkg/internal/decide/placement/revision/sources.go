package revision

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Source is an object from which a revision was captured. Only the hub can work out a revision's name, but whoever may read an
// object can work out its Source, and so tell whether the hub has taken an edit up.
type Source struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Version changes with each edit, and tells nothing of a Secret's data. It is empty for a dependency that was missing.
	Version string `json:"version,omitempty"`
}

// Ref names the object.
func (s Source) Ref() model.Ref { return model.NewRef(s.APIVersion, s.Kind, s.Namespace, s.Name) }

// IsOverride is true for an override policy of either scope.
func (s Source) IsOverride() bool { return s.APIVersion == policyv1alpha1.GroupVersion.String() }

// SourceOf is that of a template as the hub caches it.
func SourceOf(template *unstructured.Unstructured) Source {
	source := Source{APIVersion: template.GetAPIVersion(), Kind: template.GetKind(), Namespace: template.GetNamespace(), Name: template.GetName()}
	if render.IsSecret(template) {
		source.Version = template.GetResourceVersion()
	} else {
		source.Version = render.ContentHash(template)
	}
	return source
}

// SourceOfOverride has no version for one that is enforced, and so no part of any revision.
func SourceOfOverride(p *override.Policy) Source {
	source := Source{APIVersion: policyv1alpha1.GroupVersion.String(), Kind: "OverridePolicy", Namespace: p.Namespace, Name: p.Name}
	if p.Namespace == "" {
		source.Kind = "ClusterOverridePolicy"
	}
	if !policy.Enforced(p) {
		source.Version = fmt.Sprintf("%s/%d", p.UID, p.Generation)
	}
	return source
}

// SourcesOf are those of what Capture takes: the template, and the overrides that select it.
func SourcesOf(template *unstructured.Unstructured, kind model.Kind, overrides []*override.Policy) []Source {
	sources := []Source{SourceOf(template)}
	for _, kept := range selecting(overrides, policy.TemplateOf(template, kind)) {
		i := slices.IndexFunc(overrides, func(p *override.Policy) bool { return p.Namespace == kept.Namespace && p.Name == kept.Name })
		sources = append(sources, SourceOfOverride(overrides[i]))
	}
	return sources
}
