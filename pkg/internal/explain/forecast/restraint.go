package forecast

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// frozenTimeline is a plan's bounds under freezes. Those depend on the bounds before them.
type frozenTimeline struct {
	timeline
	plan    *windows.Plan
	freezes []replicas.Freeze
	// invalid is true for a plan whose bounds only rise in any case.
	invalid bool
	inForce replicas.Limit
}

// underFreezes begins with the bounds in the plan's status. A plan from a file has none, and is taken to have those that are due.
func (o Objects) underFreezes(s *simulation, t timeline, plan *windows.Plan, cluster string) timeline {
	if replicas.FreezeAt(s.orders.Freezes, s.start) == nil {
		return t
	}
	frozen := &frozenTimeline{timeline: t, plan: plan, freezes: s.orders.Freezes, invalid: o.invalid.Has(plan.Name)}
	if !o.complete && len(plan.Status.Conditions) == 0 {
		frozen.inForce, _ = t.At(s.start)
		return frozen
	}
	workload := stubOf(s.Ref)
	workload.SetLabels(s.Labels)
	limits := windows.OfPlans([]windows.Plan{*plan}, workload)
	frozen.inForce = limits.Fleet()
	if cluster != "" {
		frozen.inForce = limits.In(cluster)
	}
	return frozen
}

func stubOf(ref model.Ref) *unstructured.Unstructured {
	workload := &unstructured.Unstructured{}
	workload.SetGroupVersionKind(ref.GroupKind.WithVersion("v1")) // only the group and the kind count
	workload.SetNamespace(ref.Namespace)
	workload.SetName(ref.Name)
	return workload
}

func (t *frozenTimeline) At(at time.Time) (limit replicas.Limit, early bool) {
	freeze := replicas.FreezeAt(t.freezes, at)
	pauseEnd := t.plan.PauseEnd()
	paused := t.plan.Spec.Suspend || pauseEnd != nil && at.Before(pauseEnd.Time)
	if paused || t.invalid && !freeze.StopsIncreases() {
		freeze = nil
	}
	if freeze.StopsIncreases() {
		return t.inForce, false
	}
	wanted, early := t.timeline.At(at)
	t.inForce = windows.UnderFreeze(t.inForce, wanted, freeze)
	return t.inForce, early && t.inForce.Window == wanted.Window
}

func (t *frozenTimeline) Edge(after time.Time) time.Time {
	return gates.Earlier(t.timeline.Edge(after), nextEnd(replicas.Orders{Freezes: t.freezes}, after))
}

// held is what the writer of replicas has stored of a workload, while there are pins or freezes.
type held struct {
	count  int32
	record replicas.Record
}

// restrainedAt is true until the last pin and freeze have expired.
func (s *simulation) restrainedAt(at time.Time) bool { return !nextEnd(s.orders, at).IsZero() }

// hold begins with the workload's record, or else with the count that the window gives.
func (s *simulation) hold(window replicas.Limit) *held {
	h := &held{record: replicas.Record{Base: new(s.Base), Pin: s.pin, Frozen: s.kept}}
	switch {
	case s.pin != nil:
		h.count = s.pin.Replicas
	case s.kept != nil:
		h.count = s.ownWindow(window).Clamp(s.kept.Base)
	default:
		h.count = s.ownWindow(window).Clamp(s.Base)
	}
	h.record.Written = new(h.count)
	return h
}

// ownWindow is the part of a window that acts on the workload itself, and not on its HorizontalPodAutoscaler.
func (s *simulation) ownWindow(window replicas.Limit) replicas.Limit {
	if s.bounds != nil && !s.overruled {
		return window.Asleep()
	}
	return window
}

// restrain does what the writer of replicas does under pins and freezes, once the rules have set the base. An autoscaler may take
// the count anywhere in the range that it returns, and is taken to move it no further than it must.
func (s *simulation) restrain(h *held, window replicas.Limit, at time.Time) (count Change, r replicas.Restraint) {
	freeze := replicas.FreezeAt(s.orders.Freezes, at)
	inForce := replicas.Windows{Fleet: window}
	for _, t := range s.perCluster {
		if limit, _ := t.At(at); limit.InForce() {
			inForce.Clusters = append(inForce.Clusters, limit)
		}
	}
	// The writer's own write brings another pass.
	for range 2 {
		in := replicas.Input{Live: replicas.Values{replicas.Count: h.count}, Record: h.record, Now: at}
		r = in.Restrain(s.orders, inForce)
		if s.retained {
			r = in.RestrainForMembers(s.orders)
		}
		d := replicas.Decision{Record: h.record, Write: replicas.Values{replicas.Count: s.Base}}
		base := r.Keep(in, &d)
		h.count, h.record = r.Limit(s.ownWindow(window)).Clamp(base), d.Record

		count = Change{Min: h.count, Max: h.count}
		isOn := s.bounds != nil && h.count > 0 && (s.Base > 0 || !s.overruled)
		mayWake := s.isIdle() && (h.count > 0 || !freeze.StopsIncreases())
		if r.Pin == nil && (isOn || mayWake) {
			bound := freeze.Bound(window, h.count)
			count = Change{Min: bound.Clamp(s.bounds[replicas.Min]), Max: bound.Clamp(s.bounds[replicas.Max])}
		}
		if scaled := min(max(h.count, count.Min), count.Max); scaled != h.count {
			s.Base, h.count, h.record.Frozen = scaled, scaled, nil
		}
		h.record.Base, h.record.Written = new(s.Base), new(h.count)
	}
	return count, r
}
