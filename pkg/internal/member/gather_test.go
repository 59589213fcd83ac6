package member

import (
	"fmt"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

type fleetOfOnePlan struct {
	Fleet
	plan *delivery.Plan
}

func (f fleetOfOnePlan) Report(model.Ref, string) (*delivery.Plan, delivery.Report) {
	return f.plan, delivery.Report{}
}

func TestOnlyTheNewsOfOneAmongManyMembersIsGathered(t *testing.T) {
	for _, c := range []struct {
		members int
		cluster string
		want    time.Duration
	}{{100, "member0", 0}, {1000, "member0", time.Second}, {1000, "", 0}} {
		plan := &delivery.Plan{Targets: map[string]delivery.Target{}}
		for i := range c.members {
			plan.Targets[fmt.Sprint("member", i)] = delivery.Target{}
		}
		if got := GatherTimeAfter(fleetOfOnePlan{plan: plan}, Notice{Cluster: c.cluster}); got != c.want {
			t.Errorf("a notice about %q of %d members waits %s, want %s", c.cluster, c.members, got, c.want)
		}
	}
	if got := GatherTimeAfter(fleetOfOnePlan{}, Notice{Cluster: "member0"}); got != 0 {
		t.Errorf("a notice about no plan waits %s", got)
	}
}
