package binding

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
)

func TestANewCopyWaitsForADependencyThatAwaitsItsRevision(t *testing.T) {
	unknown := (&pins{present: "0a", byCluster: map[string]pin{"east": {}}}).editions().staging.In("east").Behind
	sent := Delivery{
		Plan:    &delivery.Plan{Targets: map[string]delivery.Target{"east": {Action: delivery.Freeze, Why: unknown}}},
		Reports: map[string]delivery.Report{"east": {State: delivery.Frozen, Known: true}},
	}
	if !isOnItsWay(sent, "east") {
		t.Error("the workload would be sent ahead of it")
	}
}
