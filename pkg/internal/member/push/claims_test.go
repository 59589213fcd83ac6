package push

import (
	"fmt"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestRetentionIsPending(t *testing.T) {
	const set, custom = "apiVersion: apps/v1, kind: StatefulSet", "apiVersion: example.com/v1, kind: Database"
	const changed = `tideway.io/keep-claims: "true"`
	for name, c := range map[string]struct {
		kind, annotations, status string
		want                      bool
	}{
		"a policy that the hub has left alone": {set, "", "observedGeneration: 1", false},
		"a change that is not yet observed":    {set, changed, "observedGeneration: 1", true},
		"a change that is observed":            {set, changed, "observedGeneration: 2", false},
		"a StatefulSet without a status":       {set, changed, "", true},
		"an operator that is behind":           {custom, changed, "observedGeneration: 1", true},
		"an operator that never says":          {custom, changed, "", false},
	} {
		object := build.Object(fmt.Sprintf("{%s, metadata: {name: db, generation: 2, annotations: {%s}}, status: {%s}}", c.kind, c.annotations, c.status))
		if got := retentionIsPending(object); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
