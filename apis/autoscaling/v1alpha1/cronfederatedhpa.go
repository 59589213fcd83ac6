package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CronFederatedHPA sets a workload's replica count, or an autoscaler's bounds, at scheduled times.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=cronfhpa,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Reference-Kind",type=string,JSONPath=`.spec.scaleTargetRef.kind`
// +kubebuilder:printcolumn:name="Reference-Name",type=string,JSONPath=`.spec.scaleTargetRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.conditions[?(@.type=="Scheduled")].message`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CronFederatedHPA struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the target and the rules.
	Spec CronFederatedHPASpec `json:"spec"`
	// Status says what fired and what fires next.
	// +optional
	Status CronFederatedHPAStatus `json:"status,omitzero"`
}

// CronFederatedHPAList is a list of CronFederatedHPAs.
//
// +kubebuilder:object:root=true
type CronFederatedHPAList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CronFederatedHPA `json:"items"`
}

// CronFederatedHPASpec names a target and the rules that size it.
//
// +kubebuilder:validation:XValidation:rule="self.scaleTargetRef.kind in ['FederatedHPA', 'HorizontalPodAutoscaler'] || self.rules.all(r, has(r.targetReplicas) && r.targetReplicas >= 0)",message="every rule for a workload needs targetReplicas, of 0 or more",fieldPath=".rules"
// +kubebuilder:validation:XValidation:rule="!(self.scaleTargetRef.kind in ['FederatedHPA', 'HorizontalPodAutoscaler']) || self.rules.all(r, has(r.targetMinReplicas) || has(r.targetMaxReplicas))",message="every rule for an autoscaler needs targetMinReplicas, targetMaxReplicas or both",fieldPath=".rules"
// +kubebuilder:validation:XValidation:rule="!(self.scaleTargetRef.kind in ['FederatedHPA', 'HorizontalPodAutoscaler']) || self.rules.all(r, r.?targetMinReplicas.orValue(1) >= (self.scaleTargetRef.kind == 'FederatedHPA' ? 0 : 1) && (!has(r.targetMaxReplicas) || r.targetMaxReplicas >= 1 && r.targetMaxReplicas >= r.?targetMinReplicas.orValue(1)))",message="targetMinReplicas and targetMaxReplicas must be 1 or more, with the minimum no greater than the maximum; only a FederatedHPA's minimum may be 0",fieldPath=".rules"
type CronFederatedHPASpec struct {
	// ScaleTargetRef names a FederatedHPA, a HorizontalPodAutoscaler or any object with a scale subresource, in the
	// same namespace.
	// +kubebuilder:validation:XValidation:rule="size(self.kind) > 0 && size(self.name) > 0",message="kind and name must not be empty"
	// +kubebuilder:validation:XValidation:rule="!(self.name in ['.', '..']) && !self.name.contains('/') && !self.name.contains('%')",message="name must be an object's name, without / or %"
	// +kubebuilder:validation:XValidation:rule="self.?apiVersion.orValue('none') != 'autoscaling.karmada.io/v1alpha1' || self.kind == 'FederatedHPA'",message="of autoscaling.karmada.io, only a FederatedHPA can be a target"
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`

	// Rules say when to scale and to what. Of several that are due at one time, the last listed wins.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=10000
	Rules []CronFederatedHPARule `json:"rules"`
}

// CronFederatedHPARule is one schedule and what it sets.
type CronFederatedHPARule struct {
	// Name identifies the rule in the status.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`
	// Schedule is a cron expression, such as "45 7 * * mon-fri", with an optional leading seconds field, or a
	// descriptor such as @daily or "@every 90m".
	Schedule string `json:"schedule"`
	// TimeZone is an IANA zone name, such as Europe/Oslo. When absent or empty it is UTC.
	// +optional
	TimeZone *string `json:"timeZone,omitempty"`
	// Suspend stops the rule. Firings that pass meanwhile are not caught up.
	// +optional
	// +kubebuilder:default=false
	Suspend *bool `json:"suspend,omitempty"`

	// TargetReplicas is the count for a workload.
	// +optional
	TargetReplicas *int32 `json:"targetReplicas,omitempty"`
	// TargetMinReplicas is the minReplicas for an autoscaler. It may be 0 for a FederatedHPA with an External or Object metric.
	// +optional
	TargetMinReplicas *int32 `json:"targetMinReplicas,omitempty"`
	// TargetMaxReplicas is the maxReplicas for an autoscaler.
	// +optional
	TargetMaxReplicas *int32 `json:"targetMaxReplicas,omitempty"`

	// SuccessfulHistoryLimit is how many successful firings the status keeps.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32
	SuccessfulHistoryLimit *int32 `json:"successfulHistoryLimit,omitempty"`
	// FailedHistoryLimit is how many failed firings the status keeps.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=32
	FailedHistoryLimit *int32 `json:"failedHistoryLimit,omitempty"`
}

// CronFederatedHPAStatus says what fired and what fires next.
type CronFederatedHPAStatus struct {
	// ExecutionHistories has one entry per rule.
	// +optional
	ExecutionHistories []ExecutionHistory `json:"executionHistories,omitempty"`
	// Conditions holds Ready, which is False while a rule is invalid, the target cannot be scaled or a firing is
	// failing, and Scheduled, whose message names the next firing.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ExecutionHistory is one rule's past and next firings.
type ExecutionHistory struct {
	// RuleName is the rule's name.
	RuleName string `json:"ruleName"`
	// NextExecutionTime is when the rule is next due. It lies in the past while a firing is being retried, and is
	// absent while the rule is suspended or invalid.
	// +optional
	NextExecutionTime *metav1.Time `json:"nextExecutionTime,omitempty"`
	// SuccessfulExecutions are the latest firings that took effect, newest first.
	// +optional
	SuccessfulExecutions []SuccessfulExecution `json:"successfulExecutions,omitempty"`
	// FailedExecutions are the latest firings that failed, newest first.
	// +optional
	FailedExecutions []FailedExecution `json:"failedExecutions,omitempty"`
}

// SuccessfulExecution is a firing that took effect.
type SuccessfulExecution struct {
	// ScheduleTime is when it was due.
	ScheduleTime metav1.Time `json:"scheduleTime"`
	// ExecutionTime is when it took effect.
	ExecutionTime metav1.Time `json:"executionTime"`
	// AppliedReplicas is the count that it set.
	// +optional
	AppliedReplicas *int32 `json:"appliedReplicas,omitempty"`
	// AppliedMinReplicas is the minimum that it set.
	// +optional
	AppliedMinReplicas *int32 `json:"appliedMinReplicas,omitempty"`
	// AppliedMaxReplicas is the maximum that it set.
	// +optional
	AppliedMaxReplicas *int32 `json:"appliedMaxReplicas,omitempty"`
}

// FailedExecution is a firing that did not take effect.
type FailedExecution struct {
	// ScheduleTime is when it was due.
	ScheduleTime metav1.Time `json:"scheduleTime"`
	// ExecutionTime is when it failed.
	ExecutionTime metav1.Time `json:"executionTime"`
	// Message is the cause.
	Message string `json:"message"`
}

// The conditions of a CronFederatedHPA and their reasons.
const (
	ConditionReady       = "Ready"
	ReasonAccepted       = "Accepted"
	ReasonInvalidRule    = "InvalidRule"
	ReasonInvalidTarget  = "InvalidTarget"
	ReasonTargetNotFound = "TargetNotFound"
	ReasonScaleFailed    = "ScaleFailed"
	ReasonOverruled      = "Overruled"

	ConditionScheduled = "Scheduled"
	ReasonNextFiring   = "NextFiring"
	ReasonNoActiveRule = "NoActiveRule"
)
