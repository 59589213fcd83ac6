package watchdog

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Finalizer keeps a Watchdog until its holds are released, so that even a new process knows where to look for them.
const Finalizer = "scaling.tideway.io/release"

// Members come and go, and kinds get installed, without a notice. So a Watchdog is looked at once in each of its
// intervals, within these bounds.
const (
	shortestRecheck = time.Second
	longestRecheck  = 10 * time.Second
)

// Snapshot is one Watchdog, and all that its status depends on. Nothing in it is modified.
type Snapshot struct {
	Watchdog *scalingv1alpha1.Watchdog
	// Watchdogs are all those of the namespace, which may form a cycle.
	Watchdogs []scalingv1alpha1.Watchdog
	// Freezes are those of the namespace and of the fleet.
	Freezes []replicas.Freeze
	// Standalone is true if the dependents run in the Watchdog's own cluster, and there are no Clusters.
	Standalone bool
	Clusters   []clusterv1alpha1.Cluster
	// Dependents has an entry for each of targets.Dependents.
	Dependents map[model.Ref]Workload

	// Destination is where the kubeconfig leads. It is read only while LacksServer is true, and empty if it cannot be.
	Destination string
	// ServerForbidden is true if the API server has just refused to store status.server.
	ServerForbidden bool

	// Results are those of the probes that have ended since the last pass.
	Results []Result
	Memory  Memory
}

// Outcome is what to do, in this order, so that nothing is ever held without the finalizer.
type Outcome struct {
	// Server, if it is set, is all of the Outcome. It must be stored in a write of its own, and Decide then called again.
	// That write fails for a Watchdog that is stale, so no probe goes by a kubeconfig that was read after admission had
	// stopped guarding it.
	Server *scalingv1alpha1.ProbedServer

	AddFinalizer bool
	// Probes are to be started, and Memory, which counts on their Results, to be kept.
	Probes []Probe
	Memory Memory
	// Status is nil if it is right as it is.
	Status *scalingv1alpha1.WatchdogStatus
	// Events are true once the status is written.
	Events          []model.Event
	RemoveFinalizer bool

	// Again is when to look again, even if nothing changes.
	Again time.Time
}

// Decide takes in what the probes have found, and goes as far with each cluster's sequence as its dependents allow.
func Decide(s Snapshot, now time.Time) Outcome {
	w := s.Watchdog
	if LacksServer(w) && s.Destination != "" && !s.ServerForbidden {
		return Outcome{Server: ServerOf(w, s.Destination)}
	}
	mistake := Check(w, s.Watchdogs, !s.Standalone)
	var probed []string
	if mistake.IsZero() && !w.Spec.Suspend && w.DeletionTimestamp == nil {
		probed = clustersToProbe(s)
	}
	memory, probes, nextProbe := scheduleProbes(s, probed, now)
	clusters := advanceClusters(s, memory, now)

	status := *w.Status.DeepCopy()
	status.Clusters = clusters.statuses
	setConditions(&status, s, mistake, clusters, now)

	deleting := w.DeletionTimestamp != nil
	hasFinalizer := slices.Contains(w.Finalizers, Finalizer)
	recheck := min(max(SettingsOf(w.Spec).Interval, shortestRecheck), longestRecheck)
	outcome := Outcome{
		AddFinalizer:    !deleting && !hasFinalizer,
		Probes:          probes,
		Memory:          memory,
		RemoveFinalizer: deleting && hasFinalizer && len(status.Clusters) == 0,
		Again:           earliest(now.Add(recheck), nextProbe, clusters.again),
	}
	if !equality.Semantic.DeepEqual(w.Status, status) {
		outcome.Status = &status
		outcome.Events = eventsOf(w, status)
	}
	return outcome
}

// clustersToProbe names, in order, the members that each have a probe of their own. The empty name is for a single probe,
// whose holds apply everywhere.
func clustersToProbe(s Snapshot) []string {
	spec := s.Watchdog.Spec
	if s.Standalone || spec.KubeConfigSecretName != "" {
		return []string{""}
	}
	var names []string
	for i := range s.Clusters {
		cluster := &s.Clusters[i]
		if spec.Clusters != nil && placement.Selects(spec.Clusters, cluster) || spec.Clusters == nil && hasDependentsIn(s, cluster.Name) {
			names = append(names, cluster.Name)
		}
	}
	slices.Sort(names)
	return names
}

// advanced is how far a Watchdog's sequences have come.
type advanced struct {
	// statuses has each cluster that is probed, or has yet to get its dependents back.
	statuses []scalingv1alpha1.ClusterStatus
	// broken are the probes that could not be made, and overdue the steps that take longer than they may.
	broken, overdue model.Waits
	// frozen are the sequences that a freeze keeps from beginning.
	frozen model.Waits
	// resuming is true while a new process has yet to find out for itself what the status says of some probe.
	resuming bool
	// again is the next deadline, or zero.
	again time.Time
}

// advanceClusters takes the state of each probe that is wanted.
func advanceClusters(s Snapshot, probes Memory, now time.Time) advanced {
	w := s.Watchdog
	stored := map[string]scalingv1alpha1.ClusterStatus{}
	for name := range probes {
		stored[name] = scalingv1alpha1.ClusterStatus{Name: name}
	}
	for _, status := range w.Status.Clusters {
		stored[status.Name] = status
	}

	var all advanced
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		in := Input{Watchdog: w, Status: stored[name], Verdict: Off, Sightings: sightingsIn(s, name), Now: now}
		state, probed := probes[name]
		if probed {
			in.Verdict = state.Streak.Verdict(SettingsOf(w.Spec))
		}
		if state.resuming(now) {
			all.resuming = true
		} else {
			in.Status.Probe = cmp.Or(state.Finding.Message, in.Status.Probe)
		}
		if state.Finding.Broken {
			all.broken = append(all.broken, model.Wait{Reason: scalingv1alpha1.ReasonProbeFailed, Cluster: name, Message: state.Finding.Message})
		}

		if wait := frozenWait(in, replicas.FreezeAt(s.Freezes, now)); !wait.IsZero() {
			in.Verdict = Unknown
			all.frozen = append(all.frozen, wait.In(name))
			all.again = earliest(all.again, wait.Until)
		}

		out := Advance(in)
		all.again = earliest(all.again, out.Again)
		all.overdue = append(all.overdue, out.Overdue...)
		if probed || len(out.Status.Released) > 0 {
			all.statuses = append(all.statuses, out.Status)
		}
	}
	return all
}

// frozenWait is zero unless the verdict would begin a sequence that the freeze stops. One that has begun goes on.
func frozenWait(in Input, freeze *replicas.Freeze) model.Wait {
	var step string
	switch down := isDown(in.Status.State); {
	case in.Verdict == Failing && !down && freeze != nil:
		step = "stopped"
	case in.Verdict == Passing && down && freeze.StopsIncreases():
		step = "restored"
	default:
		return model.Wait{}
	}
	wait := model.Waitf(scalingv1alpha1.ReasonFrozen, "%s keeps the dependents from being %s, until %s", freeze.Source, step, replicas.Stamp(freeze.Until))
	wait.Until = freeze.Until
	return wait
}

// earliest leaves zero times out.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
