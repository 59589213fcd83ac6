package binding

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/placement"
	"github.com/tideway-io/tideway/pkg/internal/render"
)

// migrating is true until a migration hands the template over. One that this hub is told to skip is never taken, since
// a pass would find that nothing needs its copies.
func (p *pass) migrating() bool {
	if p.template == nil || p.binding != nil && p.binding.DeletionTimestamp != nil {
		return false
	}
	return p.template.GetAnnotations()[render.MigratingAnnotation] != "" ||
		p.binding != nil && p.binding.Annotations[bindings.InheritedAnnotation] == bindings.InheritedNew && p.Skip.Template(p.seen())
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
