package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// ResourceInterpreterCustomization teaches the hub about a kind, in Lua. Each script replaces the built-in rule for its
// operation.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=ric,categories=karmada-io
// +kubebuilder:printcolumn:name="Target-API-Version",type=string,JSONPath=`.spec.target.apiVersion`
// +kubebuilder:printcolumn:name="Target-Kind",type=string,JSONPath=`.spec.target.kind`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ResourceInterpreterCustomization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the kind and has the scripts.
	Spec CustomizationSpec `json:"spec"`
	// Status says whether the scripts are in use.
	// +optional
	Status policyv1alpha1.PolicyStatus `json:"status,omitzero"`
}

// ResourceInterpreterCustomizationList is a list of ResourceInterpreterCustomizations.
//
// +kubebuilder:object:root=true
type ResourceInterpreterCustomizationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ResourceInterpreterCustomization `json:"items"`
}

// CustomizationSpec names a kind and has its scripts.
type CustomizationSpec struct {
	// Target is the kind.
	Target Target `json:"target"`
	// Customizations are the scripts. Only for dependencies may another object have one for the same kind.
	Customizations Customizations `json:"customizations"`
}

// Target is a kind.
type Target struct {
	// APIVersion is such as example.com/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is such as Widget.
	Kind string `json:"kind"`
}

// Customizations has a script for each operation.
type Customizations struct {
	// Retention defines Retain(desired, observed), which returns what to apply over a copy that exists.
	// +optional
	Retention *Script `json:"retention,omitempty"`
	// ReplicaResource defines GetReplicas(object), which returns the count and what one replica needs.
	// +optional
	ReplicaResource *Script `json:"replicaResource,omitempty"`
	// ComponentResource defines GetComponents(object), for a workload with several pod templates.
	// +optional
	ComponentResource *Script `json:"componentResource,omitempty"`
	// ReplicaRevision defines ReviseReplica(object, replicas), which returns the object with a member's share.
	// +optional
	ReplicaRevision *Script `json:"replicaRevision,omitempty"`
	// StatusReflection defines ReflectStatus(observed), which returns the status to keep in the binding.
	// +optional
	StatusReflection *Script `json:"statusReflection,omitempty"`
	// StatusAggregation defines AggregateStatus(object, items), which returns the object with the fleet's status.
	// +optional
	StatusAggregation *Script `json:"statusAggregation,omitempty"`
	// HealthInterpretation defines InterpretHealth(observed), which returns true for a healthy copy.
	// +optional
	HealthInterpretation *Script `json:"healthInterpretation,omitempty"`
	// DependencyInterpretation defines GetDependencies(object), which returns the objects that it needs.
	// +optional
	DependencyInterpretation *Script `json:"dependencyInterpretation,omitempty"`
}

// Script is Lua 5.1.
type Script struct {
	// LuaScript is the source.
	// +kubebuilder:validation:MaxLength=262144
	LuaScript string `json:"luaScript"`
}
