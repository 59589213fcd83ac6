package scale

import (
	"fmt"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// membersCounts returns the counts that the members keep for themselves, or nil if those are not to be followed. A target
// that also has a FederatedHPA has two autoscalers, and follows neither.
func (s Snapshot) membersCounts(t target, in replicas.Input) map[string]int32 {
	plan := s.Target.Members.Plan
	if !t.retained || len(s.Autoscalers) > 0 || in.Lead != nil || plan == nil {
		return nil
	}
	origin := plan.Origin
	isCurrent := origin.Template == s.Target.Object.GetUID() && origin.Generation == s.Target.Object.GetGeneration()
	if !isCurrent || !origin.Divided || !origin.Placed || len(origin.Moving) > 0 || origin.Failure != nil {
		return nil
	}
	counts := map[string]int32{}
	for cluster, target := range plan.Targets {
		if target.Leaving() {
			continue
		}
		report := s.Target.Members.Reports[cluster]
		isSettled := report.State == delivery.Applied || report.State == delivery.Waiting && hasNoPartOfPin(t, origin, target)
		if target.Action != delivery.Apply || !target.Own || !isSettled || !report.Fresh || report.Copy.Count == nil {
			return nil
		}
		// This is what the member was asked to run. Its status also counts surge pods.
		counts[cluster] = max(*report.Copy.Count, 0)
	}
	if in.Record.Frozen != nil && replicas.Sum(counts) == in.Live[replicas.Count] {
		return nil // the count that a freeze keeps back stays due while the members' do not change
	}
	return counts
}

// hasNoPartOfPin is true for a member that is held at zero because a pin's count is too low to reach it.
func hasNoPartOfPin(t target, origin delivery.Origin, order delivery.Target) bool {
	pin := t.restraint.Pin
	return pin != nil && pin.Replicas > 0 && origin.Window == pin.Limit() && order.Window.Sleep
}

// reportSyncBack sets the Outcome's SyncedCount, and adds an Event. That is a warning if the hub's count was edited.
func (s Snapshot) reportSyncBack(o *Outcome, r result) {
	if r.in.Members == nil {
		return
	}
	live, sum := r.in.Live[replicas.Count], replicas.Sum(r.in.Members)
	if live == sum {
		o.SyncedCount = &sum
		return
	}
	if !r.wroteFor(replicas.SyncBack) {
		return
	}
	o.SyncedCount = &sum

	last := s.LastSyncedCount
	if last == nil && r.in.Record.Members != nil {
		last = new(replicas.Sum(r.in.Record.Members))
	}
	why := r.decision.Record.By.Why
	if last == nil || *last == live {
		o.Events = append(o.Events, model.Normal("ReplicasSynced", fmt.Sprintf("the count went from %d to %d: %s", live, sum, why), s.Target.About()))
		return
	}
	message := fmt.Sprintf("the count was set to %d on the hub and is back at %d: %s; to size this workload, change its autoscaler or pin it", live, sum, why)
	o.Events = append(o.Events, model.Warning("ReplicasOverruled", message, s.Target.About()))
}
