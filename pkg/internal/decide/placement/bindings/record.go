package bindings

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
)

const (
	// RecordAnnotation holds a binding's Record.
	RecordAnnotation = "tideway.io/progress"
	// RescheduledAnnotation is the rescheduleTriggeredAt that has been acted on, or RescheduleWanted.
	RescheduledAnnotation = "tideway.io/rescheduled-for"
	// RescheduleWanted asks for a fresh placement even if there has been another since rescheduleTriggeredAt.
	RescheduleWanted = "wanted"
)

// Record is what is under way in a binding. It is written together with spec.clusters.
type Record struct {
	// Move is set while givers wait for receivers.
	Move *placement.Move `json:"move,omitempty"`
	// Unhealthy is since when each copy has been, under application failover.
	Unhealthy map[string]time.Time `json:"unhealthy,omitempty"`
	// Displaced are the clusters that lost replicas to a spill or a failover.
	Displaced map[string]*Displacement `json:"displaced,omitempty"`
	// Labels are the state that the last failover preserved, by the cluster that gets them.
	Labels map[string]map[string]string `json:"labels,omitempty"`
	// Completions are each cluster's part of a Job, which cannot change once the copy exists.
	Completions map[string]int32 `json:"completions,omitempty"`
	// Causes say why each departing cluster's copy is no longer wanted.
	Causes map[string]departure.Cause `json:"causes,omitempty"`
	// Released are the clusters in which the copy is to stay, because a workload that needs it was preserved there.
	Released []string `json:"released,omitempty"`
	// Overrides are the titles of the policies that apply in any cluster.
	Overrides []string `json:"overrides,omitempty"`
	// Claims are the volume claims that the workload names, whether or not they follow it.
	Claims []string `json:"claims,omitempty"`
	// Volumes is where a workload with volume claims has its data.
	Volumes placement.Volumes `json:"volumes,omitzero"`
	// Giving are the clusters that are losing replicas to others, and must keep their claims though whenScaled is Delete.
	Giving []string `json:"giving,omitempty"`
	// Assigned has the shares of a workload with claims, as the hub last saw them.
	Assigned placement.Assignment `json:"assigned,omitzero"`
	// Left are the shares of the clusters that have left the fleet since a placement last succeeded.
	Left map[string]int32 `json:"left,omitempty"`
	// Counts are those that the members last reported, if they keep their own.
	Counts map[string]int32 `json:"counts,omitempty"`
	// Starts are the counts that members which keep their own have yet to be raised to, once.
	Starts map[string]int32 `json:"starts,omitempty"`
	// FullShares are the shares that the clusters would have if no window had lowered the count.
	FullShares map[string]int32 `json:"fullShares,omitempty"`
	// DependencyRules identifies the scripts that listed the dependencies, and Unnamed are those that only earlier ones named.
	DependencyRules string               `json:"dependencyRules,omitempty"`
	Unnamed         []podspec.Dependency `json:"unnamed,omitempty"`
	// UserKinds are the kinds of the workloads in spec.requiredBy.
	UserKinds []string `json:"userKinds,omitempty"`
	// PreservedUsers are those of them that will be left running when they are deleted, if the template has a policy of its own.
	PreservedUsers []string `json:"preservedUsers,omitempty"`
}

// Displacement is what one cluster lost.
type Displacement struct {
	// Cap is the most that it gets, and Replicas how many went elsewhere.
	Cap      int32 `json:"cap"`
	Replicas int32 `json:"replicas"`
	// Tainted is true if a taint was the cause.
	Tainted bool `json:"tainted,omitempty"`
	// WellSince is since when it could have taken them back.
	WellSince time.Time `json:"wellSince,omitzero"`
}

// ReadRecord treats text that it cannot read as a record that allows no deletion. The maps that are written to are never nil.
func ReadRecord(b *Binding) (r Record) {
	// Format 1 has departures and no causes.
	unstated := departure.PlacementDropped
	if text := b.Annotations[RecordAnnotation]; text != "" && json.Unmarshal([]byte(text), &r) != nil {
		r, unstated = Record{}, departure.NoCause
	}
	causes := map[string]departure.Cause{}
	for _, cluster := range Departing(b) {
		cause, stated := r.Causes[cluster]
		if !stated {
			cause = unstated
		}
		causes[cluster] = cause
	}
	r.Causes = causes
	maps.DeleteFunc(r.Displaced, func(_ string, d *Displacement) bool { return d == nil })
	r.Unhealthy, r.Displaced = maps.Collect(maps.All(r.Unhealthy)), maps.Collect(maps.All(r.Displaced))
	return r
}

// String is the annotation's value, or nothing if the record is empty.
func (r Record) String() string {
	text, _ := json.Marshal(r) // numbers, strings and clock readings always encode
	return strings.TrimPrefix(string(text), "{}")
}

// Caps are the limits that the displacements set.
func (r Record) Caps() map[string]int32 {
	caps := make(map[string]int32, len(r.Displaced))
	for cluster, d := range r.Displaced {
		caps[cluster] = d.Cap
	}
	return caps
}

// Evicting names the clusters of a binding's eviction tasks.
func Evicting(b *Binding) (clusters []string) {
	for _, task := range b.Spec.GracefulEvictionTasks {
		clusters = append(clusters, task.FromCluster)
	}
	return clusters
}

// Dependencies reads what a binding's template needs. Whatever it says, they are in the binding's own namespace.
func Dependencies(b *Binding) (list []podspec.Dependency) {
	if text := b.Annotations[workv1alpha2.DependenciesAnnotation]; text == "" || b.Namespace == "" || json.Unmarshal([]byte(text), &list) != nil {
		return nil
	}
	for i := range list {
		list[i].Namespace = b.Namespace
	}
	return list
}

// VolumesOf is where a binding's template has its data, or nil if that has no volume claims.
func VolumesOf(b *Binding, template *unstructured.Unstructured) *placement.Volumes {
	if !podspec.ClaimsOf(template).Any() {
		return nil
	}
	return new(ReadRecord(b).Volumes)
}
