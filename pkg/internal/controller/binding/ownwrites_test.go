package binding

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOnlyTheEventOfOurOwnWriteNeedsNoPass(t *testing.T) {
	with := func(metadata string) *bindings.Binding {
		return new(build.YAML[bindings.Binding]("{metadata: {uid: one, " + metadata + "}}"))
	}
	for metadata, want := range map[string]bool{
		"generation: 2, annotations: {shares: new}":                       true,
		"generation: 3, annotations: {shares: new}":                       false,
		"generation: 2, annotations: {shares: old}":                       false,
		"generation: 1, annotations: {shares: new}":                       false,
		"generation: 2, annotations: {shares: new}, labels: {by: a-user}": false,
	} {
		o := newOwnWrites()
		o.expect(with("resourceVersion: '7', generation: 1, annotations: {shares: new}"))
		if got := o.take(with("resourceVersion: '7', generation: 1, annotations: {shares: old}"), with(metadata)); got != want {
			t.Errorf("%s: got %t", metadata, got)
		}
	}
}
