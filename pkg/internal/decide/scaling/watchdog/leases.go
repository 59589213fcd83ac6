package watchdog

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// kubeletInterval is how often a kubelet renews its lease.
const kubeletInterval = 10 * time.Second

// unhealthyByDefault are the conditions for which a node is about to be replaced anyway.
var unhealthyByDefault = []string{"KernelDeadlock", "ReadonlyFilesystem", "DiskPressure", "NetworkUnavailable"}

// Site is what is known of a probed cluster from outside it. The zero value suits one that Gardener does not run.
type Site struct {
	// Machines says, by node name, whether a machine is in working order. Without any, every node counts.
	Machines map[string]bool
	// Unhealthy replaces the default conditions, by worker pool.
	Unhealthy map[string][]string
	// Grace, unless it is zero, replaces the Watchdog's.
	Grace time.Duration
	// Resting says why the cluster is not to be probed, if it is not.
	Resting string
}

// Counts says whether a node's lease is evidence of anything.
func (s Site) Counts(node *corev1.Node) bool {
	if _, unmanaged := node.Annotations["node.machine.sapcloud.io/not-managed-by-mcm"]; unmanaged || len(s.Machines) > 0 && !s.Machines[node.Name] {
		return false
	}
	unhealthy := s.Unhealthy[node.Labels["worker.gardener.cloud/pool"]]
	if len(unhealthy) == 0 {
		unhealthy = unhealthyByDefault
	}
	return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.Contains(unhealthy, string(c.Type)) ||
			c.Type == "InPlaceUpdate" && (c.Reason == "ReadyForUpdate" || c.Reason == "UpdateFailed")
	})
}

// Leases is what is remembered between probes. The zero value has seen nothing, and a copy is independent of its original.
type Leases struct {
	seen map[string]leaseTimes
	// down is true if the last probe failed, and back is when the first one after that succeeded.
	down bool
	back time.Time
}

// leaseTimes are a lease's renewal time by its node's clock, and the rest by ours.
type leaseTimes struct{ renewed, first, advanced time.Time }

// Unreachable notes that the API server did not answer, so that no node could renew its lease either.
func (l *Leases) Unreachable() { l.down = true }

// Judge takes the renewal times of the leases that count. One has expired when its time is old and we have not seen it
// advance for as long, so a node whose clock is behind still counts as alive.
func (l *Leases) Judge(renewed map[string]time.Time, settings Settings, now time.Time) Finding {
	if l.down {
		l.down, l.back = false, now
	}
	limit := settings.Grace * 3 / 4
	var expired, undecided int
	before := l.seen
	l.seen = make(map[string]leaseTimes, len(renewed))
	for node, at := range renewed {
		s, known := before[node]
		switch {
		case !known:
			s.first = now
		case at.After(s.renewed):
			s.advanced = now
		case at.Before(s.renewed):
			s.advanced = time.Time{}
		}
		s.renewed = at
		l.seen[node] = s
		switch {
		case now.Sub(at) < limit || now.Sub(s.advanced) < limit:
		case now.Sub(l.back) < settings.Grace || now.Sub(s.first) < min(settings.Grace/4, kubeletInterval):
			undecided++
		default:
			expired++
		}
	}

	total := float64(len(renewed))
	switch {
	case total == 0:
		return Finding{Verdict: Passing, Message: "no node lease counts"}
	case total == 1 && expired == 1:
		// One silent node is more likely broken than cut off, and the dependents may be what replaces it.
		return Finding{Message: "the only node lease that counts has expired, which changes nothing"}
	case float64(expired)/total >= settings.Fraction:
		return Finding{Verdict: Failing, Message: fmt.Sprintf("%d of %d node leases have expired", expired, len(renewed))}
	case float64(expired+undecided)/total >= settings.Fraction:
		return Finding{Message: fmt.Sprintf("%d of %d node leases look old, and get time to be renewed", expired+undecided, len(renewed))}
	}
	return Finding{Verdict: Passing, Message: fmt.Sprintf("%d of %d node leases have expired", expired, len(renewed))}
}
