package rollouts

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// secrecy says where a document may have a Secret's data.
type secrecy int

const (
	noSecret secrecy = iota
	inSecret
	inOverride
)

// What stands in for a value.
const (
	hidden        = "(hidden)"
	hiddenChanged = "(hidden, changed)"
)

func secrecyOf(template *unstructured.Unstructured) secrecy {
	if render.IsSecret(template) {
		return inSecret
	}
	return noSecret
}

// secrecyOfOverride goes by what it may select, since that need not be part of this revision.
func secrecyOfOverride(p *override.Policy) secrecy {
	selectors := p.Spec.ResourceSelectors
	if len(selectors) == 0 || slices.ContainsFunc(selectors, func(s policyv1alpha1.ResourceSelector) bool { return s.Kind == "Secret" }) {
		return inOverride
	}
	return noSecret
}

// isSecret says whether the value at a path may be, or may quote, a Secret's data. A list's items add no step.
func (s secrecy) isSecret(path []string) bool {
	switch s {
	case inSecret:
		// Tools keep a copy of what they applied in an annotation.
		return path[0] == "data" || path[0] == "stringData" || len(path) > 1 && path[0] == "metadata" && path[1] == "annotations"
	case inOverride:
		isForData := func(step string) bool {
			return step == "plaintext" || step == "fieldOverrider" || step == "annotationsOverrider"
		}
		return slices.Contains(path, "value") && slices.ContainsFunc(path, isForData)
	}
	return false
}

// hide replaces each secret value in two forms of a document, either of which may be nil. The keys stay, and so does which
// values have changed.
func hide(s secrecy, before, after map[string]any) {
	if s == noSecret {
		return
	}
	original := runtime.DeepCopyJSON(before)
	s.mask(nil, before, original)
	s.mask(nil, after, original)
}

// mask modifies and returns a value. earlier is what was in its place.
func (s secrecy) mask(path []string, value, earlier any) any {
	switch value := value.(type) {
	case map[string]any:
		fields, _ := earlier.(map[string]any)
		for key := range value {
			value[key] = s.mask(append(slices.Clip(path), key), value[key], fields[key])
		}
		return value
	case []any:
		items, _ := earlier.([]any)
		for i := range value {
			var item any
			if i < len(items) {
				item = items[i]
			}
			value[i] = s.mask(path, value[i], item)
		}
		return value
	}
	switch {
	case !s.isSecret(path):
		return value
	case earlier == nil || reflect.DeepEqual(value, earlier):
		return hidden
	}
	return hiddenChanged
}
