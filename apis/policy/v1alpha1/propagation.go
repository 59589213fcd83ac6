package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PropagationPolicy sends objects of its own namespace to member clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pp,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Conflict-Resolution",type=string,JSONPath=`.spec.conflictResolution`
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PropagationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects go where.
	Spec PropagationSpec `json:"spec"`
	// Status says whether the policy is in effect.
	// +optional
	Status PolicyStatus `json:"status,omitzero"`
}

// PropagationPolicyList is a list of PropagationPolicies.
//
// +kubebuilder:object:root=true
type PropagationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PropagationPolicy `json:"items"`
}

// ClusterPropagationPolicy sends objects of any namespace, and cluster-scoped ones, to member clusters. A
// PropagationPolicy that selects the same object comes first, unless this one has the annotation tideway.io/enforced: "true".
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cpp,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Conflict-Resolution",type=string,JSONPath=`.spec.conflictResolution`
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterPropagationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects go where.
	Spec PropagationSpec `json:"spec"`
	// Status says whether the policy is in effect.
	// +optional
	Status PolicyStatus `json:"status,omitzero"`
}

// ClusterPropagationPolicyList is a list of ClusterPropagationPolicies.
//
// +kubebuilder:object:root=true
type ClusterPropagationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterPropagationPolicy `json:"items"`
}

// PropagationSpec says which objects a policy claims and where it sends them.
//
// +kubebuilder:validation:XValidation:rule="!has(self.preemption) || self.preemption != 'Always' || self.resourceSelectors.all(s, has(s.name) && size(s.name) > 0)",message="with preemption Always, give every resource selector a name",fieldPath=".resourceSelectors"
// +kubebuilder:validation:XValidation:rule="!has(self.failover) || !has(self.failover.application) || (has(self.propagateDeps) && self.propagateDeps)",message="application failover needs propagateDeps: true",fieldPath=".propagateDeps"
type PropagationSpec struct {
	// ResourceSelectors choose the objects. One matching selector is enough.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4096
	ResourceSelectors []ResourceSelector `json:"resourceSelectors"`

	// Placement chooses the clusters and divides replicas among them. When empty, every cluster gets a full copy.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.clusterAffinity) || !has(self.clusterAffinities) || size(self.clusterAffinities) == 0",message="set clusterAffinity or clusterAffinities, not both"
	// +kubebuilder:validation:XValidation:rule="!has(self.clusterAffinities) || self.clusterAffinities.all(a, self.clusterAffinities.exists_one(b, a.affinityName == b.affinityName))",message="give each term its own affinityName",fieldPath=".clusterAffinities"
	// +kubebuilder:validation:XValidation:rule="!has(self.clusterAffinities) || self.clusterAffinities.all(a, !format.qualifiedName().validate(a.affinityName).hasValue())",message="an affinityName must be a valid label key, such as primary",fieldPath=".clusterAffinities"
	// +kubebuilder:validation:XValidation:rule="!has(self.clusterAffinities) || self.clusterAffinities.all(a, !has(a.overflowAffinities) || size(a.overflowAffinities) == 0 || has(a.clusterNames) || has(a.labelSelector) || has(a.fieldSelector) || has(a.exclude))",message="a term with overflowAffinities must select clusters of its own",fieldPath=".clusterAffinities"
	// +kubebuilder:validation:XValidation:rule="!has(self.clusterAffinities) || self.clusterAffinities.all(a, !has(a.overflowAffinities) || size(a.overflowAffinities) == 0) || self.?replicaScheduling.?replicaDivisionPreference.orValue('none') == 'Aggregated' || self.?replicaScheduling.?weightPreference.?dynamicWeight.hasValue()",message="overflowAffinities need dynamicWeight or the Aggregated division",fieldPath=".replicaScheduling"
	// +kubebuilder:validation:XValidation:rule="!has(self.clusterTolerations) || self.clusterTolerations.all(t, !has(t.operator) || size(t.operator) == 0 || t.operator in ['Equal', 'Exists'])",message="a toleration's operator must be Equal or Exists",fieldPath=".clusterTolerations"
	// +kubebuilder:validation:XValidation:rule="!has(self.spreadConstraints) || ['cluster', 'region', 'zone', 'provider'].all(f, self.spreadConstraints.filter(c, has(c.spreadByField) ? c.spreadByField == f : f == 'cluster' && !has(c.spreadByLabel)).size() <= 1)",message="constrain each field at most once",fieldPath=".spreadConstraints"
	// +kubebuilder:validation:XValidation:rule="!has(self.spreadConstraints) || !self.spreadConstraints.exists(c, has(c.spreadByField)) || self.spreadConstraints.exists(c, has(c.spreadByField) ? c.spreadByField == 'cluster' : !has(c.spreadByLabel))",message="spreading by region, zone or provider also needs a constraint with spreadByField: cluster",fieldPath=".spreadConstraints"
	Placement Placement `json:"placement,omitzero"`

	// Priority decides between policies of one kind that select the same unclaimed object: the higher wins.
	// +optional
	// +kubebuilder:default=0
	Priority *int32 `json:"priority,omitempty"`

	// Preemption lets this policy take objects that a weaker policy has already claimed.
	// +optional
	// +kubebuilder:default=Never
	Preemption PreemptionBehavior `json:"preemption,omitempty"`

	// ConflictResolution says what happens when a member already has an object of the same name that this hub does
	// not manage: Abort leaves it alone, Overwrite adopts it.
	// +optional
	// +kubebuilder:default=Abort
	ConflictResolution ConflictResolution `json:"conflictResolution,omitempty"`

	// PreserveResourcesOnDeletion leaves the members' copies running when the object is deleted on the hub.
	// +optional
	PreserveResourcesOnDeletion *bool `json:"preserveResourcesOnDeletion,omitempty"`

	// Suspension stops changes from reaching some or all members. Status and deletion go on.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!self.?dispatching.orValue(false) || size(self.?dispatchingOnClusters.?clusterNames.orValue([])) == 0",message="set dispatching or dispatchingOnClusters, not both"
	Suspension *Suspension `json:"suspension,omitempty"`

	// SchedulerName names who fills in the bindings' clusters. Tideway does for default-scheduler.
	// +optional
	// +kubebuilder:default=default-scheduler
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="schedulerName cannot change; create another policy"
	SchedulerName string `json:"schedulerName,omitempty"`

	// SchedulePriority orders bindings that wait to be placed.
	// +optional
	SchedulePriority *SchedulePriority `json:"schedulePriority,omitempty"`

	// ActivationPreference Lazy delays the effect of a policy change until each object is next edited.
	// +optional
	ActivationPreference ActivationPreference `json:"activationPreference,omitempty"`

	// PropagateDeps sends the ConfigMaps, Secrets and other objects that a workload refers to along with it.
	// +optional
	PropagateDeps bool `json:"propagateDeps,omitempty"`

	// Association is the former name of propagateDeps and has no effect.
	// +optional
	Association bool `json:"association,omitempty"`

	// DependentOverrides names override policies that must exist before this policy takes effect.
	// +optional
	DependentOverrides []string `json:"dependentOverrides,omitempty"`

	// Failover says how workloads leave a cluster that fails them.
	// +optional
	Failover *FailoverBehavior `json:"failover,omitempty"`
}

// ResourceSelector matches objects of one kind.
type ResourceSelector struct {
	// APIVersion is any served version of the kind, such as apps/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is the objects' kind, such as Deployment.
	Kind string `json:"kind"`
	// Namespace narrows a ClusterPropagationPolicy to one namespace. A PropagationPolicy can name only its own.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name selects one object. With it, labelSelector is ignored.
	// +optional
	Name string `json:"name,omitempty"`
	// LabelSelector selects objects by their labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// PreemptionBehavior says whether a policy takes objects from others.
// +kubebuilder:validation:Enum=Always;Never
type PreemptionBehavior string

// The preemption behaviours.
const (
	PreemptAlways PreemptionBehavior = "Always"
	PreemptNever  PreemptionBehavior = "Never"
)

// ConflictResolution says what happens to a member's object that the hub does not manage.
// +kubebuilder:validation:Enum=Abort;Overwrite
type ConflictResolution string

// The conflict resolutions.
const (
	ConflictAbort     ConflictResolution = "Abort"
	ConflictOverwrite ConflictResolution = "Overwrite"
)

// ActivationPreference says when a policy change takes effect. Empty means at once.
// +kubebuilder:validation:Enum=Lazy
type ActivationPreference string

// LazyActivation waits for the next edit of each object.
const LazyActivation ActivationPreference = "Lazy"

// Suspension stops applies and drift repair.
type Suspension struct {
	// Dispatching suspends every cluster.
	// +optional
	Dispatching *bool `json:"dispatching,omitempty"`
	// DispatchingOnClusters suspends the named clusters.
	// +optional
	DispatchingOnClusters *SuspendClusters `json:"dispatchingOnClusters,omitempty"`
}

// SuspendClusters names suspended clusters.
type SuspendClusters struct {
	// ClusterNames are the clusters that get no changes.
	// +optional
	ClusterNames []string `json:"clusterNames,omitempty"`
}

// SchedulePriority refers to a priority class.
type SchedulePriority struct {
	// PriorityClassSource is the kind of class that is meant.
	// +kubebuilder:validation:Enum=KubePriorityClass
	PriorityClassSource string `json:"priorityClassSource"`
	// PriorityClassName is the class's name.
	PriorityClassName string `json:"priorityClassName"`
}

// PolicyStatus says whether a policy is in effect.
type PolicyStatus struct {
	// Conditions holds Ready, which is False for a policy that is invalid or names something that the hub lacks. A
	// propagation policy also has FullySupported, which names the fields that are accepted but not acted on.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
