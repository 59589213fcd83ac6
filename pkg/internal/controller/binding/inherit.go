package binding

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// migrating is true until a migration hands the template over. One that this hub is told to skip is never taken, since
// a pass would find that nothing needs its copies.
func (p *pass) migrating() bool {
	if p.template == nil || p.binding != nil && p.binding.DeletionTimestamp != nil {
		return false
	}
	annotated := p.template.GetAnnotations()[render.MigratingAnnotation] != ""
	if p.propagated() && !awaitsHandover(p.binding) {
		if annotated {
			p.Events.Warning("AnnotationIgnored", render.MigratingAnnotation+" has no effect on an object that the hub already manages; remove it", p.about())
		}
		return false
	}
	return annotated || p.binding != nil && p.Skip.Template(p.seen())
}

// awaitsHandover is true for a binding that a migration wrote and that the hub has not acted on. The template's
// annotation alone proves nothing, since whoever may edit the template can set it.
func awaitsHandover(b *bindings.Binding) bool {
	return b != nil && b.Annotations[bindings.InheritedAnnotation] == bindings.InheritedNew && policy.ClaimOn(b) == policy.Claim{}
}

// inherit keeps the clusters that Karmada chose, until something changes that they were chosen for.
func (p *pass) inherit(b *bindings.Binding, in placement.Input) (placement.Decision, bool) {
	stored := b.Annotations[bindings.InheritedAnnotation]
	if stored == "" {
		return placement.Decision{}, false
	}
	d, fingerprint, fits := placement.Inherit(in)
	first := stored == bindings.InheritedNew && equality.Semantic.DeepEqual(p.binding.Spec.Placement, b.Spec.Placement)
	if !fits || !first && stored != fingerprint {
		fingerprint = ""
	}
	annotate(b, bindings.InheritedAnnotation, fingerprint)
	d.Remark = "the clusters are those that Karmada chose"
	return d, fingerprint != ""
}
