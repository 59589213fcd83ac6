package simulation

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/builtin"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// These actions give rules, windows, autoscalers and Watchdogs something to do.

func (h *history) addRule() bool {
	h.addRuleFor(h.someWorkload(), 2*time.Second+h.upTo(oneOf(h, 3*time.Second, 40*time.Second)))
	return true
}

func (h *history) addRuleFor(w *workload, delay time.Duration) {
	h.users.versions++
	due := h.fleet.Now().Add(delay)
	rule := fields{"name": fmt.Sprint("rule-", h.users.versions), "schedule": oneOff(due), "targetReplicas": int64(h.someCount())}
	h.note(Cause, "a user adds a rule", w, rule)
	w.rules = append(w.rules, rule)
	h.apply(manifest(autoscalingAPI, "CronFederatedHPA", w.name, fields{"scaleTargetRef": w.reference(), "rules": slices.Clone(w.rules)}))
}

// longestWindow is how long a window may stay open.
const longestWindow = 6 * time.Minute

func (h *history) addWindow() bool {
	return h.addWindowWith(oneOf(h, "sleep", "sleep", "minReplicas", "maxReplicas"), h.upTo(oneOf(h, time.Second, 10*time.Second)))
}

func (h *history) addWindowWith(bound string, delay time.Duration) bool {
	if plan := h.fleet.Hub.Server.Get(planRef); plan != nil && plan.Terminating {
		return false
	}
	h.users.versions++
	from := h.fleet.Now().Add(delay)
	until := from.Add(2*time.Second + h.upTo(oneOf(h, 30*time.Second, longestWindow)))
	window := fields{"name": fmt.Sprint("window-", h.users.versions), "from": from.Format(time.RFC3339), "until": until.Format(time.RFC3339)}
	window[bound] = int64(1 + h.random.IntN(mostReplicas))
	if bound == "sleep" {
		window[bound] = true
	}
	if h.chance(0.1) {
		window["perCluster"] = fields{}
	}
	h.note(Cause, "a user adds a window with "+bound, window)
	h.users.windows = append(h.users.windows, window)
	h.apply(h.planManifest())
	return true
}

func (h *history) deletePlan() bool {
	if len(h.users.windows) == 0 {
		return false
	}
	h.note(Cause, "a user deletes a plan")
	h.users.windows = nil
	utilruntime.Must(h.user().Delete(planRef))
	return true
}

// changeLoad moves an autoscaler, or has somebody in a member set a count that is the member's own.
func (h *history) changeLoad() bool {
	w := h.someWorkload()
	if w.sizing != byMembersByHand {
		h.setLoad(w)
		h.note(Cause, "the load changes", w, w.load)
		return true
	}
	m, count := h.someMember(), 1+h.random.IntN(mostReplicas)
	if held := m.Server.Get(w.ref()); held == nil || held.Int("spec", "replicas") == 0 {
		return false
	}
	h.note(Cause, "a user scales in a member", w, m.Name, count)
	utilruntime.Must(m.Server.Writer(fleet.UserName).Scale(w.ref(), int32(count)))
	return true
}

// somePlace returns a cluster in which workloads run.
func (h *history) somePlace() *builtin.Cluster {
	if h.has(Standalone) {
		return h.fleet.Hub
	}
	return h.someMember().Cluster
}

func (h *history) tripWatchdog() bool {
	place := h.somePlace()
	if len(h.workloads) > 1 {
		h.note(Cause, "what a Watchdog watches fails", place.Server.Name())
		place.Crash(h.workloads[1].ref(), h.upTo(5*time.Minute))
		return true
	}
	if place.Server.List(apiserver.KindOf[corev1.Node](), "")[0].Label(builtin.HeartbeatLabel) != "" {
		h.note(Cause, "heartbeats resume", place.Server.Name())
		setHeartbeats(place, nil)
		return true
	}
	h.note(Cause, "what a Watchdog watches fails", place.Server.Name())
	setHeartbeats(place, "stopped")
	return true
}

func setHeartbeats(c *builtin.Cluster, value any) {
	for _, node := range c.Server.List(apiserver.KindOf[corev1.Node](), "") {
		_, err := c.Server.Writer(fleet.UserName).Patch(node.Ref, fields{"metadata": fields{"labels": fields{builtin.HeartbeatLabel: value}}})
		utilruntime.Must(err)
	}
}
