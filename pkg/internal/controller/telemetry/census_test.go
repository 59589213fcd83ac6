package telemetry

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

func TestCensus(t *testing.T) {
	running := &delivery.Copy{Instance: replicas.Instance{Count: new(int32(7))}, Status: []byte(`{"readyReplicas":2}`)}
	asleep := &delivery.Copy{Instance: replicas.Instance{Count: new(int32(0)), HeldBy: "guard"}}
	for name, c := range map[string]struct {
		target delivery.Target
		report delivery.Report
		want   tally
	}{
		"a share that is partly ready": {
			delivery.Target{Share: 3}, delivery.Report{State: delivery.Applied, Known: true, Copy: running},
			tally{copies: map[string]int{applied: 1}, desired: 3, ready: 2},
		},
		"a count that is the member's own": {
			delivery.Target{Share: 3, Own: true}, delivery.Report{State: delivery.Applied, Known: true, Copy: running},
			tally{copies: map[string]int{applied: 1}, desired: 7, ready: 2},
		},
		"a silent member's ready replicas are not known": {
			delivery.Target{Share: 3}, delivery.Report{State: delivery.Disconnected},
			tally{copies: map[string]int{unknown: 1}, desired: 3, blind: true},
		},
		"a refused copy has none": {
			delivery.Target{Share: 3}, delivery.Report{State: delivery.Failed, Known: true},
			tally{copies: map[string]int{failed: 1}, desired: 3},
		},
		"a held copy is short of nothing": {
			delivery.Target{Share: 3}, delivery.Report{State: delivery.Waiting, Known: true, Copy: asleep},
			tally{copies: map[string]int{waiting: 1}, held: 1},
		},
		"a departing copy is not desired": {
			delivery.Depart(departure.Case{Cause: departure.PlacementDropped}), delivery.Report{State: delivery.Pending, Known: true, Copy: running},
			tally{copies: map[string]int{pending: 1}},
		},
		"a removed copy is no copy": {
			delivery.Depart(departure.Case{Cause: departure.PlacementDropped}), delivery.Report{State: delivery.Removed, Known: true},
			tally{copies: map[string]int{}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sum := census{ready: readyCounts{}.next()}
			sum.add(&delivery.Plan{ReplicasPath: []string{"spec", "replicas"}, Targets: map[string]delivery.Target{"east": c.target}}, func(string) delivery.Report { return c.report })
			if diff := cmp.Diff(c.want, *sum.of("east"), cmp.AllowUnexported(tally{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}
