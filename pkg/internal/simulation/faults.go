package simulation

import (
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/audit"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

// faults are those that are in force.
type faults struct {
	// on is false while the fleet is to come to rest.
	on      bool
	lasting []lastingFault
	// stalled names the queues whose workers are busy elsewhere.
	stalled []stalledQueue
	// refused are the kinds that cannot be written on the hub.
	refused []string
	// unanswering is the member that carries out writes and tells nothing, if there is one.
	unanswering string
}

type lastingFault struct {
	what  string
	until time.Time
	end   func()
}

type stalledQueue struct{ process, name string }

var disturbances = []action{
	{LateWatches, 5, (*history).holdWatch},
	{LateWatches, 1, (*history).expireWatches},
	{OverlappingPasses, 2, (*history).stallQueue},
	{FailingRequests, 1, (*history).refuseWrites},
	{Deaths, 3, (*history).killSomeProcess},
	{Outages, 3, (*history).cutMemberOff},
	{Outages, 1, (*history).stopHubServer},
	{UnansweringMembers, 4, (*history).silenceMember},
}

func (h *history) disturb() { h.doOne(disturbances) }

// begin notes a fault that lasts for some time.
func (h *history) begin(what, where string, longest time.Duration, end func()) {
	h.note(Cause, what, where)
	h.faults.lasting = append(h.faults.lasting, lastingFault{what + ": " + where, h.fleet.Now().Add(h.upTo(longest)), end})
}

func (h *history) endFaultsThatAreOver() {
	h.faults.lasting = slices.DeleteFunc(h.faults.lasting, func(fault lastingFault) bool {
		over := !h.faults.on || fault.until.Before(h.fleet.Now())
		if over {
			h.log(Cause, "it is over that %s", fault.what)
			fault.end()
		}
		return over
	})
}

func (h *history) endFaults() {
	h.faults.on = false
	h.endFaultsThatAreOver()
}

// tidewayProcesses are the hub and the agents that are alive.
func (h *history) tidewayProcesses() []*machine.Process {
	return slices.DeleteFunc(h.fleet.Processes(), func(p *machine.Process) bool { return fleet.ActorOf(p.Name()) != audit.Tideway })
}

// usedKinds are those whose watches have something to be late with.
var usedKinds = []string{
	"deployment", "statefulset", "configmap", "persistentvolumeclaim", "of propagationpolicy", "of resourcebinding", "works",
	"scalingplan", "cronfederatedhpa", "watchdog", "horizontalpodautoscaler", "rollout", "of overridepolicy", "revisions",
}

func (h *history) busyWatches() []*machine.Watch {
	var watches []*machine.Watch
	for _, p := range h.tidewayProcesses() {
		for _, w := range p.Watches() {
			name := strings.ToLower(w.Name())
			used := name == "cache of cluster" || slices.ContainsFunc(usedKinds, func(kind string) bool { return strings.Contains(name, kind) })
			if used && !w.Held() {
				watches = append(watches, w)
			}
		}
	}
	return watches
}

func (h *history) holdWatch() bool {
	watches := h.busyWatches()
	if len(watches) == 0 {
		return false
	}
	for range 1 + h.random.IntN(3) {
		w := oneOf(h, watches...)
		w.Hold()
		h.begin("a watch is late", w.Name(), oneOf(h, time.Second, 20*time.Second), w.Release)
	}
	return true
}

func (h *history) holdWatchesNamed(name string) {
	for _, w := range h.busyWatches() {
		if w.Name() == name {
			w.Hold()
			h.begin("a watch is late", name, 3*time.Second, w.Release)
		}
	}
}

func (h *history) refuseWrites() bool {
	kinds := []string{"ResourceBinding", "Work", "ScalingPlan", "Watchdog", "Deployment", "StatefulSet"}
	if h.has(Rollouts) {
		kinds = append(kinds, "StagedRollout", "Secret")
	}
	h.refuseWritesOf(oneOf(h, kinds...))
	return true
}

func (h *history) refuseWritesOf(kind string) {
	h.faults.refused = append(h.faults.refused, kind)
	h.begin("the hub's API server fails all writes of a kind", kind, 20*time.Second, func() {
		h.faults.refused = slices.DeleteFunc(h.faults.refused, func(other string) bool { return other == kind })
	})
}

func (h *history) expireWatches() bool {
	h.note(Cause, "watches must list again")
	for _, w := range h.busyWatches() {
		if h.chance(0.5) {
			w.Expire()
		}
	}
	return true
}

func (h *history) stallQueue() bool {
	stalled := stalledQueue{fleet.ProcessName, oneOf(h, "binding", "status", "scaling")}
	if len(h.fleet.Members) > 0 && h.chance(0.5) {
		member := oneOf(h, h.fleet.Members...).Name
		stalled = oneOf(h, stalledQueue{fleet.ProcessName, member}, stalledQueue{"kubernetes in " + member, ""}, stalledQueue{"kubernetes in hub", ""})
	}
	h.faults.stalled = append(h.faults.stalled, stalled)
	h.begin("a queue stalls", stalled.process+" "+stalled.name, 10*time.Second, func() {
		h.faults.stalled = slices.DeleteFunc(h.faults.stalled, func(other stalledQueue) bool { return other == stalled })
	})
	return true
}

func (h *history) isStalled(step machine.Step) bool {
	return step.Kind == machine.Pass && slices.ContainsFunc(h.faults.stalled, func(stalled stalledQueue) bool {
		return step.Process.Name() == stalled.process && strings.Contains(step.Name(), stalled.name)
	})
}

func (h *history) killSomeProcess() bool {
	processes := h.tidewayProcesses()
	if len(processes) == 0 {
		return false
	}
	h.kill(oneOf(h, processes...), "a process dies")
	return true
}

func (h *history) kill(p *machine.Process, what string) {
	longest := oneOf(h, time.Second, 15*time.Second, 90*time.Second)
	if p == h.fleet.HubProcess() {
		h.fleet.KillHub()
		h.begin(what, p.Name(), longest, h.fleet.StartHub)
	}
	for _, m := range h.fleet.Members {
		if p == m.AgentProcess() {
			m.KillAgent()
			h.users.troubled(m)
			h.begin(what, p.Name(), longest, m.StartAgent)
		}
	}
}

func (h *history) cutMemberOff() bool {
	if len(h.fleet.Members) == 0 || h.users.awaitsSearch {
		return false
	}
	m := oneOf(h, h.fleet.Members...)
	m.SetReachable(false)
	h.users.troubled(m)
	h.begin("a member is cut off", m.Name, 2*time.Minute, func() { m.SetReachable(true) })
	return true
}

func (h *history) stopHubServer() bool {
	h.fleet.SetHubReachable(false)
	for _, m := range h.fleet.Members {
		if m.Pull {
			h.users.troubled(m)
		}
	}
	h.begin("the hub's API server is down", fleet.HubName, time.Minute, func() { h.fleet.SetHubReachable(true) })
	return true
}

// silenceMember has a member carry out writes while its answers and its watches are lost.
func (h *history) silenceMember() bool {
	if h.faults.unanswering != "" {
		return false
	}
	h.faults.unanswering = oneOf(h, h.fleet.Members...).Name
	watches := slices.DeleteFunc(h.busyWatches(), func(w *machine.Watch) bool { return !strings.Contains(w.Name(), h.faults.unanswering) })
	for _, w := range watches {
		w.Hold()
	}
	h.begin("a member does not answer", h.faults.unanswering, 30*time.Second, func() {
		h.faults.unanswering = ""
		for _, w := range watches {
			w.Release()
		}
	})
	return true
}

var errServer = apierrors.NewInternalError(errors.New("etcdserver: request timed out"))

// intercept gets every request of the hub and the agents.
func (h *history) intercept(p *machine.Process, request apiserver.Request, serve func() error) error {
	if h.logged {
		h.log(Detail, "%*s%v %s", 2*h.fleet.Depth(), "", request, request.Patch)
	}
	if !h.faults.on {
		return serve()
	}
	// Writes are where the harm is done, and are few among the lists of a start.
	likelihood := 0.3
	if request.IsWrite() || request.Subresource == "proxy" {
		likelihood = 1
	}
	h.meanwhile(p, likelihood)
	fails := h.has(FailingRequests) && h.chance(0.12*likelihood)
	silent := request.Server == h.faults.unanswering
	refused := request.IsWrite() && request.Server == fleet.HubName && slices.Contains(h.faults.refused, request.GroupKind.Kind)
	if refused || fails && h.chance(0.5) || silent && !request.IsWrite() {
		h.note(Effect, "a request fails", request)
		return errServer
	}
	err := serve()
	h.meanwhile(p, likelihood)
	if fails || silent {
		h.note(Effect, "an answer is lost", request)
		return apiserver.ErrNoAnswer
	}
	return err
}

// meanwhile lets other things happen while a request or its answer is on its way.
func (h *history) meanwhile(p *machine.Process, likelihood float64) {
	if h.has(OverlappingPasses) && h.chance(0.15*likelihood) {
		h.Happened["steps run inside a request"]++
		if h.chance(0.1) {
			h.act()
		}
		for range 1 + h.random.IntN(12) {
			h.step()
		}
	}
	if h.has(Deaths) && p.Alive() && h.chance(0.01*likelihood) {
		h.kill(p, "a process dies in a request")
	}
}
