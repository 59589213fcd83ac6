package telemetry

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
)

func TestCensus(t *testing.T) {
	running := &dispatch.Copy{Instance: replicas.Instance{Count: new(int32(7))}, Status: []byte(`{"readyReplicas":2}`)}
	asleep := &dispatch.Copy{Instance: replicas.Instance{Count: new(int32(0)), HeldBy: "guard"}}
	for name, c := range map[string]struct {
		target dispatch.Target
		report dispatch.Report
		want   tally
	}{
		"a share that is partly ready": {
			dispatch.Target{Share: 3}, dispatch.Report{State: dispatch.Applied, Known: true, Copy: running},
			tally{copies: map[string]int{applied: 1}, desired: 3, ready: 2},
		},
		"a count that is the member's own": {
			dispatch.Target{Share: 3, Own: true}, dispatch.Report{State: dispatch.Applied, Known: true, Copy: running},
			tally{copies: map[string]int{applied: 1}, desired: 7, ready: 2},
		},
		"a silent member's ready replicas are not known": {
			dispatch.Target{Share: 3}, dispatch.Report{State: dispatch.Disconnected},
			tally{copies: map[string]int{unknown: 1}, desired: 3, blind: true},
		},
		"a refused copy has none": {
			dispatch.Target{Share: 3}, dispatch.Report{State: dispatch.Failed, Known: true},
			tally{copies: map[string]int{failed: 1}, desired: 3},
		},
		"a held copy is short of nothing": {
			dispatch.Target{Share: 3}, dispatch.Report{State: dispatch.Waiting, Known: true, Copy: asleep},
			tally{copies: map[string]int{waiting: 1}, held: 1},
		},
		"a departing copy is not desired": {
			dispatch.Depart(departure.Case{Cause: departure.PlacementDropped}), dispatch.Report{State: dispatch.Pending, Known: true, Copy: running},
			tally{copies: map[string]int{pending: 1}},
		},
		"a removed copy is no copy": {
			dispatch.Depart(departure.Case{Cause: departure.PlacementDropped}), dispatch.Report{State: dispatch.Removed, Known: true},
			tally{copies: map[string]int{}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var sum census
			sum.add(&dispatch.Plan{ReplicasPath: []string{"spec", "replicas"}, Targets: map[string]dispatch.Target{"east": c.target}}, map[string]dispatch.Report{"east": c.report})
			if diff := cmp.Diff(c.want, *sum.of("east"), cmp.AllowUnexported(tally{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}
