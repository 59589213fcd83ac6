package binding

import (
	"maps"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// This file is about a workload's pin and its ScalingFreeze. If the members keep their own counts, its record says what each
// is to run, and autoscalers.go bounds the autoscalers' copies by that.

// freezeAt returns the ScalingFreeze or ClusterScalingFreeze in force, or nil. It asks for a decision when that ends.
func freezeAt(s *Snapshot, now time.Time, fx *effects) *replicas.Freeze {
	freeze := replicas.FreezeAt(s.Lookup.Freezes(), now)
	fx.wakeAt(freeze.End())
	return freeze
}

// waitsForFreeze says whether a freeze keeps back a move that the workload can do without, and remarks on it if so. A move that
// addsPods lets replicas run that could not, so only a freeze of all changes stops it.
func waitsForFreeze(s *Snapshot, move optionalMove, now time.Time, fx *effects) bool {
	freeze := freezeAt(s, now, fx)
	if freeze == nil || move.addsPods && !freeze.All {
		return false
	}
	fx.remark(model.Waitf(replicas.WaitFreeze, "%s keeps %s until %s", freeze.Source, move.what, replicas.Stamp(freeze.Until)).In(move.cluster))
	return true
}

// optionalMove is a return or a spill.
type optionalMove struct {
	cluster, what string
	addsPods      bool
}

// pinParts returns each cluster's part of a pin's count, or nil for a pin at zero. Shares that follow capacity also follow
// the members' counts, so there the earlier parts stand while they still add up.
func pinParts(s *Snapshot, count int32, scaled *bindings.Binding, earlier map[string]int32) map[string]int32 {
	if count == 0 || scaled == nil || scaled.Spec.Placement == nil {
		return nil
	}
	parts := sharesOf(scaled.Spec.Clusters)
	if !placement.Divided(scaled.Spec.Placement) {
		for cluster := range parts {
			parts[cluster] = count
		}
		return parts
	}
	sameClusters := maps.EqualFunc(parts, earlier, func(_, _ int32) bool { return true })
	if sameClusters && replicas.Sum(earlier) == count && !placement.Static(scaled.Spec.Placement) {
		return earlier
	}
	return placement.DivideBound(divisionOf(s, scaled), count)
}

// withPinnedFromZero returns the starts, with the pin's part for each member that is at zero. No HorizontalPodAutoscaler
// would raise that.
func withPinnedFromZero(s *Snapshot, w *workload, d *draft) map[string]int32 {
	if len(w.pinned) == 0 {
		return d.record.Starts
	}
	starts := maps.Collect(maps.All(d.record.Starts))
	for cluster, part := range w.pinned {
		report := s.Delivery.Reports[cluster]
		if part > starts[cluster] && report.Fresh && report.Copy != nil && report.Copy.Own(1) == 0 {
			starts[cluster] = part
		}
	}
	return starts
}

// frozenCounts returns the highest count that each member has reported since a freeze began. A silent member keeps the one
// that it has here, and gets none from before the freeze, since its count may have changed unseen.
func frozenCounts(s *Snapshot, w *workload, d *draft, now time.Time, fx *effects) map[string]int32 {
	if !w.retains || len(s.Autoscalers) == 0 || freezeAt(s, now, fx) == nil {
		return nil
	}
	if pin := windows.PinOn(s.Template); pin != nil && now.Before(pin.Until) {
		fx.wakeAt(pin.Until)
		return nil
	}
	frozen := map[string]int32{}
	for cluster := range bindings.Present(d.Binding, d.record) {
		if kept, known := d.record.Frozen[cluster]; known {
			frozen[cluster] = kept
		}
		if count, known := d.record.Counts[cluster]; known && s.Delivery.Reports[cluster].Fresh {
			frozen[cluster] = max(frozen[cluster], count)
		}
	}
	return frozen
}

// recheckAutoscalers asks for a decision on the template's autoscalers if their bounds may have changed with its plan.
func recheckAutoscalers(s *Snapshot, w *workload, before version, d *draft, o Outcome, fx *effects) {
	if len(s.Autoscalers) == 0 {
		return
	}
	earlier := s.Delivery.origin()
	hasOtherLimit := earlier.Template != o.Plan.Origin.Template || earlier.Window != o.Plan.Origin.Window
	mayHaveOtherParts := len(o.Writes) > 0 && len(w.limits) > 0 && w.retains
	if hasOtherLimit || mayHaveOtherParts || !maps.Equal(before.record.Frozen, d.record.Frozen) {
		for _, autoscaler := range s.Autoscalers {
			fx.recheck(autoscaler.Ref)
		}
	}
}
