// Package revision keeps a workload as it was at one time, so that some clusters can stay on that while others get an edit.
// A revision is the template without its count, with its dependencies and the overrides of each. It is pure.
package revision

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Content is all that a revision has. Nothing in it may be modified.
type Content struct {
	Workload Object `json:"workload"`
	// Dependencies are those that are versioned with the workload, in order.
	Dependencies []Object `json:"dependencies,omitempty"`
}

// Object is one template, and the overrides that select it.
type Object struct {
	Template *unstructured.Unstructured `json:"template"`
	// Converted has the template in the other versions of its kind that members needed.
	Converted []*unstructured.Unstructured `json:"converted,omitempty"`
	// Overrides leave out the enforced ones, which a namespace must not be able to hold back.
	Overrides []*override.Policy `json:"overrides,omitempty"`
	// Digest is a keyed hash of the template without its count, and of the overrides.
	Digest string `json:"digest"`
}

// Capture takes a template as it is now. overrides need only be those that may select it.
func Capture(template *unstructured.Unstructured, rules interpreter.Rules, overrides []*override.Policy, key render.HashKey) (Object, error) {
	object := Object{Template: render.Essence(template), Overrides: selecting(overrides, policy.TemplateOf(template, rules.Kind))}
	uncounted, err := withoutCount(object.Template, rules)
	if err != nil {
		return Object{}, err
	}
	text, _ := json.Marshal(object.Overrides) // they were decoded from JSON
	object.Digest = key.Sum(render.EditHash(uncounted) + string(text))
	return object, nil
}

// selecting returns the overrides that can change a template, in order, so that an edit to any other starts no rollout.
func selecting(all []*override.Policy, t policy.Template) (kept []*override.Policy) {
	relevant := slices.DeleteFunc(override.Relevant(slices.Clone(all), t), func(p *override.Policy) bool { return policy.Enforced(p) })
	// One that is invalid fails every rendering, since it may have been meant to apply.
	applies := func(p *override.Policy) bool {
		selectors := p.Spec.ResourceSelectors
		return len(selectors) == 0 || policy.Match(selectors, t) != policy.NoMatch || len(override.Validate(p)) > 0
	}
	// Any other may select the labels that such a one gives the template.
	relabelled := slices.ContainsFunc(relevant, func(p *override.Policy) bool { return applies(p) && override.MayChangeLabels(p) })
	for _, p := range relevant {
		if relabelled || applies(p) {
			kept = append(kept, &policyv1alpha1.OverridePolicy{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}, Spec: p.Spec})
		}
	}
	slices.SortFunc(kept, func(a, b *override.Policy) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return kept
}

// Converted is what a revision keeps of a template in another version of its kind.
func Converted(template *unstructured.Unstructured) *unstructured.Unstructured {
	return render.Essence(template)
}

// Ref names the template.
func (o Object) Ref() model.Ref { return model.RefOf(o.Template) }

// Title names the template for people.
func (o Object) Title() string { return o.Template.GetKind() + " " + o.Template.GetName() }

// OverridesBeside returns the revision's overrides, and those of the hub's present ones that are enforced.
func (o Object) OverridesBeside(present []*override.Policy) []*override.Policy {
	enforced := slices.DeleteFunc(slices.Clone(present), func(p *override.Policy) bool { return !policy.Enforced(p) })
	isEnforcedNow := func(p *override.Policy) bool {
		return slices.ContainsFunc(enforced, func(other *override.Policy) bool { return p.Namespace == "" && p.Name == other.Name })
	}
	return append(slices.DeleteFunc(slices.Clone(o.Overrides), isEnforcedNow), enforced...)
}

// Name is the same for two contents if, and only if, no edit lies between them.
func (c *Content) Name(key render.HashKey) string {
	return key.Sum(digestsOf(append([]Object{c.Workload}, c.Dependencies...)))
}

func digestsOf(objects []Object) string {
	var text strings.Builder
	for _, object := range objects {
		fmt.Fprintln(&text, object.Ref(), object.Digest)
	}
	return text.String()
}

// Dependency returns false if the revision does not have it.
func (c *Content) Dependency(ref model.Ref) (Object, bool) {
	i := slices.IndexFunc(c.Dependencies, func(o Object) bool { return o.Ref() == ref })
	if i < 0 {
		return Object{}, false
	}
	return c.Dependencies[i], true
}

// Images are those of the workload's containers, before overrides.
func (c *Content) Images() (images []string) {
	for _, container := range podspec.Of(c.Workload.Template).Containers {
		if !slices.Contains(images, container.Image) {
			images = append(images, container.Image)
		}
	}
	return images
}
