package scale

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// restrain returns the pin and the freeze that a workload's count keeps to.
func (s Snapshot) restrain(t target, in replicas.Input) replicas.Restraint {
	_, counted := in.Live[replicas.Count]
	if !t.usable() || !counted || IsCopy(s.Target.Object, s.Standalone) || s.RolloutOperator != "" {
		return replicas.Restraint{}
	}
	orders := s.orders(t.record)
	orders.Pins = slices.DeleteFunc(orders.Pins, func(pin replicas.Pin) bool { return s.whyUnpinnable(t, pin.Replicas) != "" })
	if t.retained {
		return in.RestrainForMembers(orders)
	}
	var inForce replicas.Windows
	if t.record.Pin != nil {
		limits := windows.OfPlans(s.Plans, s.Target.Object)
		inForce = replicas.Windows{Fleet: limits.Fleet(), Clusters: limits.InClusters()}
	}
	return in.Restrain(orders, inForce)
}

// keep is Restraint.Keep, but a count that a freeze keeps from an expired pin becomes the base of a standalone cluster's workload
// with a HorizontalPodAutoscaler. That goes on from there, so the earlier base says nothing of the load when the freeze ends.
func (s Snapshot) keep(t target, in replicas.Input, d *replicas.Decision) (base int32) {
	base = t.restraint.Keep(in, d)
	ended := in.Record.Pin
	keepsPinsCount := ended != nil && d.Record.Pin == nil && d.Record.Frozen != nil && base == ended.Replicas
	isAutoscaled := s.Standalone && len(s.HPAs) > 0 && base > 0 && d.Wanted(in) > 0
	if keepsPinsCount && isAutoscaled {
		d.Write, d.Record.Frozen = replicas.Values{replicas.Count: base}, nil
	}
	return base
}

// refusalOfFreeze is for a count behind /scale, which has no record to keep what is due. Its source is told, and asks again.
func (s Snapshot) refusalOfFreeze(t target, in replicas.Input, d replicas.Decision) error {
	freeze := t.restraint.Freeze
	if count, set := d.Write[replicas.Count]; set && !s.Target.KeepsRecord() && !freeze.Allows(in.Live[replicas.Count], count) {
		return errors.New(t.restraint.Wait(count).Message)
	}
	return nil
}

// limitOfHPA is what a standalone cluster's HorizontalPodAutoscaler keeps to: its workload's window or pin, and a freeze. One
// that a controller owns gets no bounds for a freeze, because that controller would put its own back. KEDA's gets none at all.
func (s Snapshot) limitOfHPA(now time.Time) replicas.Limit {
	if !s.Autoscaled.Exists() || targets.ScaledObjectOver(s.Target.Object) != "" {
		return replicas.Limit{}
	}
	limit := windows.Resolve(s.Plans, s.Autoscaled.Object).Fleet()
	count, counted := s.Autoscaled.sizes()[replicas.Count]
	if !counted || metav1.GetControllerOf(s.Target.Object) != nil {
		return limit
	}
	return replicas.FreezeAt(s.Freezes, now).Bound(limit, count)
}

// nextRelease is when a pin or a freeze that has changed the target ends, or zero.
func (s Snapshot) nextRelease(r result) time.Time {
	pin := r.target.restraint.Pin
	keepsExpiredPin := pin != nil && !r.in.Now.Before(pin.Until)
	if r.decision.Record.Narrowed != nil || r.refused != nil || keepsExpiredPin {
		return replicas.FreezeAt(s.Freezes, r.in.Now).End()
	}
	return r.target.restraint.End(r.decision.Record, r.in.Now)
}
