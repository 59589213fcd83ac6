package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReplicaTemplateKind is the kind of a ReplicaTemplate.
const ReplicaTemplateKind = "ReplicaTemplate"

// ReplicaTemplate holds a count for an autoscaler or a cron rule to set, and for workloads to mirror. It has no pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=all
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.spec.labelSelector
// +kubebuilder:printcolumn:name="StatusReplicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="SpecReplicas",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ReplicaTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the count that is wanted.
	// +optional
	// +kubebuilder:default={}
	Spec ReplicaTemplateSpec `json:"spec"`
	// Status holds the count that is in force.
	// +optional
	Status ReplicaTemplateStatus `json:"status,omitzero"`
}

// ReplicaTemplateList is a list of ReplicaTemplates.
//
// +kubebuilder:object:root=true
type ReplicaTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ReplicaTemplate `json:"items"`
}

// ReplicaTemplateSpec holds the count that is wanted.
type ReplicaTemplateSpec struct {
	// Replicas is the count that the mirroring workloads move to.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
	// LabelSelector, such as "app=ledger", tells a HorizontalPodAutoscaler which pods to measure.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
}

// ReplicaTemplateStatus holds the count that is in force.
type ReplicaTemplateStatus struct {
	// Replicas is written back from a mirroring workload. It stays high while that workload's pods drain.
	// +optional
	Replicas int32 `json:"replicas"`
}
