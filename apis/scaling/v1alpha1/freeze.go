package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ScalingFreezeKind and ClusterScalingFreezeKind are the kinds of this file.
const (
	ScalingFreezeKind        = "ScalingFreeze"
	ClusterScalingFreezeKind = "ClusterScalingFreeze"
)

// ReasonFrozen means that a freeze keeps something from acting.
const ReasonFrozen = "Frozen"

// ScalingFreeze keeps everything automatic from shrinking the workloads of a namespace, until a time. People's edits and pins
// still act. Afterwards each workload goes to what is due then.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=freeze;freezes
// +kubebuilder:printcolumn:name="Stops",type=string,JSONPath=`.spec.stops`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ScalingFreeze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what is stopped, and until when.
	Spec FreezeSpec `json:"spec"`
	// Status says whether it is in effect.
	// +optional
	Status FreezeStatus `json:"status,omitzero"`
}

// ScalingFreezeList is a list of ScalingFreezes.
//
// +kubebuilder:object:root=true
type ScalingFreezeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ScalingFreeze `json:"items"`
}

// ClusterScalingFreeze is a ScalingFreeze of every namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=clusterfreeze;clusterfreezes
// +kubebuilder:printcolumn:name="Stops",type=string,JSONPath=`.spec.stops`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterScalingFreeze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what is stopped, and until when.
	Spec FreezeSpec `json:"spec"`
	// Status says whether it is in effect.
	// +optional
	Status FreezeStatus `json:"status,omitzero"`
}

// ClusterScalingFreezeList is a list of ClusterScalingFreezes.
//
// +kubebuilder:object:root=true
type ClusterScalingFreezeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterScalingFreeze `json:"items"`
}

// FreezeSpec says what is stopped, and until when.
type FreezeSpec struct {
	// Until is when the freeze expires.
	Until metav1.Time `json:"until"`
	// Stops is Decreases, or All to stop automatic increases too.
	// +optional
	// +kubebuilder:default=Decreases
	Stops Changes `json:"stops,omitempty"`
	// Reason is for the others on call.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`
}

// Changes are the automatic changes that a freeze stops.
//
// +kubebuilder:validation:Enum=Decreases;All
type Changes string

// The values of Changes.
const (
	Decreases  Changes = "Decreases"
	AllChanges Changes = "All"
)

// FreezeStatus says whether a freeze is in effect.
type FreezeStatus struct {
	// Conditions has Ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
