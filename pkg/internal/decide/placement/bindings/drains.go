package bindings

import (
	"slices"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// DrainedAnnotation is "true" on the binding of a workload that a drain has moved, until it is back. It spares a look at the record.
const DrainedAnnotation = "tideway.io/drained"

// MovedByDrain finds the bindings that have DrainedAnnotation.
const MovedByDrain Relation = "moved by a drain"

// Drains is what the drains of clusters have done to a template, and what they cannot do.
type Drains struct {
	// Away are the clusters that it has left for a drain, and is to come back to.
	Away []string `json:"away,omitempty"`
	// Back are those whose drain has ended, and to which its replicas are on their way.
	Back []string `json:"back,omitempty"`
	// Shares and Affinity are its placement before it left the first of Away. A later change of placement clears them.
	Shares   map[string]int32 `json:"shares,omitempty"`
	Affinity string           `json:"affinity,omitempty"`
	// Stays says why it is still in each drained cluster that it is not leaving.
	Stays map[string]Obstacle `json:"stays,omitempty"`
	// StaysAway says why it does not come back to each of Away whose drain has ended.
	StaysAway map[string]Obstacle `json:"staysAway,omitempty"`
}

// Obstacle is why a template does not leave a cluster, or does not come back to it.
type Obstacle struct {
	Reason  model.Reason `json:"reason"`
	Message string       `json:"message"`
}

// The reasons of an Obstacle.
const (
	// ObstacleNothingRuns is for an object without pods, or a run that has ended. It does not hold a drain up.
	ObstacleNothingRuns  model.Reason = "NothingRuns"
	ObstacleNoClusterFit model.Reason = "NoClusterFit"
	ObstacleNoRoom       model.Reason = "NoRoom"
	ObstacleDuplicated   model.Reason = "Duplicated"
	ObstacleVolumeClaims model.Reason = "VolumeClaims"
	ObstacleRunning      model.Reason = "Running"
	ObstacleNoOverlap    model.Reason = "NoOverlap"
	ObstacleTolerated    model.Reason = "Tolerated"
	ObstacleSuspended    model.Reason = "Suspended"
	ObstacleFrozen       model.Reason = "Frozen"
	// ObstacleUnavailable is for a cluster that is not Ready, or has a taint other than the drain's.
	ObstacleUnavailable model.Reason = "Unavailable"
)

// ObstacleReasons are those that hold a drain up.
var ObstacleReasons = []model.Reason{
	ObstacleNoClusterFit, ObstacleNoRoom, ObstacleDuplicated, ObstacleVolumeClaims, ObstacleRunning, ObstacleNoOverlap,
	ObstacleTolerated, ObstacleSuspended, ObstacleFrozen, ObstacleUnavailable,
}

// Forget gives up the return to some clusters.
func (d *Drains) Forget(gone func(cluster string) bool) {
	d.Away, d.Back = nilIfEmpty(slices.DeleteFunc(d.Away, gone)), nilIfEmpty(slices.DeleteFunc(d.Back, gone))
	if d.Away == nil {
		d.Shares, d.Affinity = nil, ""
	}
}

// nilIfEmpty lets a record with no drain leave the field out.
func nilIfEmpty(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return names
}

// ForbidsOverlap is true if either kind of failover has the purgeMode Directly, which says that the workload must never run twice.
func ForbidsOverlap(b *Binding) bool {
	behavior := b.Spec.Failover
	if behavior == nil {
		return false
	}
	return behavior.Cluster != nil && behavior.Cluster.PurgeMode == policyv1alpha1.PurgeDirectly ||
		behavior.Application != nil && behavior.Application.PurgeMode == policyv1alpha1.PurgeDirectly
}
