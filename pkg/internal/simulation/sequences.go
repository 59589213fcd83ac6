package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// These actions have several parts, which chance alone would seldom bring together. Other things still come in between.

// canRunSteps is false inside a request, where the steps that a sequence waits for may be the ones under way.
func (h *history) canRunSteps() bool { return h.fleet.Depth() == 0 }

// letGoDuringSleep takes a workload out of the hub's care while it sleeps.
func (h *history) letGoDuringSleep() bool {
	ways := []action{
		{LostPolicies, 1, (*history).deleteOrRestorePolicy},
		{Preservation, 1, (*history).deleteOrRestoreTemplate},
		{Unjoins, 1, (*history).unjoinOrRejoin},
		{DeletedBindings, 1, (*history).deleteBinding},
	}
	possible := slices.ContainsFunc(ways, func(way action) bool { return h.has(way.feature) })
	if !possible || !h.canRunSteps() || !h.addWindowWith("sleep", 0) {
		return false
	}
	h.run(30+h.random.IntN(100), 2*time.Second)
	h.note(Cause, "a user lets go during a sleep")
	h.doOne(ways)
	return true
}

// scaleAfterUnrecordedFiring edits a count that a rule has just set, while the rule's status cannot say so.
func (h *history) scaleAfterUnrecordedFiring() bool {
	w := h.someWorkload()
	if !w.exists || !h.canRunSteps() {
		return false
	}
	h.addRuleFor(w, 3*time.Second)
	h.run(40, time.Second)
	h.refuseWritesOf("CronFederatedHPA")
	h.run(100, 4*time.Second)
	h.note(Cause, "a user scales after a firing that is not recorded")
	return h.scale()
}

// applyOneReplica is a pipeline that still has a count in its manifest.
func (h *history) applyOneReplica() bool {
	w := h.someWorkload()
	if w.exists {
		h.note(Cause, "a pipeline applies one replica", w)
		h.setCount(w, 1)
	}
	return w.exists
}

// mountNewConfigMap is one apply of a ConfigMap and a template that names it, whose watches may bring them in either order.
func (h *history) mountNewConfigMap() bool {
	w := h.someWorkload()
	if !w.exists || len(w.addedMounts) == 2 {
		return false
	}
	if h.has(LateWatches) && h.chance(0.5) {
		h.holdWatchesNamed("ConfigMap")
	}
	h.users.versions++
	name := fmt.Sprint("settings-", h.users.versions)
	h.note(Cause, "a user mounts a new ConfigMap", w, name)
	h.apply(manifest("v1", "ConfigMap", name, nil))
	w.addedMounts = append(w.addedMounts, name)
	h.patch(w.ref(), fields{"spec": fields{"template": fields{"spec": fields{"volumes": w.volumes()}}}})
	w.edited()
	return true
}

// silenceUntilNotReady begins, in a fleet at rest, an outage that lasts into the next storm. It checks that the hub stops
// counting the member's replicas, whatever its last reports say.
func (h *history) silenceUntilNotReady() {
	// An agent's reports outlast it, so a pull member is the harder case.
	m := h.someMember()
	if i := slices.IndexFunc(h.fleet.Members, func(other *fleet.Member) bool { return other.Pull }); i >= 0 && !m.Pull {
		m = h.fleet.Members[i]
	}
	h.silence(m)
}

func (h *history) silence(m *fleet.Member) {
	if !m.Joined() {
		return
	}
	m.SetReachable(false)
	h.users.troubled(m)
	h.log(Cause, "* %s falls silent", m.Name)
	if h.has(Deaths) {
		h.fleet.KillHub()
		h.fleet.Advance(h.upTo(time.Minute))
		h.fleet.StartHub()
	}
	for _, leap := range []time.Duration{0, 36 * time.Second, 2 * time.Second, 2 * time.Second} {
		h.isQuietFor(leap)
	}
	// An autoscaler or a rule may have changed something since the last status.
	if h.isQuietFor(2 * time.Second) {
		h.checkSilentIsUnknown(m)
	}
	h.begin("a member stays silent until it is not Ready", m.Name, time.Minute, func() { m.SetReachable(true) })
}

func (h *history) checkSilentIsUnknown(silent *fleet.Member) {
	for _, w := range h.workloads {
		template := h.fleet.Hub.Server.Get(w.ref())
		if template == nil {
			continue
		}
		var elsewhere int64
		for _, m := range h.fleet.Members {
			if held := m.Server.Get(w.ref()); held != nil && m != silent {
				elsewhere += held.Int("status", "readyReplicas")
			}
		}
		if said := template.Int("status", "readyReplicas"); said > elsewhere {
			h.fail("a silent member's replicas are unknown: %s is said to have %d ready, and has %d outside %s", w, said, elsewhere, silent.Name)
		}
	}
}
