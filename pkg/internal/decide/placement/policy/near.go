package policy

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// NearMiss returns the one thing that keeps a policy from claiming a template. It returns nothing if the policy could
// claim it, or is further off than that.
func NearMiss(p *Policy, t Template) string {
	if Selects(p, t) {
		if problems := Unusable(p); problems != nil {
			return "it matches, but is invalid: " + problems.ToAggregate().Error()
		}
		return ""
	}
	for i, s := range p.Spec.ResourceSelectors {
		differences := differences(s, t)
		// Another kind is a near miss only if it is misspelt, or the selector has this very name.
		if s.Kind != t.GroupKind.Kind && s.Name != t.Name && !strings.EqualFold(strings.TrimSuffix(s.Kind, "s"), strings.TrimSuffix(t.GroupKind.Kind, "s")) {
			continue
		}
		// Another name is one only if it could be a slip.
		if s.Name != "" && !similar(s.Name, t.Name) {
			continue
		}
		switch elsewhere := p.Namespace != "" && p.Namespace != t.Namespace; {
		case elsewhere && len(differences) == 0 && (s.Name != "" || s.LabelSelector != nil):
			return "it matches, but is in another namespace"
		case !elsewhere && len(differences) == 1:
			return fmt.Sprintf("resourceSelectors[%d] %s", i, differences[0])
		}
	}
	return ""
}

// similar is true if what differs, between a common start and a common end, is at most two characters, or is only added.
func similar(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	whole := max(len(a), len(b))
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a == "" || b == "" || max(len(a), len(b)) <= min(2, whole-1)
}

func differences(s policyv1alpha1.ResourceSelector, t Template) (found []string) {
	if s.Kind != t.GroupKind.Kind {
		found = append(found, fmt.Sprintf("has the kind %q, not %s", s.Kind, t.GroupKind.Kind))
	}
	if gv, _ := schema.ParseGroupVersion(s.APIVersion); gv.Group != t.GroupKind.Group || !slices.Contains(t.Versions, gv.Version) {
		found = append(found, fmt.Sprintf("has the apiVersion %q, not %s", s.APIVersion, t.GroupKind.WithVersion(t.Versions[0]).GroupVersion()))
	}
	if s.Namespace != "" && s.Namespace != t.Namespace {
		found = append(found, fmt.Sprintf("selects in the namespace %q", s.Namespace))
	}
	if s.Name != "" && s.Name != t.Name {
		found = append(found, fmt.Sprintf("selects the name %q", s.Name))
	}
	if selector, err := metav1.LabelSelectorAsSelector(s.LabelSelector); s.Name == "" && s.LabelSelector != nil && (err != nil || !selector.Matches(labels.Set(t.Labels))) {
		found = append(found, "needs the labels "+metav1.FormatLabelSelector(s.LabelSelector))
	}
	return found
}
