package why

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestEachParentOfAFoldedListIsShownWithItsOwnClusters(t *testing.T) {
	e := &explainer{}
	e.Binding = new(build.YAML[bindings.Binding](`{spec: {requiredBy: [
		{name: api, clusters: [{name: east}, {name: north}, {name: west}]}, {name: web, clusterMask: BQ==}]}}`))
	e.explainExtras()
	want := []Step{
		{Step: "dependency", Source: "api", Message: "it follows api to east, north, west"},
		{Step: "dependency", Source: "web", Message: "it follows web to east, west"},
	}
	if diff := cmp.Diff(want, e.Steps); diff != "" {
		t.Error(diff)
	}
}
