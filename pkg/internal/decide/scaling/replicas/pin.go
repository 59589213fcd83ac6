package replicas

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

// Pin is a ScalingPin. The one that a target keeps to is in its Record, which is how the binding learns of it.
type Pin struct {
	Name     string    `json:"name"`
	Replicas int32     `json:"replicas"`
	Created  time.Time `json:"created,omitzero"`
	Until    time.Time `json:"until"`
	// Target is the workload's UID, so that a record that was copied to another object pins nothing.
	Target types.UID `json:"target,omitempty"`
}

// PinOf takes the UID of the pin's workload.
func PinOf(pin *scalingv1alpha1.ScalingPin, target types.UID) Pin {
	return Pin{Name: pin.Name, Replicas: pin.Spec.Replicas, Created: pin.CreationTimestamp.UTC(), Until: pin.Spec.Until.UTC(), Target: target}
}

// Limit allows only the pin's count. A pin at zero is a sleep.
func (p Pin) Limit() Limit {
	return Limit{Pin: p.Name, Min: p.Replicas, Max: p.Replicas, Sleep: p.Replicas == 0}
}

// PinAt returns the pin that wins at a time, or nil. That is the highest, and then the one that lasts longest.
func PinAt(pins []Pin, now time.Time) *Pin {
	inEffect := slices.DeleteFunc(slices.Clone(pins), func(p Pin) bool { return !now.Before(p.Until) })
	if len(inEffect) == 0 {
		return nil
	}
	return new(slices.MaxFunc(inEffect, func(a, b Pin) int {
		return cmp.Or(cmp.Compare(a.Replicas, b.Replicas), a.Until.Compare(b.Until), cmp.Compare(b.Name, a.Name))
	}))
}

// expiredPin returns the pin in a Record, with the count that it had there, if that has since expired and nobody has made
// another. A pin that somebody deletes, edits or replaces ends at once, since that is nothing automatic.
func expiredPin(stored *Pin, pins []Pin, now time.Time) *Pin {
	i := slices.IndexFunc(pins, func(pin Pin) bool { return stored != nil && pin.Name == stored.Name })
	if i < 0 || now.Before(pins[i].Until) {
		return nil
	}
	expired := pins[i]
	if slices.ContainsFunc(pins, func(pin Pin) bool { return now.Before(pin.Until) && !pin.Created.Before(expired.Until) }) {
		return nil
	}
	expired.Replicas = stored.Replicas
	return &expired
}

// pinInMembers returns the pin that members with counts of their own keep to, or nil. One that has expired lasts until a freeze
// ends. stored is the Record's.
func pinInMembers(stored *Pin, orders Orders, now time.Time) *Pin {
	next, freeze := PinAt(orders.Pins, now), FreezeAt(orders.Freezes, now)
	expired := expiredPin(stored, orders.Pins, now)
	switch {
	case expired == nil || freeze == nil:
	case next != nil && !freeze.Allows(expired.Replicas, next.Replicas):
		return expired
	case next == nil && (expired.Replicas > 0 || freeze.All):
		return expired
	}
	return next
}
