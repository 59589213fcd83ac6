package policy

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

func TestOnlyAnEditMovesTheVersionOfALazyPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		change         func(*Policy)
		editedAt, note string
	}{
		"a write of its status": {func(*Policy) {}, "10", "one/2/10"},
		"an edit":               {func(p *Policy) { p.Generation++ }, "20", "one/3/20"},
		"a restore":             {func(p *Policy) { p.UID = "two" }, "20", "two/2/20"},
		"a lost annotation":     {func(p *Policy) { p.Annotations = nil }, "20", "one/2/20"},
		"it is no longer lazy":  {func(p *Policy) { p.Generation, p.Spec.ActivationPreference = 3, "" }, "20", ""},
	} {
		p := &Policy{ObjectMeta: metav1.ObjectMeta{UID: "one", Generation: 2, ResourceVersion: "10"}}
		p.Spec.ActivationPreference = policyv1alpha1.LazyActivation
		NoteEdit(p)
		p.ResourceVersion = "20"
		c.change(p)
		if got := EditedAt(p); got != c.editedAt {
			t.Errorf("%s: edited at %s, want %s", name, got, c.editedAt)
		}
		changed := NoteEdit(p)
		if got := p.Annotations[EditedAtAnnotation]; got != c.note || changed != (c.note != "one/2/10") {
			t.Errorf("%s: the annotation is %q (changed: %t), want %q", name, got, changed, c.note)
		}
	}
}
