package binding

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const noRoomElsewhere = "the other clusters lack the room, or are cordoned, not Ready or suspended"

// obstacles are by cluster.
type obstacles map[string]*bindings.Obstacle

func (o obstacles) add(clusters []string, why *bindings.Obstacle) {
	for _, cluster := range clusters {
		o[cluster] = why
	}
}

func obstacle(reason model.Reason, format string, args ...any) *bindings.Obstacle {
	return &bindings.Obstacle{Reason: reason, Message: model.Waitf(reason, format, args...).Message}
}

// obstacleToLeaving returns what keeps the workload in a cluster wherever else it would fit, or nil.
func (dr *drainer) obstacleToLeaving(cluster string) *bindings.Obstacle {
	s := dr.s
	if hasRun(s, cluster) {
		return obstacle(bindings.ObstacleNothingRuns, "it has finished")
	}
	if placement.IsJobOrPod(s.Ref.GroupKind) {
		return obstacle(bindings.ObstacleRunning, "the %s is running, and would start over elsewhere; wait for its end, or delete it", s.Ref.GroupKind.Kind)
	}
	if why := obstacleOfSuspension(dr.d.Binding, cluster); why != nil {
		return why
	}
	if dr.w.claims.Any() && !dr.in.Fresh {
		return obstacle(bindings.ObstacleVolumeClaims, "its volumes are there; 'tidectl rebalance' with its name moves it without them")
	}
	if bindings.ForbidsOverlap(dr.d.Binding) {
		return obstacle(bindings.ObstacleNoOverlap, "purgeMode Directly forbids it to run twice; 'tidectl rebalance' with its name stops it, and starts it elsewhere")
	}
	return dr.obstacleOfRunningJobs(workv1alpha2.TargetCluster{Name: cluster})
}

// stopsToLeaveDrained is true if a rebalancer asks for a move out of a drained cluster, and the old copy has to go first.
func stopsToLeaveDrained(s *Snapshot, d *draft, cluster string) bool {
	return rescheduleDue(d.Binding) && bindings.ForbidsOverlap(d.Binding) && isDrainedFor(s, d, cluster)
}

// obstacleOfRunningJobs keeps a CronJob in some clusters while it has a Job there, which would be deleted with it.
func (dr *drainer) obstacleOfRunningJobs(leaving ...workv1alpha2.TargetCluster) *bindings.Obstacle {
	if !placement.IsCronJob(dr.s.Ref.GroupKind) {
		return nil
	}
	dr.fx.follow(dr.s.Ref)
	for _, target := range leaving {
		text := dr.s.storedStatus(target.Name)
		if held := dr.s.Delivery.Reports[target.Name].Copy; held != nil {
			text = held.Status
		}
		var status batchv1.CronJobStatus
		if json.Unmarshal(text, &status) == nil && len(status.Active) > 0 {
			return obstacle(bindings.ObstacleRunning, "one of its Jobs is running in %s; it moves when that has ended", target.Name)
		}
	}
	return nil
}

func obstacleOfSuspension(b *bindings.Binding, cluster string) *bindings.Obstacle {
	if why := suspension(b, cluster); !why.IsZero() {
		return obstacle(bindings.ObstacleSuspended, "%s", why.Message)
	}
	return nil
}

// obstacleToReturn returns why a cluster whose drain has ended cannot take the workload, or nil.
func (dr *drainer) obstacleToReturn(name string) *bindings.Obstacle {
	cluster := dr.s.Fleet.Cluster(name)
	failsOver := slices.ContainsFunc(dr.d.Spec.GracefulEvictionTasks, func(task failover.Task) bool { return task.FromCluster == name && !isDrainTask(task) })
	switch {
	case !cluster.Ready():
		return obstacle(bindings.ObstacleUnavailable, "the cluster is not Ready")
	case !isSchedulable(cluster, dr.d.Spec.Placement, dr.now):
		return obstacle(bindings.ObstacleUnavailable, "the cluster is cordoned, or has another taint that it does not tolerate")
	case failsOver:
		return obstacle(bindings.ObstacleUnavailable, "it is being failed over from the cluster")
	case dr.in.Whole && dr.in.Free(cluster) == 0:
		return dr.noRoom("the cluster has no room for all the components")
	}
	return obstacleOfSuspension(dr.d.Binding, name)
}

// obstacleToReceiving returns why a cluster that is to take replicas over would get no manifest, or nil.
func (dr *drainer) obstacleToReceiving(decision placement.Decision) *bindings.Obstacle {
	receivers := dr.receivers(decision)
	all, editions := newRenderers(dr.s, dr.w, dr.d, false), editionsOf(dr.s, dr.d, nil, namesOf(receivers))
	for _, target := range receivers {
		r, _ := all.in(editions, target.Name) // a receiver that can have no earlier revision gets the present one
		if why := r.render(target.Name, target.Replicas).failure(); !why.IsZero() {
			return obstacle(bindings.ObstacleFrozen, "%s would get no copy: %s", target.Name, why.Message)
		}
	}
	return nil
}

// obstacleOf is for a placement that has failed.
func (dr *drainer) obstacleOf(failure placement.Failure) *bindings.Obstacle {
	switch {
	case failure.Reason == workv1alpha2.ReasonUnschedulable:
		// The failure's own message has the free room in it, so the binding would be written whenever that changes.
		return dr.noRoom("the clusters lack the room, within their free capacity and the policy's maximums")
	case failure.Reason == workv1alpha2.ReasonQuotaExceeded:
		return dr.noRoom("it would exceed its namespace's quota")
	case dr.in.Weighs() || dr.in.With != nil || dr.in.Without != nil:
		dr.fx.wakeAt(dr.now.Add(RetryEvery))
	}
	return obstacle(bindings.ObstacleNoClusterFit, "%s", failure.Message)
}

// noRoom also asks for another try, since no event tells of room.
func (dr *drainer) noRoom(message string) *bindings.Obstacle {
	dr.fx.wakeAt(dr.now.Add(RetryEvery))
	return obstacle(bindings.ObstacleNoRoom, "%s", message)
}

// obstacleToAnyMove returns why no drain can move the template now, whichever the cluster, or nil.
func obstacleToAnyMove(s *Snapshot, w *workload, placed scheduled, freeze model.Wait) *bindings.Obstacle {
	switch {
	case w.failure.IsZero() && runsNothing(s, w):
		return obstacle(bindings.ObstacleNothingRuns, "it has no replicas")
	case aggregate.Finished(s.Template):
		return obstacle(bindings.ObstacleNothingRuns, "it has finished")
	case !freeze.IsZero():
		return obstacle(bindings.ObstacleFrozen, "%s", freeze.Message)
	case placed.by == departure.ScheduledByOthers:
		return obstacle(bindings.ObstacleSuspended, "its scheduling is suspended, or is another scheduler's")
	case w.allowed.Err != nil:
		return obstacle(bindings.ObstacleFrozen, "%v", w.allowed.Err)
	}
	return nil
}

// recordDrains stores why the template stays in each drained cluster that it is not leaving, and why it stays away from each that
// it should be back in. So whoever waits for a drain can tell those from one that the hub has yet to look at. general may be nil.
func (d *draft) recordDrains(s *Snapshot, found obstacles, general *bindings.Obstacle, fx *effects) {
	if d.Spec.Placement == nil {
		return // it only follows others
	}
	drains := &d.record.Drains
	drains.Stays, drains.StaysAway = nil, nil
	for _, cluster := range d.drainedClusters(s.Fleet) {
		own := found[cluster]
		if !slices.Contains(namesOf(d.Spec.Clusters), cluster) {
			own = nil // a change of placement has moved it all the same
		}
		if why := cmp.Or(general, own, d.obstacleInSpec(s, cluster)); why != nil {
			drains.Stays = withObstacle(drains.Stays, cluster, why)
		}
	}
	for _, cluster := range drains.Away {
		if why := cmp.Or(general, found[cluster]); why != nil && !isDrainedFor(s, d, cluster) {
			drains.StaysAway = withObstacle(drains.StaysAway, cluster, why)
		}
	}
	isMoving := d.record.Move != nil || slices.ContainsFunc(d.Spec.GracefulEvictionTasks, isDrainTask)
	if !isMoving {
		drains.Back = nil
	}
	for _, cluster := range drains.Back {
		if why := cmp.Or(general, obstacleOfSuspension(d.Binding, cluster)); why != nil {
			drains.StaysAway = withObstacle(drains.StaysAway, cluster, why)
		}
	}

	isMoved := ""
	if len(drains.Away)+len(drains.Back) > 0 && (general == nil || general.Reason != bindings.ObstacleNothingRuns) {
		isMoved = "true"
	}
	d.annotate(bindings.DrainedAnnotation, isMoved)
	remarkOn(drains.Stays, ReasonStaysInDrained, "it stays though the cluster is drained", fx)
	remarkOn(drains.StaysAway, ReasonCannotReturn, "it has not come back since the drain ended", fx)
}

// drainedClusters are those that the template is placed in, if only for a while longer.
func (d *draft) drainedClusters(fleet *Fleet) []string {
	drained := sets.New[string]()
	for name := range bindings.PlacedIn(d.Binding, d.record) {
		if cluster := fleet.Cluster(name); cluster != nil && cluster.Draining() {
			drained.Insert(name)
		}
	}
	return sets.List(drained)
}

// obstacleInSpec returns what keeps a copy in a drained cluster, even one that has begun to leave, or nil.
func (d *draft) obstacleInSpec(s *Snapshot, cluster string) *bindings.Obstacle {
	for _, task := range d.Spec.GracefulEvictionTasks {
		if task.FromCluster == cluster && ptr.Deref(task.SuppressDeletion, task.PurgeMode == policyv1alpha1.PurgeNever) {
			return obstacle(bindings.ObstacleSuspended, "a failover keeps its copy until the task's suppressDeletion is set to false")
		}
	}
	if !isDrainedFor(s, d, cluster) && slices.Contains(namesOf(d.Spec.Clusters), cluster) {
		return obstacle(bindings.ObstacleTolerated, "its policy tolerates the drain's taint")
	}
	return obstacleOfSuspension(d.Binding, cluster)
}

func withObstacle(all map[string]bindings.Obstacle, cluster string, why *bindings.Obstacle) map[string]bindings.Obstacle {
	if all == nil {
		all = map[string]bindings.Obstacle{}
	}
	all[cluster] = *why
	return all
}

// remarkOn keeps to the first few clusters, so that a condition stays short.
func remarkOn(all map[string]bindings.Obstacle, reason model.Reason, what string, fx *effects) {
	clusters := slices.Sorted(maps.Keys(all))
	for _, cluster := range clusters[:min(len(clusters), placement.MostExplained)] {
		if why := all[cluster]; why.Reason != bindings.ObstacleNothingRuns {
			fx.remark(model.Waitf(reason, "%s: %s", what, why.Message).In(cluster))
		}
	}
}
