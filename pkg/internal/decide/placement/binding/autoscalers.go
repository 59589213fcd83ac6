package binding

import (
	"reflect"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// This file is about a template that is a HorizontalPodAutoscaler or a ScaledObject. Its copies keep to the windows, the pin,
// the freeze and the holds of its target. restrain.go has the target's side of that.

// kedaDefaultMax is the maxReplicaCount of a ScaledObject that has none.
const kedaDefaultMax = 100

// fleetBounds are what an autoscaler's target is kept to. The maps are by cluster.
type fleetBounds struct {
	limits windows.Limits
	// least and most are the parts of the bounds that windows set for the whole fleet. They are nil unless the target is divided.
	least, most map[string]int32
	// pinned are the parts of a pin's count, and pinExpired is true if only a freeze keeps that pin.
	pinned     map[string]int32
	pinExpired bool
	// frozen are the counts that a freeze keeps.
	frozen map[string]int32
	freeze *replicas.Freeze
	// held are the clusters in which a Watchdog has the target at zero. They are needed only for a ScaledObject.
	held sets.Set[string]
}

// boundsOfTarget returns nil if nothing bounds the autoscaler's target.
func boundsOfTarget(s *Snapshot, now time.Time, fx *effects) *fleetBounds {
	ref := targets.ReadAutoscaler(s.Template).Target
	if ref.Name == "" {
		return nil
	}
	scaled := s.Lookup.BindingOf(ref)
	if scaled == nil && len(s.ScalingPlans) == 0 {
		return nil // so that the target's kind need not be watched
	}
	found := s.Lookup.Objects(ref)
	if len(found) == 0 {
		return nil
	}
	target := found[0]
	b := &fleetBounds{limits: windows.Resolve(s.ScalingPlans, target)}
	if scaled != nil {
		b.divide(s, target, scaled, now, fx)
	}
	if scaled != nil && s.Ref.GroupKind == targets.ScaledObject {
		b.held = heldClusters(s, target, scaled, fx)
	}
	if len(b.limits) == 0 && b.freeze == nil && len(b.held) == 0 {
		return nil
	}
	return b
}

// heldClusters leaves out those whose copy ignores Watchdogs. The template stands in for a copy that has not been reported.
func heldClusters(s *Snapshot, target *unstructured.Unstructured, scaled *bindings.Binding, fx *effects) sets.Set[string] {
	ref := model.RefOf(target)
	held := sets.New(s.Lookup.HeldIn(ref)...)
	if len(held) == 0 {
		return nil
	}
	if held.Has("") {
		held = sets.KeySet(sharesOf(scaled.Spec.Clusters))
	}
	fx.follow(ref)
	reports, templateIgnores := s.Lookup.Delivery(ref).Reports, replicas.InstanceOf(target, nil).Ignored
	for cluster := range held {
		ignores := templateIgnores
		if reported := reports[cluster].Copy; reported != nil {
			ignores = reported.Ignored
		}
		if ignores {
			held.Delete(cluster)
		}
	}
	return held
}

// divide adds each cluster's parts, by the target's binding.
func (b *fleetBounds) divide(s *Snapshot, target *unstructured.Unstructured, scaled *bindings.Binding, now time.Time, fx *effects) {
	record, _ := bindings.ReadRecord(scaled) // the target's own decision tells of one that cannot be read
	if len(record.Frozen) > 0 {
		b.frozen, b.freeze = record.Frozen, freezeAt(s, now, fx)
	}
	switch pin := windows.PinOn(target); {
	case pin != nil:
		b.pinned = pinParts(s, pin.Replicas, scaled, record.Pinned)
		b.pinExpired = b.freeze != nil && !now.Before(pin.Until)
		b.limits = b.limits.WithPinParts(b.pinned)
	case len(b.limits) > 0 && placement.Divided(scaled.Spec.Placement):
		in, limit := divisionOf(s, scaled), b.limits.Fleet().Awake()
		b.least, b.most = placement.DivideBound(in, limit.Min), placement.DivideBound(in, limit.Max)
	}
}

// divisionOf is the input for dividing a bound as a workload is divided.
func divisionOf(s *Snapshot, scaled *bindings.Binding) placement.Input {
	in := placement.Input{UID: scaled.Spec.Resource.UID, Placement: *scaled.Spec.Placement, Current: scaled.Spec.Clusters}
	in.Clusters = s.Fleet.under(scaled.Spec.Placement, namesOf(in.Current))
	return in
}

// memberBounds are what one member's autoscaler is kept to.
type memberBounds struct {
	// windows are applied in their order.
	windows []replicas.Limit
	// stopped is true under a sleep or a hold.
	stopped bool
	// pinned is the member's part of a pin, or zero. pinIsFloor lets the count grow beyond that.
	pinned     int32
	pinIsFloor bool
	// frozen is the count that a freeze keeps, or nil. frozenAll stops its increases too.
	frozen    *int32
	frozenAll bool
}

func (b *fleetBounds) in(cluster string) memberBounds {
	local := b.limits.In(cluster)
	m := memberBounds{stopped: local.Sleep || b.held.Has(cluster), pinned: b.pinned[cluster], frozenAll: b.freeze.StopsIncreases()}
	m.pinIsFloor = b.pinExpired && !m.frozenAll
	if count, known := b.frozen[cluster]; known && b.freeze != nil {
		m.frozen = &count
	}
	if !b.limits.Pinned() {
		m.windows = []replicas.Limit{b.partOfWindow(cluster), local.Awake()}
	}
	return m
}

// partOfWindow is what one member's autoscaler gets of the bounds for the whole fleet. Each may run at least one.
func (b *fleetBounds) partOfWindow(cluster string) replicas.Limit {
	limit := b.limits.Fleet().Awake()
	if b.least == nil {
		return limit
	}
	limit.Min = b.least[cluster]
	if limit.Max > 0 {
		limit.Max = max(1, b.most[cluster])
	}
	return limit
}

// apply changes a member's manifest, and returns what to put back if the hub lets go of it.
func (m memberBounds) apply(object *unstructured.Unstructured) (render.Lowered, error) {
	isHPA := object.GroupVersionKind().GroupKind() == targets.HPA
	unbounded, own := object.DeepCopy(), render.SettingsOf(object)
	bounded := m.forScaledObject(own)
	if isHPA {
		bounded = m.forHPA(own)
	}
	if reflect.DeepEqual(bounded, own) {
		return render.Lowered{}, nil
	}
	err := bounded.PutOn(object)
	if isHPA && m.pinned == 0 && m.frozen == nil {
		return render.Compare(object, unbounded, nil), err
	}
	return render.Lowered{Autoscaler: &own}, err
}

// narrow returns an autoscaler's bounds under the windows, the pin and the freeze. A freeze keeps no count beyond the
// autoscaler's own maximum, which only a person can have lowered meanwhile.
func (m memberBounds) narrow(least, most int32) (_, _ int32) {
	if m.pinned > 0 && !m.pinIsFloor {
		return m.pinned, m.pinned
	}
	for _, limit := range m.windows {
		least, most = limit.Clamp(least), limit.Clamp(most)
	}
	least, most = max(least, m.pinned), max(most, m.pinned)
	if count := ptr.Deref(m.frozen, 0); count > 0 {
		least = min(max(least, count), most)
		if m.frozenAll {
			most = least
		}
	}
	return least, most
}

// forHPA leaves a sleep or a hold to the target's own copy, since a HorizontalPodAutoscaler does nothing at zero.
func (m memberBounds) forHPA(own render.AutoscalerSettings) render.AutoscalerSettings {
	if own.Max == nil {
		return own // the member refuses it
	}
	least, most := m.narrow(ptr.Deref(own.Min, 1), *own.Max)
	return withBounds(own, least, most, 1, *own.Max)
}

func (m memberBounds) forScaledObject(own render.AutoscalerSettings) render.AutoscalerSettings {
	bounded := own
	switch {
	case m.stopped:
		// The hub takes the count to zero itself, through its drains, and remembers it.
		bounded.Paused, bounded.PausedReplicas = new("true"), nil
		return bounded
	case m.pinned > 0 && (!m.pinIsFloor || own.PausedReplicas != nil):
		bounded.PausedReplicas = new(strconv.Itoa(int(m.pinned)))
		return bounded
	}
	least, most := m.narrow(ptr.Deref(own.Min, 0), ptr.Deref(own.Max, kedaDefaultMax))
	bounded = withBounds(own, least, most, 0, kedaDefaultMax)

	// An idle count is below the minimum, so it would get past a floor. KEDA refuses one that is not.
	lowest, _ := m.narrow(ptr.Deref(own.Idle, least), most)
	if own.Idle != nil && (lowest > *own.Idle || least <= *own.Idle) {
		bounded.Idle = nil
	}
	if m.frozenAll && ptr.Equal(m.frozen, new(int32(0))) && lowest == 0 {
		bounded.Paused = new("true")
	}
	return bounded
}

// withBounds leaves out a field that is absent and has its default.
func withBounds(own render.AutoscalerSettings, least, most, defaultMin, defaultMax int32) render.AutoscalerSettings {
	if least != ptr.Deref(own.Min, defaultMin) {
		own.Min = &least
	}
	if most != ptr.Deref(own.Max, defaultMax) {
		own.Max = &most
	}
	return own
}
