package overview

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// checkDrains names the drained clusters that a workload cannot leave, and those that it cannot come back to.
func (f *finder) checkDrains(b *bindings.Binding) {
	// The hub remarks on every obstacle in this condition, which spares a look at the other bindings' records.
	if c := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled); c == nil || c.Message == bindings.PlacedMessage {
		return
	}
	record, err := bindings.ReadRecord(b)
	if err != nil {
		return // the condition FullyApplied tells of that
	}
	noteEach := func(what string, obstacles map[string]bindings.Obstacle) {
		for _, cluster := range slices.Sorted(maps.Keys(obstacles)) {
			if why := obstacles[cluster]; why.Reason != bindings.ObstacleNothingRuns {
				f.note(Waiting, time.Time{}, what+cluster+": "+why.Message, "")
			}
		}
	}
	noteEach("a drain cannot move it out of ", record.Drains.Stays)
	noteEach("it cannot come back yet to ", record.Drains.StaysAway)
}
