package binding

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOnlyAMigrationHoldsATemplate(t *testing.T) {
	const annotated, hidden = `annotations: {tideway.io/migrating: "true"}`, "labels: {resourcetemplate.karmada.io/claimed-by: me}"
	const inherited, claimed = "tideway.io/inherited: new", "clusterpropagationpolicy.karmada.io/name: all"
	binding := func(annotations string) *bindings.Binding {
		return new(build.YAML[bindings.Binding]("metadata: {annotations: {" + annotations + "}}"))
	}
	for name, c := range map[string]struct {
		metadata string
		binding  *bindings.Binding
		previous *delivery.Plan
		want     bool
	}{
		"before its binding arrives":        {metadata: annotated, want: true},
		"with the migration's binding":      {metadata: annotated, binding: binding(inherited), want: true},
		"skipped, with that binding":        {metadata: hidden, binding: binding(inherited), want: true},
		"handed over":                       {binding: binding(inherited)},
		"annotated after the hub placed it": {metadata: annotated, binding: binding(claimed)},
		"a dependency":                      {metadata: annotated, binding: binding("")},
		"annotated again after a migration": {metadata: annotated, binding: binding(inherited + ", " + claimed)},
		"hidden after a migration":          {metadata: hidden, binding: binding(inherited + ", " + claimed)},
		"while its binding is made again":   {metadata: annotated, previous: &delivery.Plan{Origin: delivery.Origin{Template: "1"}}},
		"after an earlier one of its name":  {metadata: annotated, previous: &delivery.Plan{Origin: delivery.Origin{Template: "0"}}, want: true},
	} {
		template := build.Object(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, uid: "1", ` + c.metadata + "}}")
		p := &pass{
			Controller: &Controller{Options: Options{Events: &events.Recorder{}}},
			ref:        model.RefOf(template), template: template, binding: c.binding, previous: c.previous,
		}
		if got := p.migrating(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
