package v1alpha1

// FailoverBehavior says how a workload leaves a cluster that fails it.
type FailoverBehavior struct {
	// Application moves a workload that stays unhealthy in a cluster.
	// +optional
	Application *ApplicationFailoverBehavior `json:"application,omitempty"`
	// Cluster says how a workload leaves a cluster with a NoExecute taint.
	// +optional
	Cluster *ClusterFailoverBehavior `json:"cluster,omitempty"`
}

// ApplicationFailoverBehavior moves a workload that stays unhealthy.
//
// +kubebuilder:validation:XValidation:rule="!has(self.gracePeriodSeconds) || self.?purgeMode.orValue('Gracefully') == 'Gracefully'",message="gracePeriodSeconds needs purgeMode Gracefully"
type ApplicationFailoverBehavior struct {
	// DecisionConditions say when to move.
	DecisionConditions DecisionConditions `json:"decisionConditions"`
	// PurgeMode says when the old copy goes.
	// +optional
	// +kubebuilder:default=Gracefully
	// +kubebuilder:validation:Enum=Directly;Gracefully;Never
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// GracePeriodSeconds is the longest that a graceful purge waits. When absent it is 600.
	// +optional
	// +kubebuilder:validation:Minimum=1
	GracePeriodSeconds *int32 `json:"gracePeriodSeconds,omitempty"`
	// StatePreservation carries values from the old copy's status to the new one.
	// +optional
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// ClusterFailoverBehavior says how a workload leaves a failed cluster.
type ClusterFailoverBehavior struct {
	// PurgeMode says when the old copy goes.
	// +optional
	// +kubebuilder:default=Gracefully
	// +kubebuilder:validation:Enum=Directly;Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// StatePreservation carries values from the old copy's status to the new one.
	// +optional
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// DecisionConditions say when an unhealthy workload moves.
type DecisionConditions struct {
	// TolerationSeconds is how long it may stay unhealthy.
	// +optional
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=0
	TolerationSeconds *int32 `json:"tolerationSeconds,omitempty"`
}

// PurgeMode says when the copy in a failed cluster is deleted.
type PurgeMode string

// The purge modes.
const (
	PurgeDirectly   PurgeMode = "Directly"
	PurgeGracefully PurgeMode = "Gracefully"
	PurgeNever      PurgeMode = "Never"
)

// StatePreservation carries status values across a failover.
type StatePreservation struct {
	// Rules name the values.
	// +kubebuilder:validation:MaxItems=128
	Rules []StatePreservationRule `json:"rules"`
}

// StatePreservationRule turns one status value of the old copy into a label on the new.
type StatePreservationRule struct {
	// AliasLabelName is the label's key.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="!format.qualifiedName().validate(self).hasValue()",message="must be a valid label key"
	AliasLabelName string `json:"aliasLabelName"`
	// JSONPath finds the value in the status.
	JSONPath string `json:"jsonPath"`
}
