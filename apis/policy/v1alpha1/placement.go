package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Placement chooses clusters and divides replicas among them.
type Placement struct {
	// ClusterAffinity limits the choice of clusters. When absent, all are candidates.
	// +optional
	ClusterAffinity *ClusterAffinity `json:"clusterAffinity,omitempty"`
	// ClusterAffinities are alternatives, tried in order from the one last used until one succeeds.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	ClusterAffinities []ClusterAffinityTerm `json:"clusterAffinities,omitempty"`
	// ClusterTolerations let a tainted cluster be chosen.
	// +optional
	// +kubebuilder:validation:MaxItems=256
	ClusterTolerations []corev1.Toleration `json:"clusterTolerations,omitempty"`
	// SpreadConstraints bound the number of clusters, regions, zones or providers.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	SpreadConstraints []SpreadConstraint `json:"spreadConstraints,omitempty"`
	// ReplicaScheduling says how replicas are shared. When absent, every cluster runs the full count.
	// +optional
	ReplicaScheduling *ReplicaSchedulingStrategy `json:"replicaScheduling,omitempty"`
	// WorkloadAffinity keeps groups of workloads together or apart.
	// +optional
	WorkloadAffinity *WorkloadAffinity `json:"workloadAffinity,omitempty"`
}

// ClusterAffinity matches a cluster that meets every part that is set.
type ClusterAffinity struct {
	// ClusterNames lists the clusters that may match.
	// +optional
	ClusterNames []string `json:"clusterNames,omitempty"`
	// Exclude lists clusters that never match.
	// +optional
	Exclude []string `json:"exclude,omitempty"`
	// LabelSelector matches the Cluster's labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	// FieldSelector matches the Cluster's provider, region and zones.
	// +optional
	FieldSelector *FieldSelector `json:"fieldSelector,omitempty"`
}

// FieldSelector matches a cluster that meets every expression.
type FieldSelector struct {
	// MatchExpressions are the requirements.
	// +optional
	MatchExpressions []FieldRequirement `json:"matchExpressions,omitempty"`
}

// FieldRequirement compares one field of a Cluster's spec with a set of values.
type FieldRequirement struct {
	// Key is the field.
	// +kubebuilder:validation:Enum=provider;region;zone
	Key string `json:"key"`
	// Operator is In or NotIn. For zones, In needs one of the cluster's zones among the values and NotIn needs none.
	// +kubebuilder:validation:Enum=In;NotIn
	Operator corev1.NodeSelectorOperator `json:"operator"`
	// Values are what the field is compared with.
	// +optional
	Values []string `json:"values,omitempty"`
}

// ClusterAffinityTerm is one named alternative set of clusters.
type ClusterAffinityTerm struct {
	NamedAffinity `json:",inline"`
	// OverflowAffinities are further tiers of clusters that take what the term's own have no room for.
	// +optional
	OverflowAffinities []NamedAffinity `json:"overflowAffinities,omitempty"`
}

// NamedAffinity is a set of clusters with a name.
type NamedAffinity struct {
	// AffinityName identifies the set in a binding's status.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	AffinityName    string `json:"affinityName"`
	ClusterAffinity `json:",inline"`
}

// SpreadConstraint bounds how many groups of clusters a workload uses.
//
// +kubebuilder:validation:XValidation:rule="!has(self.spreadByField) || !has(self.spreadByLabel)",message="set spreadByField or spreadByLabel, not both"
// +kubebuilder:validation:XValidation:rule="self.?maxGroups.orValue(0) == 0 || self.maxGroups >= self.?minGroups.orValue(0)",message="maxGroups must be at least minGroups"
type SpreadConstraint struct {
	// SpreadByField groups clusters by a field. It is cluster when spreadByLabel is absent too.
	// +optional
	SpreadByField SpreadField `json:"spreadByField,omitempty"`
	// SpreadByLabel groups clusters by the value of a label.
	// +optional
	SpreadByLabel string `json:"spreadByLabel,omitempty"`
	// MinGroups is the least number of groups. Zero means one.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinGroups int `json:"minGroups,omitempty"`
	// MaxGroups is the greatest number of groups. Zero means no limit.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxGroups int `json:"maxGroups,omitempty"`
}

// SpreadField is a property that groups clusters.
// +kubebuilder:validation:Enum=cluster;region;zone;provider
type SpreadField string

// The properties that group clusters.
const (
	SpreadByCluster  SpreadField = "cluster"
	SpreadByRegion   SpreadField = "region"
	SpreadByZone     SpreadField = "zone"
	SpreadByProvider SpreadField = "provider"
)

// ReplicaSchedulingStrategy says how clusters share a workload's replicas.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicasPerCluster) || !has(self.maxReplicasPerCluster) || self.minReplicasPerCluster <= self.maxReplicasPerCluster",message="maxReplicasPerCluster must be at least minReplicasPerCluster"
// +kubebuilder:validation:XValidation:rule="self.?replicaSchedulingType.orValue('Divided') == 'Divided' || !has(self.minReplicasPerCluster) && !has(self.maxReplicasPerCluster) && !has(self.spillAfterSeconds)",message="limits per cluster and spillAfterSeconds need replicaSchedulingType Divided"
type ReplicaSchedulingStrategy struct {
	// ReplicaSchedulingType is Duplicated, for the full count in every cluster, or Divided, for a share in each.
	// +optional
	// +kubebuilder:default=Divided
	ReplicaSchedulingType ReplicaSchedulingType `json:"replicaSchedulingType,omitempty"`
	// ReplicaDivisionPreference is Weighted, the default, or Aggregated, for as few clusters as have room.
	// +optional
	ReplicaDivisionPreference ReplicaDivisionPreference `json:"replicaDivisionPreference,omitempty"`
	// WeightPreference gives the weights. When absent, they are equal.
	// +optional
	WeightPreference *ClusterPreferences `json:"weightPreference,omitempty"`

	// MinReplicasPerCluster is the least share of every selected cluster, as far as the total allows.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinReplicasPerCluster *int32 `json:"minReplicasPerCluster,omitempty"`
	// MaxReplicasPerCluster is the greatest share of any cluster.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxReplicasPerCluster *int32 `json:"maxReplicasPerCluster,omitempty"`
	// SpillAfterSeconds is how long pods may be unschedulable before their replicas move to clusters with room.
	// +optional
	// +kubebuilder:validation:Minimum=0
	SpillAfterSeconds *int32 `json:"spillAfterSeconds,omitempty"`
	// ReturnAfterSeconds is how long a cluster must be well, after a spill or a failover, before its replicas return.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ReturnAfterSeconds *int32 `json:"returnAfterSeconds,omitempty"`
}

// ReplicaSchedulingType says whether replicas are repeated or shared.
// +kubebuilder:validation:Enum=Duplicated;Divided
type ReplicaSchedulingType string

// The replica scheduling types.
const (
	ReplicaSchedulingDuplicated ReplicaSchedulingType = "Duplicated"
	ReplicaSchedulingDivided    ReplicaSchedulingType = "Divided"
)

// ReplicaDivisionPreference says how replicas are divided.
// +kubebuilder:validation:Enum=Aggregated;Weighted
type ReplicaDivisionPreference string

// The ways to divide replicas.
const (
	DivisionAggregated ReplicaDivisionPreference = "Aggregated"
	DivisionWeighted   ReplicaDivisionPreference = "Weighted"
)

// ClusterPreferences gives clusters their weights.
type ClusterPreferences struct {
	// StaticWeightList gives fixed weights. A cluster takes the largest that matches it, and no replicas if none
	// does. If no cluster is matched, all weigh the same.
	// +optional
	// +kubebuilder:validation:MaxItems=4096
	StaticWeightList []StaticClusterWeight `json:"staticWeightList,omitempty"`
	// DynamicWeight weighs clusters by their free capacity, in place of the static list.
	// +optional
	DynamicWeight DynamicWeightFactor `json:"dynamicWeight,omitempty"`
}

// StaticClusterWeight is the weight of each cluster in a set.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",message="maxReplicas must be at least minReplicas"
type StaticClusterWeight struct {
	// TargetCluster selects the clusters.
	TargetCluster ClusterAffinity `json:"targetCluster"`
	// Weight is relative to the other clusters' weights.
	// +kubebuilder:validation:Minimum=1
	Weight int64 `json:"weight"`
	// MinReplicas replaces minReplicasPerCluster for these clusters.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// MaxReplicas replaces maxReplicasPerCluster for these clusters.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
}

// DynamicWeightFactor is a measure that weighs clusters.
// +kubebuilder:validation:Enum=AvailableReplicas
type DynamicWeightFactor string

// WeightByAvailableReplicas weighs a cluster by the number of further replicas that fit in it.
const WeightByAvailableReplicas DynamicWeightFactor = "AvailableReplicas"

// WorkloadAffinity relates a workload to others in its namespace.
//
// +kubebuilder:validation:XValidation:rule="!has(self.affinity) || !has(self.antiAffinity) || self.affinity.groupByLabelKey != self.antiAffinity.groupByLabelKey",message="affinity and antiAffinity need different label keys"
type WorkloadAffinity struct {
	// Affinity places a group's workloads in the same clusters.
	// +optional
	Affinity *WorkloadGroup `json:"affinity,omitempty"`
	// AntiAffinity places a group's workloads in different clusters.
	// +optional
	AntiAffinity *WorkloadGroup `json:"antiAffinity,omitempty"`
}

// WorkloadGroup groups workloads by a label.
type WorkloadGroup struct {
	// GroupByLabelKey is the label whose value names a workload's group.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="!format.qualifiedName().validate(self).hasValue()",message="must be a valid label key"
	GroupByLabelKey string `json:"groupByLabelKey"`
}
