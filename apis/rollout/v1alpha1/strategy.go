package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// StrategyAnnotation on a PropagationPolicy names a RolloutStrategy in its namespace, and on a ClusterPropagationPolicy a
// ClusterRolloutStrategy. It is no field, because a client with Karmada's types would erase that and so end the staging.
// The hub repeats it on each staged binding.
const StrategyAnnotation = "tideway.io/rollout"

// ConfigAnnotation on the pod template of a member's copy changes with the workload's ConfigMaps and Secrets, which
// restarts the pods.
const ConfigAnnotation = "tideway.io/config-hash"

// RolloutStrategy says in which order an edit reaches a workload's clusters, and what happens when it fails in one. A
// PropagationPolicy names it in the annotation tideway.io/rollout.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="On-Failure",type=string,JSONPath=`.spec.onFailure`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutStrategy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec has the stages, and what counts as a failure.
	Spec StrategySpec `json:"spec"`
	// Status says whether the strategy is valid.
	// +optional
	Status policyv1alpha1.PolicyStatus `json:"status,omitzero"`
}

// RolloutStrategyList is a list of RolloutStrategies.
//
// +kubebuilder:object:root=true
type RolloutStrategyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutStrategy `json:"items"`
}

// ClusterRolloutStrategy is the RolloutStrategy of ClusterPropagationPolicies.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="On-Failure",type=string,JSONPath=`.spec.onFailure`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterRolloutStrategy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec has the stages, and what counts as a failure.
	Spec StrategySpec `json:"spec"`
	// Status says whether the strategy is valid.
	// +optional
	Status policyv1alpha1.PolicyStatus `json:"status,omitzero"`
}

// ClusterRolloutStrategyList is a list of ClusterRolloutStrategies.
//
// +kubebuilder:object:root=true
type ClusterRolloutStrategyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterRolloutStrategy `json:"items"`
}

// StrategySpec is the same for both scopes.
type StrategySpec struct {
	// Stages are taken in order. A cluster belongs to the first that selects it. The clusters that none selects form a
	// last stage, called rest, and are updated one at a time.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Stages []Stage `json:"stages,omitempty"`
	// Deadline is how long each cluster has to turn healthy.
	// +optional
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a duration above zero, such as 90s or 15m"
	Deadline *metav1.Duration `json:"deadline,omitempty"`
	// MaxFailed is how many clusters may fail before the rollout does.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxFailed int32 `json:"maxFailed,omitempty"`
	// MaxSkipped is how many unreachable or suspended clusters may be left to catch up later. With more, the rollout waits.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxSkipped int32 `json:"maxSkipped,omitempty"`
	// OnFailure is Pause, which leaves each cluster with what it has, or Rollback, which returns all to the stable revision.
	// Jobs, volume claims and CustomResourceDefinitions only pause.
	// +optional
	// +kubebuilder:default=Pause
	OnFailure FailureAction `json:"onFailure,omitempty"`
	// RestartOnConfigChange restarts a cluster's pods when it gets an edited ConfigMap or Secret, so that their health
	// tests the edit.
	// +optional
	// +kubebuilder:default=true
	RestartOnConfigChange *bool `json:"restartOnConfigChange,omitempty"`
	// RevisionHistoryLimit is how many earlier stable revisions are kept for tidectl rollout undo.
	// +optional
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
}

// FailureAction is what follows when a rollout fails.
// +kubebuilder:validation:Enum=Pause;Rollback
type FailureAction string

// The actions.
const (
	OnFailurePause    FailureAction = "Pause"
	OnFailureRollback FailureAction = "Rollback"
)

// Stage is a group of clusters that must pass before the next group gets an edit.
type Stage struct {
	// Name is what approvals and the status call the stage.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([-_.a-zA-Z0-9]*[a-zA-Z0-9])?$`
	Name string `json:"name"`
	// Clusters selects the stage's clusters. Without it, the stage has all that no earlier one has.
	// +optional
	Clusters *policyv1alpha1.ClusterAffinity `json:"clusters,omitempty"`
	// MaxConcurrent is how many of them are updated at a time: a number, or a percentage, which is rounded up. Those with
	// fewer replicas go first.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 100000 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a number from 1, or a percentage from 1% to 100%"
	// +kubebuilder:validation:MaxLength=8
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`
	// Approval has the stage wait for tidectl rollout approve before it begins.
	// +optional
	Approval bool `json:"approval,omitempty"`
	// Soak is how long each of its clusters must stay available before the next stage begins.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration that is not negative, such as 90s or 10m"
	Soak *metav1.Duration `json:"soak,omitempty"`
	// Conditions must be True in the status of a member's copy for that cluster to pass.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=316
	Conditions []string `json:"conditions,omitempty"`
}
