package audit

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// order is a pin or a freeze.
type order struct {
	until time.Time
	// count is a pin's. stopsAll and namespace are a freeze's, and the namespace is empty for the fleet.
	count     int
	stopsAll  bool
	namespace string
	// known is true if it has not been edited since the last rest, so that every controller has heard of it.
	known bool
}

func orderOf(object *unstructured.Unstructured) *order {
	until, _ := time.Parse(time.RFC3339, textOf(field(object, "spec", "until"))) // the schema requires it
	return &order{until: until, count: replicasOf(object), stopsAll: field(object, "spec", "stops") == "All", namespace: object.GetNamespace()}
}

func (o *order) binds(now time.Time) bool { return o.known && now.Before(o.until) }

// onCall is what pins and freezes mean for one template.
type onCall struct {
	// pins are by name.
	pins map[string]*order
	// byHand is true if a person has done something since the last rest that moves the count in spite of a freeze.
	byHand bool
	// repinned is true if a pin has been made, edited or deleted since then.
	repinned bool
	// edits counts the users' edits of the count. A pin gives way to one who keeps putting a count back.
	edits int
	// kept are the counts that a freeze may keep in place of the base. It is nil until there has been a freeze.
	kept sets.Set[int]
}

// seePin has the other checks take a pin for a window with one count, which a freeze may keep open.
func (a *Auditor) seePin(change Change) {
	if !change.edits() {
		return
	}
	pin := change.object()
	t, n, name := a.targetOf(pin), a.namespace(pin.GetNamespace()), "ScalingPin "+pin.GetName()
	t.onCall.byHand, t.onCall.repinned, t.recent.stirred = true, true, true
	if t.onCall.pins == nil {
		t.onCall.pins = map[string]*order{}
	}
	delete(t.onCall.pins, name)
	if change.New == nil {
		n.withdraw(name)
	}
	if isLive(change.New) {
		o := orderOf(pin)
		t.onCall.pins[name] = o
		n.windows = append(n.windows, window{plan: name, floor: o.count, ceiling: o.count, sleep: o.count == 0, until: o.until})
	}
	a.reconsiderAll()
}

func (a *Auditor) seeFreeze(change Change) {
	if !change.edits() {
		return
	}
	k := keyOf(change.object())
	delete(a.freezes, k)
	if isLive(change.New) {
		a.freezes[k] = orderOf(change.New)
	}
	a.wasFrozen = true
	for _, t := range a.ordered {
		t.recent.stirred = true
		a.noteKept(t)
	}
	a.reconsiderAll()
}

// noteKept is called before anything replaces a template's count or its bases.
func (a *Auditor) noteKept(t *template) {
	if !a.wasFrozen {
		return
	}
	if t.onCall.kept == nil {
		t.onCall.kept = sets.New[int]()
	}
	t.onCall.kept.Insert(t.count.bases()...).Insert(replicasOf(t.object), t.count.written)
}

// freezeExplains says whether a count may be one that a freeze keeps, or what a window makes of that.
func (a *Auditor) freezeExplains(t *template, count int) bool {
	n := a.namespace(t.namespace)
	return slices.ContainsFunc(t.onCall.kept.UnsortedList(), func(kept int) bool { return kept == count || n.canMake(kept, count) })
}

// seeCountOnCall judges a change of a template's count.
func (a *Auditor) seeCountOnCall(t *template, change Change) {
	from, to, now := replicasOf(change.Old), replicasOf(change.New), a.clock.Now()
	if change.Actor != Tideway && (change.Old == nil || change.New == nil || from != to) {
		t.onCall.byHand = true
		t.onCall.edits++
	}
	if change.Actor != Tideway || change.New == nil || !a.countIsTheHubs(t) {
		return
	}
	if pinned, found := t.onCall.pinned(now); found && from != to {
		a.check(PinIsKept, to == pinned, "%s is pinned at %d, and was set to %d", t.key, pinned, to)
	}
	if t.onCall.byHand || from == to && !change.differ("metadata", "annotations") {
		return
	}
	for _, freeze := range a.freezesOf(t) {
		a.check(FreezeIsKept, to == from || to > from && !freeze.stopsAll, "%s went from %d to %d during a freeze", t.key, from, to)
	}
}

// countIsTheHubs is false if the count shows the members' own, or if holds and gates act on it.
func (a *Auditor) countIsTheHubs(t *template) bool {
	return !t.recent.retained && label(t.object, retainLabel) == "" && !a.isGated(t)
}

// freezesOf returns those that bind Tideway now, in order.
func (a *Auditor) freezesOf(t *template) (freezes []*order) {
	for _, k := range slices.SortedFunc(maps.Keys(a.freezes), func(a, b key) int { return strings.Compare(a.String(), b.String()) }) {
		if freeze := a.freezes[k]; freeze.binds(a.clock.Now()) && (freeze.namespace == "" || freeze.namespace == t.namespace) {
			freezes = append(freezes, freeze)
		}
	}
	return freezes
}

// pinned returns the highest pin that binds Tideway now.
func (c *onCall) pinned(now time.Time) (count int, found bool) {
	for _, pin := range c.pins {
		if pin.binds(now) && !c.repinned {
			count, found = max(count, pin.count), true
		}
	}
	return count, found
}

// restOnCall checks that each pinned template has its count, and that its copies run that.
func (a *Auditor) restOnCall() {
	for _, freeze := range a.freezes {
		freeze.known = true
	}
	for _, t := range a.ordered {
		t.onCall.byHand, t.onCall.repinned = false, false
		for _, pin := range t.onCall.pins {
			pin.known = true
		}
		pinned, found := t.onCall.pinned(a.clock.Now())
		if !found || !t.isWorkload() || !isLive(t.object) || !a.countIsTheHubs(t) {
			continue
		}
		const conceded = 3
		count := replicasOf(t.object)
		a.check(PinIsKept, count == pinned || t.onCall.edits > conceded, "%s is pinned at %d, and rests at %d", t.key, pinned, count)
		if t.binding != nil && t.isSettled() {
			bound := replicasOf(t.binding)
			a.check(PinIsKept, bound == pinned, "%s is pinned at %d, and its binding rests at %d", t.key, pinned, bound)
		}
	}
}
