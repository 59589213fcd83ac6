package watchdog

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

const (
	// shortestPause keeps one tenant's interval from being everybody's load.
	shortestPause = 100 * time.Millisecond
	// throttledPause follows a probe that the server has answered with 429.
	throttledPause = 10 * time.Second
	// resumeTimeout is how long a new process leaves the status's account of a probe as it is, for want of its own.
	resumeTimeout = 30 * time.Second
)

// Probe asks for one probe, in the background, so that no slow cluster holds up another.
type Probe struct {
	ID ProbeID
	// Leases is what earlier probes have seen.
	Leases Leases
}

// ProbeID tells a probe from those of other clusters, earlier specs and earlier times.
type ProbeID struct {
	UID        types.UID
	Generation int64
	// Cluster is empty for the single probe of a kubeconfig or a standalone cluster.
	Cluster string
	Started time.Time
}

// Result is the answer to a Probe.
type Result struct {
	ID      ProbeID
	Ended   time.Time
	Finding Finding
	Leases  Leases
	// Throttled is true if the server has asked for fewer requests.
	Throttled bool
}

// Memory has the state of each probe, by cluster. A new process begins with none. Its verdicts are then Unknown, which
// changes nothing, until enough of its own probes agree.
type Memory map[string]ProbeState

// ProbeState is what the probes of one cluster have come to, under one generation of the spec.
type ProbeState struct {
	// Last is the probe that was last started. Before the first, it has no time.
	Last    ProbeID
	Running bool
	// Due is when the next is to start.
	Due     time.Time
	Finding Finding
	Streak  Streak
	Leases  Leases
	// Resumed is when this process took over from another. It is zero once a probe of its own has been conclusive.
	Resumed time.Time
}

func (p ProbeState) resuming(now time.Time) bool {
	return !p.Resumed.IsZero() && now.Sub(p.Resumed) < resumeTimeout
}

// scheduleProbes returns the states of some clusters' probes, the probes to start, and when the next one is due, or zero.
func scheduleProbes(s Snapshot, clusters []string, now time.Time) (Memory, []Probe, time.Time) {
	memory := make(Memory, len(clusters))
	var probes []Probe
	var next time.Time
	for _, cluster := range clusters {
		state := stateOf(s, cluster, now)
		switch {
		case state.Running:
		case now.Before(state.Due):
			next = earliest(next, state.Due)
		default:
			state.Running = true
			state.Last.Started = now
			probes = append(probes, Probe{ID: state.Last, Leases: state.Leases})
		}
		memory[cluster] = state
	}
	return memory, probes, next
}

// stateOf brings what is remembered of a cluster's probes up to date.
func stateOf(s Snapshot, cluster string, now time.Time) ProbeState {
	w := s.Watchdog
	state, remembered := s.Memory[cluster]
	for _, result := range s.Results {
		if state.Running && result.ID == state.Last {
			state = state.after(result, w)
		}
	}
	if remembered && state.Last.UID == w.UID && state.Last.Generation == w.Generation {
		return state
	}

	// An edit may have changed what is probed, so the streak begins again. What was seen of the leases still holds.
	fresh := ProbeState{
		Last:   ProbeID{UID: w.UID, Generation: w.Generation, Cluster: cluster},
		Due:    w.CreationTimestamp.Add(SettingsOf(w.Spec).InitialDelay),
		Leases: state.Leases,
	}
	if !remembered && wasProbed(w, cluster) {
		fresh.Resumed = now
	}
	return fresh
}

// wasProbed says whether the status is about a cluster, under the present spec.
func wasProbed(w *scalingv1alpha1.Watchdog, cluster string) bool {
	ready := meta.FindStatusCondition(w.Status.Conditions, scalingv1alpha1.ConditionReady)
	return ready != nil && ready.ObservedGeneration == w.Generation && hasStatusFor(w, cluster)
}

func (p ProbeState) after(result Result, w *scalingv1alpha1.Watchdog) ProbeState {
	settings := SettingsOf(w.Spec)
	pause := time.Duration(float64(settings.Interval) * (1 + settings.Jitter*jitter(w, result)))
	if result.Throttled {
		pause = max(pause, throttledPause)
	}
	p.Running = false
	p.Due = result.Ended.Add(max(pause, shortestPause))
	p.Finding, p.Leases = result.Finding, result.Leases
	p.Streak.Add(result.Finding.Verdict)
	if result.Finding.Verdict != Unknown || result.Finding.Broken {
		p.Resumed = time.Time{}
	}
	return p
}

// jitter is at least 0 and below 1. It spreads probes as a random number would, and is the same for the same input.
func jitter(w *scalingv1alpha1.Watchdog, result Result) float64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s %s %d", w.Namespace, w.Name, result.ID.Cluster, result.Ended.UnixNano()))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}
