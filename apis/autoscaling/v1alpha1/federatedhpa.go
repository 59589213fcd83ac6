package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FederatedHPAKind is the kind of a FederatedHPA.
const FederatedHPAKind = "FederatedHPA"

// SharedMetricsAnnotation on a FederatedHPA lists, with commas, the External and Object metrics for which every
// member reports the whole fleet's value. They count once; all others are summed over the members.
const SharedMetricsAnnotation = "tideway.io/shared-metrics"

// PerClusterMetricsAnnotation on a FederatedHPA lists, with commas, the metrics of which each member reports its own part.
// A hub refuses a new External metric that is in neither list.
const PerClusterMetricsAnnotation = "tideway.io/per-cluster-metrics"

// ConditionMetricsComplete is False, and the count does not fall, while a member or a metric gives no data.
const ConditionMetricsComplete autoscalingv2.HorizontalPodAutoscalerConditionType = "MetricsComplete"

// ConditionWorkWaiting is there, and True, while a workload stays at zero though an External or Object metric shows work.
const ConditionWorkWaiting autoscalingv2.HorizontalPodAutoscalerConditionType = "WorkWaiting"

// The reasons of ConditionWorkWaiting.
const (
	ReasonStoppedByEdit   = "StoppedByEdit"
	ReasonStoppedByRule   = "StoppedByRule"
	ReasonFrozen          = "Frozen"
	ReasonScaleUpDisabled = "ScaleUpDisabled"
)

// FederatedHPA describes how a workload follows the metrics of its pods in all members.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fhpa,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Reference-Kind",type=string,JSONPath=`.spec.scaleTargetRef.kind`
// +kubebuilder:printcolumn:name="Reference-Name",type=string,JSONPath=`.spec.scaleTargetRef.name`
// +kubebuilder:printcolumn:name="MinPods",type=integer,JSONPath=`.spec.minReplicas`
// +kubebuilder:printcolumn:name="MaxPods",type=integer,JSONPath=`.spec.maxReplicas`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.currentReplicas`
// +kubebuilder:printcolumn:name="Active",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="ScalingActive")].status`
// +kubebuilder:printcolumn:name="Complete",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="MetricsComplete")].status`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="ScalingActive")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FederatedHPA struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the workload, its bounds and its metrics.
	Spec FederatedHPASpec `json:"spec"`
	// Status is that of a HorizontalPodAutoscaler.
	// +optional
	Status autoscalingv2.HorizontalPodAutoscalerStatus `json:"status,omitzero"`
}

// FederatedHPAList is a list of FederatedHPAs.
//
// +kubebuilder:object:root=true
type FederatedHPAList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FederatedHPA `json:"items"`
}

// FederatedHPASpec names a workload, its bounds and its metrics.
//
// +kubebuilder:validation:XValidation:rule="self.?minReplicas.orValue(1) <= self.maxReplicas",message="maxReplicas must be at least minReplicas",fieldPath=".maxReplicas"
// +kubebuilder:validation:XValidation:rule="self.?minReplicas.orValue(1) != 0 || has(self.metrics) && self.metrics.exists(m, m.type == 'External' || m.type == 'Object')",message="minReplicas 0 needs an External or Object metric, since no other can be read without pods",fieldPath=".minReplicas"
type FederatedHPASpec struct {
	// ScaleTargetRef names an object with a scale subresource in the same namespace.
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	// MinReplicas is the least count. Under Duplicated placement, both bounds are per cluster. With an External or Object
	// metric it may be 0: the workload is then stopped while there is no work, and woken when there is.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// MaxReplicas is the greatest count.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`
	// Metrics are the targets, as in a HorizontalPodAutoscaler. Without any, the target is 80% of the requested CPU.
	// +optional
	// +kubebuilder:default={{type: "Resource", resource: {name: "cpu", target: {type: "Utilization", averageUtilization: 80}}}}
	Metrics []autoscalingv2.MetricSpec `json:"metrics,omitempty"`
	// Behavior limits the speed of scaling, as in a HorizontalPodAutoscaler.
	// +optional
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}
