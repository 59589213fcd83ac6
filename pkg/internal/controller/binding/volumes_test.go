package binding

import (
	"fmt"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestHasGiven(t *testing.T) {
	for name, c := range map[string]struct {
		action      dispatch.Action
		state       dispatch.State
		count, pods int32
		want        bool
	}{
		"at its share":                  {dispatch.Apply, dispatch.Applied, 2, 2, true},
		"with a pod that has yet to go": {dispatch.Apply, dispatch.Applied, 2, 3, false},
		"waiting for a drain":           {dispatch.Apply, dispatch.Waiting, 4, 4, false},
		"frozen before its drain ended": {dispatch.Freeze, dispatch.Applied, 4, 4, false},
	} {
		held := &dispatch.Copy{Generation: 1, Status: fmt.Appendf(nil, `{"observedGeneration":1,"replicas":%d}`, c.pods)}
		held.Count = &c.count
		report := dispatch.Report{State: c.state, Fresh: true, Copy: held}
		if got := hasGiven(model.Kind{}, dispatch.Target{Action: c.action, Share: 2}, report); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
