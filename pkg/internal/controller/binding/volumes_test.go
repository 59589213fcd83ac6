package binding

import (
	"fmt"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestHasGiven(t *testing.T) {
	for name, c := range map[string]struct {
		action      delivery.Action
		state       delivery.State
		count, pods int32
		want        bool
	}{
		"at its share":                  {delivery.Apply, delivery.Applied, 2, 2, true},
		"with a pod that has yet to go": {delivery.Apply, delivery.Applied, 2, 3, false},
		"waiting for a drain":           {delivery.Apply, delivery.Waiting, 4, 4, false},
		"frozen before its drain ended": {delivery.Freeze, delivery.Applied, 4, 4, false},
	} {
		held := &delivery.Copy{Generation: 1, Status: fmt.Appendf(nil, `{"observedGeneration":1,"replicas":%d}`, c.pods)}
		held.Count = &c.count
		report := delivery.Report{State: c.state, Fresh: true, Copy: held}
		if got := hasGiven(model.Kind{}, delivery.Target{Action: c.action, Share: 2}, report); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
