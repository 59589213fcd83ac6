package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// What a target can hold the other levels back for.
const (
	reasonCountPending model.Reason = "CountPending"
	reasonNotPlaced    model.Reason = "NotPlaced"
	reasonPodsNotReady model.Reason = "PodsNotReady"
	reasonPodsRemain   model.Reason = "PodsRemain"
)

// levelProgress is that of the first of a level's targets to lag, in one cluster or with no name, everywhere.
func levelProgress(s Snapshot, targets []target, level int32, cluster string) windows.Progress {
	var all windows.Progress
	for _, t := range targets {
		if t.level == nil || *t.level != level {
			continue
		}
		one := progressOf(s, t, cluster)
		all.Growing = cmp.Or(all.Growing, one.Growing)
		all.Shrinking = cmp.Or(all.Shrinking, one.Shrinking)
		all.Down = all.Down || !one.Growing.IsZero() && !hasReadyPod(t, cluster)
	}
	return all
}

// progressOf follows the stored bounds on their way: to the workload's count, to its copies, and to their pods.
func progressOf(s Snapshot, t target, cluster string) windows.Progress {
	if t.count == nil {
		return windows.Progress{}
	}
	if t.base == nil {
		return lagging(model.Waitf(t.unreadable.Reason, "%s has a record that cannot be read", t.title()))
	}
	wanted := t.window.Clamp(*t.base)
	if frozen := t.record.Frozen; frozen != nil && t.record.Stands(*t.count) {
		wanted = t.window.Clamp(frozen.Base)
	}
	if *t.count != wanted && !t.record.Rival.Conceded() {
		pending := model.Waitf(reasonCountPending, "%s does not have its count yet", t.title())
		if *t.count > wanted {
			return windows.Progress{Shrinking: pending}
		}
		return windows.Progress{Growing: pending}
	}

	if !s.Standalone && policy.ClaimOn(t.Object) == (policy.Claim{}) {
		return windows.Progress{} // it has no pods, or none that a count would reach
	}
	if !isPlaced(s, t) {
		unplaced := model.Waitf(reasonNotPlaced, "%s is not placed yet", t.title())
		if fitsNowhere(t) {
			return windows.Progress{Growing: unplaced} // it has no pods that must go first
		}
		return lagging(unplaced)
	}
	var all windows.Progress
	for _, name := range clustersToWaitFor(s, t, cluster) {
		if !hasBounds(s, t, name) {
			return lagging(model.Waitf(reasonCountPending, "%s does not have its count yet%s", t.title(), windows.InCluster(name)))
		}
		one := podProgress(t, name)
		all.Growing = cmp.Or(all.Growing, one.Growing)
		all.Shrinking = cmp.Or(all.Shrinking, one.Shrinking)
	}
	return all
}

// lagging holds levels back in both directions.
func lagging(wait model.Wait) windows.Progress {
	return windows.Progress{Growing: wait, Shrinking: wait}
}

// isPlaced is true once the reports are about the workload as it is now. A hub applies the bounds again when it places it.
func isPlaced(s Snapshot, t target) bool {
	if t.Delivery == nil {
		return false
	}
	origin := t.Delivery.Origin
	return origin.Placed && origin.Generation == t.Object.GetGeneration() && (s.Standalone || origin.Window == t.limits.Fleet())
}

// fitsNowhere is true for a workload that is in no cluster, and for which none was found.
func fitsNowhere(t target) bool {
	return t.Delivery != nil && t.Delivery.Origin.Failure != nil && len(t.Delivery.Targets) == 0
}

// clustersToWaitFor leaves out the copies that count for nothing, and the members that are not Ready.
func clustersToWaitFor(s Snapshot, t target, only string) []string {
	names := []string{only}
	if only == "" {
		names = slices.Sorted(maps.Keys(t.Delivery.Targets))
	}
	return slices.DeleteFunc(names, func(name string) bool {
		order, targeted := t.Delivery.Targets[name]
		if !targeted || order.Leaving() || order.Evicted {
			return true
		}
		cluster := s.cluster(name)
		return !s.Standalone && (cluster == nil || !cluster.Ready())
	})
}

// hasBounds is true once a copy has been written under its present window. One that sleeps is held, and so is Waiting.
func hasBounds(s Snapshot, t target, cluster string) bool {
	order, report := t.Delivery.Targets[cluster], t.Reports[cluster]
	if report.Copy == nil {
		return false
	}
	if s.Standalone {
		return true // the workload is its own copy
	}
	// Only the binding knows which members have no part of a pin.
	isCurrent := order.Window == t.limits.In(cluster) || t.limits.Pinned() && order.Window.Pin != ""
	return isCurrent && (report.State == delivery.Applied || report.State == delivery.Waiting && order.Window.Sleep)
}

func podProgress(t target, cluster string) windows.Progress {
	order, instance := t.Delivery.Targets[cluster], t.Reports[cluster].Copy
	count := ptr.Deref(instance.Count, order.Share)
	if order.Window.Sleep {
		count = 0
	}
	status := instance.Fields()
	ready, current := t.Kind.Ready(status, instance.Generation)
	running, _, _ := unstructured.NestedInt64(status, "replicas")

	var progress windows.Progress
	if ready < count || !current {
		progress.Growing = model.Waitf(reasonPodsNotReady, "%s has %d of %d ready%s", t.title(), ready, count, windows.InCluster(cluster))
	}
	if max(running, int64(ready)) > int64(count) || !current {
		progress.Shrinking = model.Waitf(reasonPodsRemain, "%s still has %d pods%s", t.title(), running, windows.InCluster(cluster))
	}
	return progress
}

// hasReadyPod looks in one cluster, or with no name, in any.
func hasReadyPod(t target, cluster string) bool {
	reports := t.Reports
	if cluster != "" {
		reports = map[string]delivery.Report{cluster: reports[cluster]}
	}
	for _, report := range reports {
		if report.Copy == nil {
			continue
		}
		if ready, _ := report.Copy.Ready(t.Kind); ready > 0 {
			return true
		}
	}
	return false
}
