package plan

import (
	"sort"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Snapshot is one ScalingPlan, and all that its status depends on. Nothing in it is modified.
type Snapshot struct {
	Plan *windows.Plan
	// Plans are all those of the namespace, as the writer of replicas and the bindings see them.
	Plans     []windows.Plan
	Calendars []scalingv1alpha1.Calendar
	// Freezes are those of the namespace and of the fleet.
	Freezes []replicas.Freeze
	// Standalone is true if workloads run in the plan's own cluster. A window then acts on the workload itself, or on its
	// HorizontalPodAutoscaler, and there are no Clusters for perCluster to select.
	Standalone bool
	// Clusters are sorted by name.
	Clusters []clusterv1alpha1.Cluster

	// Kinds has an answer for each of KindsToList.
	Kinds map[schema.GroupKind]KindAnswer
	// Workloads are those of KindsToList that the spec selects, and those in the status that still exist.
	Workloads map[model.Ref]Workload

	Memory Memory
}

func (s Snapshot) input() windows.Input {
	in := windows.Input{Plan: s.Plan, Calendars: s.Calendars, Standalone: s.Standalone}
	for i := range s.Clusters {
		in.Clusters = append(in.Clusters, &s.Clusters[i])
	}
	return in
}

// freeze returns the one that the plan's bounds keep to, or nil. A pause is a person's edit, which acts all the same.
func (s Snapshot) freeze(now time.Time) *replicas.Freeze {
	if s.Plan.Spec.Suspend || isPaused(s.Plan, now) {
		return nil
	}
	return replicas.FreezeAt(s.Freezes, now)
}

// cluster returns nil if there is none of that name.
func (s Snapshot) cluster(name string) *clusterv1alpha1.Cluster {
	i := sort.Search(len(s.Clusters), func(i int) bool { return s.Clusters[i].Name >= name })
	if i == len(s.Clusters) || s.Clusters[i].Name != name {
		return nil
	}
	return &s.Clusters[i]
}

// KindAnswer is what the API server says about a kind.
type KindAnswer struct {
	Kind model.Kind
	// Err is nil, model.ErrNotServed or model.ErrNotWatchable.
	Err error
}

// CanBeTarget is true for a kind that a window can bound or put to sleep.
func (a KindAnswer) CanBeTarget() bool {
	return a.Err == nil && a.Kind.Namespaced && (a.Kind.ReplicasPath != nil || a.Kind.GVK.GroupKind() == windows.CronJobKind)
}

// Workload is an object that may be a target, and its copies.
type Workload struct {
	Object *unstructured.Unstructured
	Kind   model.Kind
	// Autoscalers are the HorizontalPodAutoscalers that name it.
	Autoscalers []autoscalingv2.HorizontalPodAutoscaler
	// HasScaledObject is true if one of a hub's ScaledObjects names it.
	HasScaledObject bool
	// Delivery is nil while it is not placed.
	Delivery *delivery.Plan
	Reports  map[string]delivery.Report
}

// Memory is what one pass on a plan leaves for the next. No bound depends on it. A new process, which begins with the zero
// value, writes a change sooner and does not time an increase that was under way.
type Memory struct {
	// Written is when the status was last written.
	Written time.Time
	Growth  map[model.Ref]Growth
}

// Growth times a target's increases.
type Growth struct {
	// Size rises with each increase, also with one in a single member.
	Size int64
	// Since is when the increase that is under way began, or zero.
	Since time.Time
	// Took is the latest result, which the status may not have been written with yet.
	Took *metav1.Duration
}
