package bindings

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestEveryTemplateHasAValidNameOfItsOwn(t *testing.T) {
	if got := Names(model.NewRef("rbac.authorization.k8s.io/v1", "Role", "shop", "system:Reader"))[0]; got != "system.reader-role" {
		t.Errorf("the first choice is %q", got)
	}
	taken := map[string]bool{}
	for _, group := range []string{"a.example/v1", "b.example/v1"} {
		for _, name := range []string{"web", "Web", "_ü b:", strings.Repeat("x", 253), strings.Repeat("x", 252)} {
			choices := Names(model.NewRef(group, "Role", "shop", name))
			for _, choice := range choices {
				if problems := validation.IsDNS1123Subdomain(choice); problems != nil {
					t.Errorf("%q: %v", choice, problems)
				}
			}
			last := choices[len(choices)-1]
			if taken[last] {
				t.Errorf("%q is shared", last)
			}
			taken[last] = true
		}
	}
}
