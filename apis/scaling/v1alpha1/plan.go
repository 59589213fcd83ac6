package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// ScalingPlanKind and CalendarKind are the kinds of this file.
const (
	ScalingPlanKind = "ScalingPlan"
	CalendarKind    = "Calendar"
)

// TimeZoneAnnotation on a Cluster is the IANA zone of its perCluster windows. Without it they use the plan's.
const TimeZoneAnnotation = "tideway.io/time-zone"

// ScalingPlan gives workloads a floor, a ceiling or a sleep by the clock. A window holds for as long as it is open, and
// leaves nothing behind.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sp
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Now",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Next-Change",type=string,JSONPath=`.status.nextChange.time`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextChange.description`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ScalingPlan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec has the workloads and the windows.
	Spec ScalingPlanSpec `json:"spec"`
	// Status says what is in force, and what comes next.
	// +optional
	Status ScalingPlanStatus `json:"status,omitzero"`
}

// ScalingPlanList is a list of ScalingPlans.
//
// +kubebuilder:object:root=true
type ScalingPlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ScalingPlan `json:"items"`
}

// ScalingPlanSpec has the workloads and the windows.
//
// +kubebuilder:validation:XValidation:rule="has(self.clusterPlan) == has(oldSelf.clusterPlan) && (!has(self.clusterPlan) || self.clusterPlan.name == oldSelf.clusterPlan.name)",message="spec.clusterPlan.name cannot be added, changed or removed; for a plan of your own, create one with another name"
type ScalingPlanSpec struct {
	// TimeZone is an IANA name, such as Europe/Oslo. When absent it is UTC.
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// Targets are in the plan's namespace. A workload that several match has the level of the last.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Targets []Target `json:"targets"`
	// Windows may overlap. Of those that are open, the last listed wins.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="give each window its own name"
	Windows []Window `json:"windows"`
	// Priority decides between plans that have an open window for one workload: the higher wins, then a namespace's own over a
	// ClusterScalingPlan, and then the first by name.
	// +optional
	Priority int32 `json:"priority,omitempty"`
	// Suspend closes every window.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// PausedUntil closes every window until then.
	// +optional
	PausedUntil *metav1.Time `json:"pausedUntil,omitempty"`
	// ClusterPlan is set by Tideway, in a plan that it keeps for a ClusterScalingPlan. Only pausedUntil is then yours to change.
	// +optional
	ClusterPlan *ClusterPlanSource `json:"clusterPlan,omitempty"`
}

// Target selects workloads that have a scale subresource, or CronJobs.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.selector)",message="set either name or selector; selector: {} is every object of the kind"
type Target struct {
	// APIVersion is such as apps/v1. Only its group counts.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is such as Deployment.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Name selects one object.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
	// Selector selects objects by their labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Level orders the targets: lower ones grow first and must be ready before the next, and shrink last.
	// +optional
	Level int32 `json:"level,omitempty"`
}

// Window is a time in which bounds hold. One without any frees the targets from the windows listed before it.
//
// +kubebuilder:validation:XValidation:rule="has(self.start) ? has(self.end) != has(self.duration) && !has(self.from) && !has(self.until) : has(self.from) && has(self.until) && !has(self.end) && !has(self.duration)",message="a window needs start with either end or duration, or else from and until"
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.until) || self.from < self.until",message="until must be later than from"
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",message="maxReplicas must be at least minReplicas"
// +kubebuilder:validation:XValidation:rule="!self.?sleep.orValue(false) || !has(self.minReplicas) && !has(self.maxReplicas)",message="a window that sleeps has no minReplicas or maxReplicas"
type Window struct {
	// Name identifies the window in status and Events.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Start is a cron expression for when it opens.
	// +optional
	Start string `json:"start,omitempty"`
	// End is one for when it closes.
	// +optional
	End string `json:"end,omitempty"`
	// Duration is how long it stays open, such as 10h or 2d.
	// +optional
	Duration string `json:"duration,omitempty"`
	// From is when a window that opens only once does.
	// +optional
	From *metav1.Time `json:"from,omitempty"`
	// Until is when that closes.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`

	Bounds `json:",inline"`

	// LeadTime is how long before its start an increase begins, or for a window that sleeps, before its end. It is a
	// duration, or Auto for the time that the targets have lately taken to turn ready.
	// +optional
	LeadTime string `json:"leadTime,omitempty"`
	// Except names the dates on which it does not open.
	// +optional
	Except *Exceptions `json:"except,omitempty"`
	// PerCluster makes the bounds those of each selected cluster's share, in that cluster's own zone. {} selects all.
	// +optional
	PerCluster *policyv1alpha1.ClusterAffinity `json:"perCluster,omitempty"`
}

// Bounds limit a count. An autoscaler stays free between them.
type Bounds struct {
	// MinReplicas is the floor.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// MaxReplicas is the ceiling. Zero is the same as sleep.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// Sleep keeps workloads at zero and CronJobs suspended.
	// +optional
	Sleep bool `json:"sleep,omitempty"`
}

// Exceptions are dates, in the window's own zone.
type Exceptions struct {
	// Dates are such as 2026-12-24, or ranges such as 2026-12-24..2026-12-31.
	// +optional
	Dates []Dates `json:"dates,omitempty"`
	// Calendars name Calendars. While one is missing, the plan changes nothing.
	// +optional
	Calendars []string `json:"calendars,omitempty"`
}

// Dates is one date, or a range that includes both ends.
// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\d(\.\.\d{4}-\d\d-\d\d)?$`
type Dates string

// Calendar lists dates, such as holidays, for the exceptions of any ScalingPlan.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Calendar struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec has the dates.
	Spec CalendarSpec `json:"spec"`
	// Status says whether they are valid.
	// +optional
	Status policyv1alpha1.PolicyStatus `json:"status,omitzero"`
}

// CalendarList is a list of Calendars.
//
// +kubebuilder:object:root=true
type CalendarList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Calendar `json:"items"`
}

// CalendarSpec has the dates.
type CalendarSpec struct {
	// Dates are such as 2026-12-24, or ranges such as 2026-12-24..2026-12-31.
	// +optional
	Dates []Dates `json:"dates,omitempty"`
}
