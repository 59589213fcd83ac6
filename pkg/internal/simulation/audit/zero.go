package audit

// queue is what is known of a workload whose FederatedHPA may take it to zero.
type queue struct {
	// isEmpty is false for a queue that has work, or of which there is no data. wasEmpty is true if it has been empty since the
	// last rest.
	isEmpty, wasEmpty bool
	// stoppedByUser is true while the last edit of the count is one to zero, and stoppedByTideway while Tideway has made the last
	// change, and that was to zero.
	stoppedByUser, stoppedByTideway bool
}

// SeeQueue takes the state of the queue that sizes a workload.
func (a *Auditor) SeeQueue(kind, namespace, name string, isEmpty bool) {
	t := a.template(key{kind, namespace, name})
	if t.queue == nil {
		t.queue = &queue{}
	}
	t.queue.isEmpty = isEmpty
	t.queue.wasEmpty = t.queue.wasEmpty || isEmpty
	t.count.wasZero = t.count.wasZero || isEmpty
}

// StoppedByAutoscaler is true for a workload at a zero that only its FederatedHPA can have set.
func (a *Auditor) StoppedByAutoscaler(kind, namespace, name string) bool {
	t := a.template(key{kind, namespace, name})
	return t.queue != nil && t.queue.stoppedByTideway && a.hasOnlyAutoscaler(t)
}

// hasOnlyAutoscaler is false once a rule, a window, a pin or a hold may have written the template's count.
func (a *Auditor) hasOnlyAutoscaler(t *template) bool {
	mayBeHeld := a.standalone && t.watched
	return !a.hadWindowsOrRules && !mayBeHeld
}

// seeZero takes every change on the hub.
func (a *Auditor) seeZero(change Change) {
	switch change.object().GetKind() {
	case "ScalingPlan", "ScalingPin", "CronFederatedHPA", "CronHPA":
		a.hadWindowsOrRules = true
	}
	t := a.templates[keyOf(change.object())]
	if t == nil || t.queue == nil || change.New == nil {
		return
	}
	q, before, count := t.queue, replicasOf(change.Old), replicasOf(change.New)
	switch {
	case change.Old != nil && count == before:
		return
	case change.Actor != Tideway:
		q.stoppedByUser, q.stoppedByTideway = count == 0, false
		return
	}
	q.stoppedByTideway = count == 0
	switch {
	case !a.hasOnlyAutoscaler(t):
	case count == 0:
		a.check(ZeroIsEarned, q.wasEmpty, "%s was taken to zero, though its queue has had work or no data all along", t.key)
	case before == 0:
		a.check(ZeroIsEarned, !q.stoppedByUser, "%s was woken from a zero that a user had set", t.key)
	}
}

func (a *Auditor) restQueues() {
	for _, t := range a.ordered {
		if t.queue != nil {
			t.queue.wasEmpty = t.queue.isEmpty
		}
	}
}
