package scriptresult

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestSettle(t *testing.T) {
	input := build.Object("{a: [], b: {}, items: [{c: [x]}, {c: []}]}").Object
	result := build.Object("{a: {}, b: {}, new: {}, items: [{c: {}, d: {}}, {}]}").Object
	if diff := cmp.Diff(build.Object("{a: [], b: {}, items: [{c: []}, {}]}").Object, Settle(result, input)); diff != "" {
		t.Error(diff)
	}
}
