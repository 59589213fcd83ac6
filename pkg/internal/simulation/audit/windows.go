package audit

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// namespace is what may bear on any workload in one.
type namespace struct {
	// overridden is true once it has had an OverridePolicy.
	overridden bool
	// retagging has the members whose images each of those changes, and retagged all that have been so since the last rest.
	retagging map[key]sets.Set[string]
	retagged  sets.Set[string]
	// windows are those of its ScalingPlans that may have been open since the last rest, or may open.
	windows []window
}

type window struct {
	plan string
	// floor and ceiling are zero if there is none.
	floor, ceiling    int
	sleep, perCluster bool
	// until is zero for a window that comes again.
	until time.Time
	// withdrawn is true once its plan has been edited or deleted.
	withdrawn bool
}

func (a *Auditor) namespace(name string) *namespace {
	if a.namespaces[name] == nil {
		a.namespaces[name] = &namespace{retagging: map[key]sets.Set[string]{}, retagged: sets.New[string]()}
	}
	return a.namespaces[name]
}

func (a *Auditor) seePlan(change Change) {
	if !change.edits() {
		return
	}
	plan := change.object()
	n := a.namespace(plan.GetNamespace())
	// An invalid plan keeps the bounds that it had, so only its deletion is sure to end them.
	if change.New == nil {
		n.withdraw(plan.GetName())
	}
	for _, spec := range listOf(field(change.New, "spec", "windows")) {
		until, _ := time.Parse(time.RFC3339, textOf(within(spec, "until"))) // none is zero
		n.windows = append(n.windows, window{
			plan:       plan.GetName(),
			floor:      numberOf(within(spec, "minReplicas")),
			ceiling:    numberOf(within(spec, "maxReplicas")),
			sleep:      within(spec, "sleep") == true || within(spec, "maxReplicas") == int64(0),
			perCluster: within(spec, "perCluster") != nil,
			until:      until,
		})
	}
	letsGo := !isLive(change.New) || change.differ("spec", "pausedUntil") || change.differ("spec", "suspend")
	for _, t := range a.ordered {
		t.recent.stirred = t.recent.stirred || t.namespace == plan.GetNamespace()
		t.onCall.byHand = t.onCall.byHand || t.namespace == plan.GetNamespace() && letsGo
	}
	a.reconsiderAll()
}

func (n *namespace) withdraw(plan string) {
	for i := range n.windows {
		n.windows[i].withdrawn = n.windows[i].withdrawn || n.windows[i].plan == plan
	}
}

func (n *namespace) rest(now time.Time) {
	n.retagged.Clear()
	for _, members := range n.retagging {
		n.retagged = n.retagged.Union(members)
	}
	// Levels take their turns after a window has closed, and may each wait for ten minutes.
	const lingering = time.Hour
	n.windows = slices.DeleteFunc(n.windows, func(w window) bool {
		return w.withdrawn || !w.until.IsZero() && now.Sub(w.until) > lingering
	})
}

// lowers says whether a window can lower a count.
func (n *namespace) lowers() bool {
	return slices.ContainsFunc(n.windows, func(w window) bool { return w.sleep || w.ceiling > 0 })
}

// highestFloorPerCluster is how far a window can raise a copy. Its end is a decrease that the template does not show.
func (n *namespace) highestFloorPerCluster() int {
	var highest int
	for _, w := range n.windows {
		if w.perCluster {
			highest = max(highest, w.floor)
		}
	}
	return highest
}

func (n *namespace) sleeps() bool {
	return slices.ContainsFunc(n.windows, func(w window) bool { return w.sleep })
}

// lowestAwake is the least above zero that the windows can make of a count. Zero itself takes no copy away.
func (n *namespace) lowestAwake(count int) int {
	const plenty = 1 << 20
	lowest := plenty
	if count > 0 {
		lowest = count
	}
	for _, w := range n.windows {
		if w.ceiling > 0 {
			lowest = min(lowest, w.ceiling)
		}
		if w.floor > count {
			lowest = min(lowest, w.floor)
		}
	}
	return lowest
}

func (n *namespace) highestFloor() int {
	var highest int
	for _, w := range n.windows {
		highest = max(highest, w.floor)
	}
	return highest
}

// canMake says whether some window turns a base into a count.
func (n *namespace) canMake(base, count int) bool {
	return slices.ContainsFunc(n.windows, func(w window) bool {
		return count > base && count == w.floor || count < base && count == w.ceiling && (w.ceiling > 0 || w.sleep) || count == 0 && w.sleep
	})
}

// isAltered is true if a copy's count or pods may rightly differ from its share of the template's.
func (a *Auditor) isAltered(t *template) bool {
	n := a.namespace(t.namespace)
	return a.customized || n.overridden || slices.ContainsFunc(n.windows, func(w window) bool { return w.perCluster })
}

func (a *Auditor) seeWatchdog(change Change) {
	for _, dependent := range listOf(field(change.New, "spec", "dependentResourceInfos")) {
		a.referredTo(change.New.GetNamespace(), within(dependent, "ref")).watched = true
	}
}

// neverGotItsShare is true for a copy that was added during a sleep, if the template lost its policy before it woke. Its
// replicas were to come from the copies that ran before, and those have them back.
func (a *Auditor) neverGotItsShare(t *template, held *memberCopy) bool {
	runs := func(member string) bool {
		return t.copies[member].object != nil && replicasOf(t.copies[member].object) > 0
	}
	return !held.hadShare && t.object != nil && len(a.policiesOf(t.key, t.object)) == 0 && slices.ContainsFunc(a.members, runs)
}

// checkRestored judges the copies that are left at the end, whether or not they are still the hub's.
func (a *Auditor) checkRestored(t *template) {
	if !t.existed || !t.isWorkload() && t.kind != "CronJob" && t.kind != "HorizontalPodAutoscaler" {
		return
	}
	for _, member := range a.members {
		held := t.copies[member]
		if !held.wasLowered || held.object == nil || held.abandoned {
			continue
		}
		marked := isMarkedLowered(held.object)
		asleep := t.isWorkload() && replicasOf(held.object) == 0 && !held.mayBeEmpty && !t.count.wasZero && !a.neverGotItsShare(t, held)
		a.check(LoweredIsRestored, !marked && !asleep, "%s is left lowered in %s, with %d replicas and the annotations %v",
			t.key, member, replicasOf(held.object), held.object.GetAnnotations())
	}
}
