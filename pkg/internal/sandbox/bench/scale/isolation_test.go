package scale

import (
	"io"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

func TestAScaleMayTakeTwiceItsUsualTime(t *testing.T) {
	usual := measure.Times{10, 900, 5}
	for name, c := range map[string]struct {
		during measure.Times
		missed bool
	}{
		"twice the median": {measure.Times{20, 20, 900}, false},
		"more":             {measure.Times{21, 21, 1}, true},
		"no sample":        {nil, true},
	} {
		f := &fleet{report: &measure.Report{Out: io.Discard}}
		f.compare("during a burst", usual, c.during)
		if err := f.report.Err(); (err != nil) != c.missed {
			t.Errorf("%s: got %v, want a missed bound: %t", name, err, c.missed)
		}
	}
}
