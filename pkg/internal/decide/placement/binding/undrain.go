package binding

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// isPlacedAnew is true if the shares that a template had under its last placement say nothing of those that it should have.
func isPlacedAnew(in placement.Input) bool {
	return in.Fresh || in.Applied == nil || !equality.Semantic.DeepEqual(*in.Applied, in.Placement)
}

// comeBack returns a decision that gives the clusters whose drain has ended their shares again, or nil.
func (dr *drainer) comeBack() *placement.Decision {
	drains := &dr.d.record.Drains
	if dr.w.claims.Any() || bindings.ForbidsOverlap(dr.d.Binding) { // it has become so since it left
		drains.Forget(func(string) bool { return true })
	}
	returning := dr.readyForReturn()
	if len(returning) == 0 {
		return nil
	}
	isReturning := func(cluster string) bool { return slices.Contains(returning, cluster) }
	decision := dr.placeAsBefore(returning)
	if decision.Failure != nil {
		dr.found.add(returning, dr.obstacleOf(*decision.Failure))
		return nil
	}
	back := slices.DeleteFunc(namesOf(decision.Clusters), func(cluster string) bool { return !isReturning(cluster) })
	if len(back) == 0 { // the policy or the count has changed, and gives them nothing
		drains.Forget(isReturning)
		return nil
	}
	why := dr.obstacleToReceiving(decision)
	if !dr.in.Fresh && !dr.hasRoomFor(decision) {
		why = dr.noRoom("there is no room for the replicas that would come back")
	}
	if !dr.in.Fresh && dr.isCutByWindows(decision) {
		why = dr.noRoom(noRoomByWindows)
	}
	for _, cluster := range namesOf(dr.in.Current) {
		why = cmp.Or(why, obstacleOfSuspension(dr.d.Binding, cluster))
	}
	if why = cmp.Or(why, dr.obstacleOfRunningJobs(without(dr.in.Current, namesOf(decision.Clusters))...)); why != nil {
		dr.found.add(returning, why)
		return nil
	}

	drains.Forget(isReturning)
	drains.Back = append(drains.Back, back...)
	dr.d.Spec.GracefulEvictionTasks = slices.DeleteFunc(dr.d.Spec.GracefulEvictionTasks, func(task failover.Task) bool {
		return slices.Contains(back, task.FromCluster)
	})
	dr.fx.emit(model.Normal("ClusterUndrained", "it comes back to "+inShort(back)+" after a drain", dr.s.about(), bindings.About(dr.d.Binding)))
	return dr.beginMove(decision)
}

// readyForReturn returns the clusters whose drain has ended, and that can take the workload.
func (dr *drainer) readyForReturn() (ready []string) {
	for _, name := range dr.d.record.Drains.Away {
		if isDrainedFor(dr.s, dr.d, name) {
			continue
		}
		if why := dr.obstacleToReturn(name); why != nil {
			dr.found[name] = why
		} else {
			ready = append(ready, name)
		}
	}
	return ready
}

// placeAsBefore starts from the shares before the drain. If those no longer count, it starts from scratch.
func (dr *drainer) placeAsBefore(returning []string) placement.Decision {
	in, drains := dr.in, dr.d.record.Drains
	in.Returning = returning
	in.Evicting = slices.DeleteFunc(slices.Clone(in.Evicting), func(cluster string) bool { return slices.Contains(returning, cluster) })
	if earlier, usable := placement.FromEarlier(in, drains.Shares, drains.Affinity); usable && !isPlacedAnew(in) {
		earlier.Retained = nil // what the members run now is no reason to keep a cluster
		return dr.place(earlier)
	}
	in.Fresh = true
	return dr.place(in)
}

// accompanyWorkloads is for an object such as a Service or a ConfigMap. It keeps its copy in a drained cluster, where workloads
// may stay. If its placement has a replacement for that cluster, it goes there too, until the namespace's workloads are back.
// It returns nil if a plain placement will do.
func (dr *drainer) accompanyWorkloads(drained []string) *placement.Decision {
	drains, present := &dr.d.record.Drains, sharesOf(dr.in.Current)
	mayBeCopied := !departure.HoldsData(dr.s.Ref.GroupKind) && !dr.w.claims.Any() && !bindings.ForbidsOverlap(dr.d.Binding)
	isOutOfReach := func(cluster string) bool {
		_, hasCopy := present[cluster]
		return !mayBeCopied || !hasCopy || !dr.in.InReach(dr.s.Fleet.Cluster(cluster))
	}
	drains.Forget(isOutOfReach)
	drained = slices.DeleteFunc(drained, isOutOfReach)
	if len(drains.Away) > 0 && len(drained) == 0 {
		// An earlier failover from a cluster that has a copy again is no reason to take that away.
		dr.in.Caps = withoutCaps(dr.in.Caps, namesOf(dr.in.Current))
		if len(dr.s.Lookup.Related(bindings.MovedByDrain)) > 0 {
			dr.fx.wakeAt(dr.now.Add(RetryEvery)) // no event tells of the others' return
		} else if decision := dr.placeAsBefore(drains.Away); decision.Failure == nil {
			drains.Forget(func(string) bool { return true })
			return &decision
		}
	}
	return dr.placeAlsoElsewhere(slices.Concat(drained, drains.Away))
}

// placeAlsoElsewhere keeps some clusters, and adds those that would replace them. It returns nil if none ever has.
func (dr *drainer) placeAlsoElsewhere(kept []string) *placement.Decision {
	if len(kept) == 0 {
		return nil
	}
	in, isReplaced := dr.in, len(dr.d.record.Drains.Away) > 0
	in.Current, in.Evicting = without(in.Current, kept), slices.Concat(in.Evicting, kept)
	decision := dr.place(in)
	switch {
	case decision.Failure != nil && isReplaced:
		return &placement.Decision{Clusters: dr.in.Current, AffinityName: in.AffinityName}
	case decision.Failure != nil:
		return nil
	case !isReplaced && len(without(decision.Clusters, namesOf(dr.place(dr.in).Clusters))) == 0:
		return nil
	}
	dr.recordAway(kept)
	decision.Clusters = slices.Concat(decision.Clusters, without(dr.in.Current, namesOf(in.Current)))
	slices.SortFunc(decision.Clusters, func(a, b workv1alpha2.TargetCluster) int { return cmp.Compare(a.Name, b.Name) })
	return &decision
}
