package override

import (
	"fmt"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestEnforcedOverridesComeLast(t *testing.T) {
	const tenant, mark = "namespace: shop, name: z", `annotations: {tideway.io/enforced: "true"}`
	const inScope = "{apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {scope: pci}}}"
	of := func(metadata, selector, operator, labels string) string {
		return fmt.Sprintf("{metadata: {%s}, spec: {resourceSelectors: [%s], overriders: {labelsOverrider: [{operator: %s, value: {%s}}]}}}", metadata, selector, operator, labels)
	}
	enforced := of("name: a, "+mark, inScope, "add", "by: admin")
	for name, c := range map[string]struct {
		labels   string
		policies []string
		want     string
	}{
		"an ordinary one loses":              {"scope: pci", []string{of("name: a", inScope, "add", "by: admin"), of(tenant, "", "add", "by: tenant")}, "tenant"},
		"an enforced one wins":               {"scope: pci", []string{enforced, of(tenant, "{apiVersion: v1, kind: Pod, name: web}", "add", "by: tenant")}, "admin"},
		"a label that an override removes":   {"scope: pci", []string{enforced, of(tenant, "", "add", "scope: none, by: tenant")}, "admin"},
		"a label that an override adds":      {"", []string{enforced, of(tenant, "", "add", "scope: pci, by: tenant")}, "admin"},
		"it changes only what it selects":    {"", []string{enforced, of(tenant, "", "add", "by: tenant")}, "tenant"},
		"a namespaced policy cannot have it": {"scope: pci", []string{enforced, of(tenant+", "+mark, inScope, "add", "by: tenant")}, "admin"},
	} {
		object := build.Object("{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web, labels: {" + c.labels + "}}}")
		_, err := apply(object, c.policies...)
		if got := object.GetLabels()["by"]; err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
