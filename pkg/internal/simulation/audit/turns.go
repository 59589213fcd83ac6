package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// edit is some content that a user has written for a workload. Reports and orders take time to arrive, so whatever has
// spoken for a member's turn at any time since then goes on doing so.
type edit struct {
	content
	made time.Time
	// exempt is true if the hub may send it everywhere at once.
	exempt bool
	// override is true for an image that an OverridePolicy gives.
	override bool
	// restarted is true if its rollout may have started more than once.
	restarted bool
	// approved and untested name stages.
	approved, untested sets.Set[string]
	// in is by member.
	in map[string]*trial
}

// trial is what has become of an edit in one member.
type trial struct {
	// due is true if the member's turn had come before a pause.
	due bool
	// arrived is true once it has had the edit, and started once its pods were to be replaced with that.
	arrived, started bool
	// healthy is when it first was with such pods, and relapsed is true if it has not been so ever since.
	healthy  time.Time
	relapsed bool
	// idle is true if it has had the edit and no replica.
	idle bool
	// passedOver is true if it has been no part of the placement, or the edit has not been for it.
	passedOver bool
	// unavailable is true if it has been out of reach or suspended, and refused if a write may have failed there.
	unavailable, refused bool
}

// stage has the members that belong to it.
type stage struct {
	rolloutv1alpha1.Stage
	members []string
}

// stagesUpTo returns the stages before a member's, and its own.
func (a *Auditor) stagesUpTo(strategy *rolloutv1alpha1.StrategySpec, member string) (earlier []stage, own stage) {
	left := a.members
	for _, spec := range strategy.Stages {
		isIn := func(name string) bool {
			return spec.Clusters == nil || len(spec.Clusters.ClusterNames) == 0 || slices.Contains(spec.Clusters.ClusterNames, name)
		}
		next := stage{spec, slices.DeleteFunc(slices.Clone(left), func(name string) bool { return !isIn(name) })}
		if isIn(member) {
			return earlier, next
		}
		earlier, left = append(earlier, next), slices.DeleteFunc(slices.Clone(left), isIn)
	}
	return earlier, stage{rolloutv1alpha1.Stage{Name: "rest"}, left}
}

func (a *Auditor) isUnavailable(t *template, member string) bool {
	allows, _ := a.limitOf(t, member)
	return !allows || a.isLeaving(member) || !a.clusters[member].Ready() || field(t.binding, "spec", "suspension") != nil
}

func (a *Auditor) noteCircumstancesOfAll() {
	for _, t := range a.ordered {
		a.noteCircumstances(t)
	}
}

// noteCircumstances notes what now lets a rollout go on without a member. Only the placement is taken from the binding.
func (a *Auditor) noteCircumstances(t *template) {
	if !t.isWorkload() || len(a.strategies) == 0 {
		return
	}
	s, n := &t.staging, a.namespace(t.namespace)
	s.unversioned = s.unversioned || t.binding != nil && field(t.binding, "spec", "propagateDeps") != true
	for _, member := range a.members {
		held := t.copies[member]
		held.unavailable = held.unavailable || a.isUnavailable(t, member)
		for _, k := range configMapsOf(held.object) {
			configMap := a.template(k)
			s.lacksConfigMap = s.lacksConfigMap || t.isPlacedIn(member) && configMap.existed && configMap.object == nil && configMap.binding == nil
		}
		for _, e := range s.edits {
			in := e.in[member]
			isOverridden := e.configMap == "" && !e.override && n.retagged.Has(member)
			in.passedOver = in.passedOver || isOverridden || t.binding != nil && !t.isPlacedIn(member)
			in.unavailable = in.unavailable || held.unavailable
			in.refused = in.refused || a.deliveryFailed
		}
	}
	for _, e := range s.edits {
		if e.configMap != "" && !e.exempt {
			configMap := a.template(key{configMapKind, t.namespace, e.configMap})
			e.exempt = s.unversioned || len(a.policiesOf(configMap.key, configMap.object)) > 0
		}
	}
}

// seeStagedCopy takes a change to a workload's copy, a ConfigMap or a Secret in a member, once that has been noted.
func (a *Auditor) seeStagedCopy(changed *template, change Change) {
	member := change.Cluster
	find := func(k key) *unstructured.Unstructured { return a.template(k).copies[member].object }
	for _, t := range a.ordered {
		held := t.copies[member].object
		if !t.isWorkload() || t != changed && !slices.Contains(configMapsOf(held), changed.key) {
			continue
		}
		for _, c := range contentOf(held, find) {
			if e := t.staging.find(c); e != nil {
				a.seeEditIn(t, e, change)
			}
		}
	}
	a.seeConfigOrder(changed, change)
}

func (a *Auditor) seeEditIn(t *template, e *edit, change Change) {
	member := change.Cluster
	in, held := e.in[member], t.copies[member].object
	// A new copy never waits, so it gets the candidate if the stable revision cannot be sent.
	hasNoChoice := t.staging.lacksConfigMap && change.Old == nil && change.New.GetKind() == t.kind
	if !in.arrived && change.Actor == Tideway && !a.customized && !e.exempt && !hasNoChoice && !a.followsAnotherWorkload(t, e, change) {
		a.checkTurn(t, e, member)
	}
	in.arrived = true
	restarts := t.staging.strategy == nil || ptr.Deref(t.staging.strategy.RestartOnConfigChange, true)
	in.started = in.started || !restarts || change.differ("spec", "template")
	in.idle = in.idle || replicasOf(held) == 0
	switch isHealthy := in.started && runsItsPods(held); {
	case isHealthy && in.healthy.IsZero():
		in.healthy = a.clock.Now()
	case !isHealthy && !in.healthy.IsZero():
		in.relapsed = true
	}
}

// runsItsPods is true for a copy that has replicas, and as many that are ready and up to date.
func runsItsPods(object *unstructured.Unstructured) bool {
	status := func(name string) int { return numberOf(field(object, "status", name)) }
	count := replicasOf(object)
	return count > 0 && status("observedGeneration") >= int(object.GetGeneration()) && min(status("readyReplicas"), status("updatedReplicas")) >= count
}

// followsAnotherWorkload is true if a shared ConfigMap may rightly have a form that this workload has not reached: where
// the workload is new or not placed, or where it has gone on to a later form.
func (a *Auditor) followsAnotherWorkload(t *template, e *edit, change Change) bool {
	if !a.isShared(t, key{configMapKind, t.namespace, e.configMap}) {
		return false
	}
	edits, member := t.staging.edits, change.Cluster
	isDue := func(later *edit) bool {
		return later.configMap == e.configMap && (later.exempt || later.in[member].due || a.awaited(t, later, member) == "")
	}
	return change.object().GetKind() != configMapKind || e.in[member].passedOver || slices.ContainsFunc(edits[slices.Index(edits, e)+1:], isDue)
}

func (a *Auditor) isShared(t *template, configMap key) bool {
	return slices.ContainsFunc(a.ordered, func(other *template) bool {
		return other != t && other.namespace == t.namespace && slices.ContainsFunc(other.staging.edits, func(e *edit) bool {
			return e.configMap != "" && e.configMap == configMap.name
		})
	})
}

// beginPause lets the turns that may have been given so far arrive, and no others.
func (a *Auditor) beginPause(t *template) {
	s := &t.staging
	if s.paused {
		return
	}
	s.paused = true
	for _, e := range s.edits {
		for member, in := range e.in {
			in.due = in.due || !e.exempt && a.awaited(t, e, member) == ""
		}
	}
}

// checkTurn judges the first time that a member has an edit.
func (a *Auditor) checkTurn(t *template, e *edit, member string) {
	awaited := a.awaited(t, e, member)
	if t.staging.paused && !e.in[member].due {
		awaited = cmp.Or(awaited, "the rollout is paused")
	}
	a.check(EditWaitsForItsTurn, awaited == "", "%s has %s in %s, though %s", t.key, e.content, member, awaited)

	// A member that catches up takes no slot, and a rollout that starts again frees them all.
	_, own := a.stagesUpTo(t.staging.strategy, member)
	if in := e.in[member]; len(own.members) == 1 || e.restarted || in.passedOver || in.unavailable {
		return
	}
	updating := slices.DeleteFunc(slices.Clone(own.members), func(other string) bool {
		in := e.in[other]
		isOver := !in.healthy.IsZero() || in.idle || in.passedOver || a.maySkip(t, in) || a.mayHaveFailed(t, e, in)
		return other != member && (!in.arrived || isOver)
	})
	slots, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(own.MaxConcurrent, new(intstr.FromInt32(1))), len(own.members), true) // nonsense is none
	a.check(ConcurrencyIsKept, len(updating) <= max(1, slots), "%s is getting %s in all of %v, and stage %s allows %d", t.key, e.content, updating, own.Name, slots)
}

// awaited says why a member's turn cannot have come, or nothing.
func (a *Auditor) awaited(t *template, e *edit, member string) string {
	strategy := t.staging.strategy
	earlier, own := a.stagesUpTo(strategy, member)
	// unproved are the earlier stages' members that must have been skipped or have failed.
	var unproved []string
	var skippable, failed int
	for _, s := range earlier {
		var isTested, hasIdle bool
		for _, name := range s.members {
			in := e.in[name]
			soaked := !in.healthy.IsZero() && a.clock.Since(in.healthy) >= ptr.Deref(s.Soak, metav1.Duration{}).Duration
			maySkip, mayHaveFailed := a.maySkip(t, in), a.mayHaveFailed(t, e, in)
			isTested = isTested || soaked || mayHaveFailed
			switch {
			case soaked || in.passedOver:
			case in.idle:
				hasIdle = hasIdle || !maySkip
			case !maySkip && !mayHaveFailed:
				return fmt.Sprintf("%s in stage %s has not been healthy with it for its soak", name, s.Name)
			default:
				unproved = append(unproved, name)
				if maySkip {
					skippable++
				}
				if mayHaveFailed {
					failed++
				}
			}
		}
		if hasIdle && !isTested && !e.untested.Has(s.Name) {
			return fmt.Sprintf("stage %s has run no pod with it", s.Name)
		}
	}
	if len(unproved) > min(skippable, int(strategy.MaxSkipped))+min(failed, int(strategy.MaxFailed)) {
		return fmt.Sprintf("%v have not passed, which is more than maxSkipped and maxFailed allow", unproved)
	}
	for _, s := range append(earlier, own) {
		changes := slices.ContainsFunc(s.members, func(name string) bool { return !e.in[name].passedOver })
		if s.Approval && changes && !e.approved.Has(s.Name) {
			return fmt.Sprintf("stage %s has no approval", s.Name)
		}
	}
	return ""
}

func (a *Auditor) maySkip(t *template, in *trial) bool {
	return t.staging.strategy.MaxSkipped > 0 && in.unavailable
}

// mayHaveFailed is false if the strategy lets no rollout go on after a failure.
func (a *Auditor) mayHaveFailed(t *template, e *edit, in *trial) bool {
	strategy := t.staging.strategy
	isLate := a.clock.Since(e.made) >= ptr.Deref(strategy.Deadline, metav1.Duration{Duration: 15 * time.Minute}).Duration
	return strategy.MaxFailed > 0 && (isLate || in.relapsed || in.refused)
}
