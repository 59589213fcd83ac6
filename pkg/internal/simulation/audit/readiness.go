package audit

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// isRolledOut is true for a copy that runs exactly its count of ready pods, all of its present version.
func isRolledOut(object *unstructured.Unstructured) bool {
	return object != nil && looksRolledOut(object) && numberOf(field(object, "status", "readyReplicas")) >= replicasOf(object)
}

// looksRolledOut is the verdict of kubectl rollout status.
func looksRolledOut(object *unstructured.Unstructured) bool {
	status := func(name string) int { return numberOf(field(object, "status", name)) }
	if status("observedGeneration") < int(object.GetGeneration()) {
		return false
	}
	if object.GetKind() == statefulSetKind {
		return status("readyReplicas") >= replicasOf(object) && field(object, "status", "currentRevision") == field(object, "status", "updateRevision")
	}
	updated := status("updatedReplicas")
	return updated >= replicasOf(object) && status("replicas") <= updated && status("availableReplicas") >= updated
}

// ready counts the ready pods of all copies.
func (t *template) ready() int {
	var sum int
	for _, held := range t.copies {
		sum += readyOf(held.object)
	}
	return sum
}

// noteReadiness records what a member could now truly be said to contribute to its template.
func (a *Auditor) noteReadiness(t *template, member string) {
	held := t.copies[member]
	note := func(count int) {
		if !slices.Contains(held.readyWith, count) {
			held.readyWith = append(held.readyWith, count)
		}
	}
	if !t.isPlacedIn(member) {
		note(notPlaced)
	}
	// A StatefulSet that still drains more pods than it needs is ready with those that are both ready and up to date.
	status := func(name string) int { return numberOf(field(held.object, "status", name)) }
	observed := held.object != nil && status("observedGeneration") == int(held.object.GetGeneration())
	if t.kind == statefulSetKind && observed && (imagesOf(held.object) == imagesOf(t.object) || a.isAltered(t)) {
		note(max(0, status("readyReplicas")+status("updatedReplicas")-status("replicas")))
	}
	if held.object != nil && held.rolledOut && (imagesOf(held.object) == imagesOf(t.object) || a.isAltered(t)) {
		note(held.given)
		if isRolledOut(held.object) {
			note(replicasOf(held.object))
		}
	}
}

// notPlaced stands in readyWith for a member that is no part of the placement.
const notPlaced = -1

// checkReady judges a status that Tideway has written on a template. A report takes time to arrive, so it is enough that
// each member has been ready with its part at some time since the edit.
func (a *Auditor) checkReady(t *template) {
	if !isLive(t.object) || !looksRolledOut(t.object) || t.awaitsStages() {
		return
	}
	count := replicasOf(t.object)
	// Windows, overrides and the members' own autoscalers give copies other counts than their shares of this one.
	anyCount := t.recent.retained || a.isAltered(t) || len(a.namespace(t.namespace).windows) > 0

	sums, whole, everywhere := []int{0}, false, true
	parts := map[string][]int{}
	for _, member := range a.members {
		readyWith := t.copies[member].readyWith
		parts[member] = readyWith
		var next []int
		for _, part := range readyWith {
			for _, sum := range sums {
				next = append(next, sum+max(part, 0))
			}
		}
		slices.Sort(next)
		sums = slices.Compact(next)
		whole = whole || slices.Contains(readyWith, count)
		everywhere = everywhere && (slices.Contains(readyWith, count) || slices.Contains(readyWith, notPlaced))
	}
	// In one cluster too, kubectl does not wait for a StatefulSet's extra pods to go.
	enough := t.kind == statefulSetKind && (count == 0 || len(sums) > 0 && slices.Max(sums) >= count)
	ready := enough || slices.Contains(sums, count) || whole && everywhere || anyCount && len(sums) > 0
	a.check(ReadyIsTrue, ready, "generation %d of %s is called ready with %d of %s, but the members have been ready only with %v",
		t.object.GetGeneration(), t.key, count, imagesOf(t.object), parts)
}

// awaitsStages is true for a staged StatefulSet whose status keeps clients waiting by its count of updated pods, which they
// go by if it has a partition. Its revisions are equal while every member is at rest, on whichever it has.
func (t *template) awaitsStages() bool {
	partition := field(t.object, "spec", "updateStrategy", "rollingUpdate", "partition")
	return t.isStaged() && partition != nil && numberOf(field(t.object, "status", "updatedReplicas")) < replicasOf(t.object)-numberOf(partition)
}

// checkMove judges a write of Tideway's that takes ready pods away.
func (a *Auditor) checkMove(t *template, change Change, readyBefore int) {
	r, n := t.recent, a.namespace(t.namespace)
	if t.ready() >= readyBefore || r.disturbed || r.retained || t.watched || n.sleeps() || a.isAltered(t) {
		return
	}
	floor := min(r.readyAtRest, r.lowest, n.lowestAwake(r.lowest))
	if floor > 0 && r.moved {
		a.check(MoveDoesNotDip, t.ready() >= floor, "%s fell from %d to %d in %s, which leaves %d ready where there should be %d",
			t.key, replicasOf(change.Old), replicasOf(change.New), change.Cluster, t.ready(), floor)
	}
}
