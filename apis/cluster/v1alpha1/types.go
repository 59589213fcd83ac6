package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster is a member of the fleet: how the hub reaches it, and what the hub last learned about it.
// `tidectl join` or `register` creates one, and `tidectl unjoin` or `unregister` deletes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.syncMode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Cordon",type=string,JSONPath=`.spec.taints[?(@.key=="cluster.karmada.io/unschedulable")].effect`,description="NoSchedule while the cluster is cordoned."
// +kubebuilder:printcolumn:name="Drain",type=string,JSONPath=`.spec.taints[?(@.key=="tideway.io/drain")].effect`,description="NoSchedule from the start of a drain until it is undone."
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodeSummary.readyNum`,priority=1,description="Nodes that are Ready."
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider`,priority=1
// +kubebuilder:printcolumn:name="Region",type=string,JSONPath=`.spec.region`,priority=1
// +kubebuilder:printcolumn:name="Zones",type=string,JSONPath=`.spec.zones`,priority=1
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.apiEndpoint`,priority=1
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 48 && !self.metadata.name.contains('.')",message="metadata.name must be at most 48 lower-case letters, digits and hyphens, without dots"
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how to reach the member and where it is.
	// +required
	Spec ClusterSpec `json:"spec"`

	// Status is what the hub last learned about the member.
	// +optional
	Status ClusterStatus `json:"status,omitempty"`
}

// Ready reports whether the Ready condition is True.
func (c *Cluster) Ready() bool {
	return meta.IsStatusConditionTrue(c.Status.Conditions, ClusterConditionReady)
}

// ClusterList is a list of Clusters.
//
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cluster `json:"items"`
}

// SyncMode says which side opens the connection between hub and member.
//
// +kubebuilder:validation:Enum=Push;Pull
type SyncMode string

const (
	// SyncModePush has the hub call the member's API server.
	SyncModePush SyncMode = "Push"
	// SyncModePull has an agent in the member call the hub.
	SyncModePull SyncMode = "Pull"
)

// ClusterSpec says how to reach a member and where it is.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.id) || oldSelf.id.size() == 0 || (has(self.id) && self.id == oldSelf.id)",message="cannot change once set: unjoin this cluster, then join the other one",fieldPath=".id"
type ClusterSpec struct {
	// ID tells members apart whatever their names: it is the UID of the member's kube-system namespace.
	// It cannot change once set.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ID string `json:"id,omitempty"`

	// SyncMode is Push if the hub calls the member, or Pull if an agent in the member calls the hub.
	// +required
	SyncMode SyncMode `json:"syncMode"`

	// APIEndpoint is the URL of the member's API server, as the hub reaches it. A Push cluster needs one.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.size() == 0 || (self.matches('^https?://[^/?#@]+(/[^?#]*)?$') && isURL(self))",message="must be a URL such as https://host:6443, without a user, a query or a fragment"
	APIEndpoint string `json:"apiEndpoint,omitempty"`

	// SecretRef names the hub's Secret with the member's credentials, under the keys token and caBundle.
	// A Push cluster needs one. Changes to the Secret take effect without a restart.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// ImpersonatorSecretRef names the hub's Secret whose key token is used to impersonate the callers of clusters/proxy in a
	// Push cluster. Without it, or if its account may impersonate nobody, the token in secretRef is used.
	// +optional
	ImpersonatorSecretRef *SecretReference `json:"impersonatorSecretRef,omitempty"`

	// InsecureSkipTLSVerification accepts any certificate from the member, so whoever can intercept the connection
	// can take the token.
	// +optional
	InsecureSkipTLSVerification bool `json:"insecureSkipTLSVerification,omitempty"`

	// ProxyURL is an http, https or socks5 proxy through which the hub reaches the member. Keep its user and password
	// in the Secret, under the keys proxyUser and proxyPassword.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.size() == 0 || (self.matches('^(https?|socks5)://[^/?#]+/?$') && isURL(self))",message="must be an http, https or socks5 URL such as http://proxy:3128"
	ProxyURL string `json:"proxyURL,omitempty"`

	// ProxyHeader holds headers to send to an http or https proxy with each CONNECT request.
	// +optional
	ProxyHeader map[string]string `json:"proxyHeader,omitempty"`

	// Provider is who runs the member. Policies can select by it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Provider string `json:"provider,omitempty"`

	// Region is where the member runs. Policies can select by it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Region string `json:"region,omitempty"`

	// Zone is the older form of zones. The hub moves it there if zones is empty.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Zone string `json:"zone,omitempty"`

	// Zones are the availability zones that the member spans. Policies can select by them.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=253
	Zones []string `json:"zones,omitempty"`

	// Taints keep away workloads whose policy does not tolerate them. The hub itself adds and removes
	// cluster.karmada.io/not-ready and cluster.karmada.io/unreachable, with the effect NoSchedule.
	// The taint tideway.io/drain:NoSchedule also moves workloads to other clusters, until it is removed.
	// +optional
	// +listType=map
	// +listMapKey=key
	// +listMapKey=effect
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:XValidation:rule="self.effect in ['NoSchedule', 'NoExecute']",message="effect must be NoSchedule or NoExecute"
	// +kubebuilder:validation:items:XValidation:rule="self.key.size() > 0 && self.key.size() <= 317",message="key must have 1 to 317 characters"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.value) || self.value.size() <= 63",message="value must have at most 63 characters"
	Taints []corev1.Taint `json:"taints,omitempty"`

	// ResourceModels sort the member's nodes into grades by their free resources.
	// The number of nodes in each grade appears in status.resourceSummary.allocatableModelings.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	ResourceModels []ResourceModel `json:"resourceModels,omitempty"`
}

// SecretReference names a Secret on the hub.
type SecretReference struct {
	// Namespace is the Secret's namespace.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is the Secret's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// ResourceModel is one grade of node.
type ResourceModel struct {
	// Grade numbers the model. Higher grades have more free resources.
	// +required
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	Grade int32 `json:"grade"`

	// Ranges say how much of each resource a node of this grade has free.
	// +required
	// +kubebuilder:validation:MaxItems=16
	Ranges []ResourceModelRange `json:"ranges"`
}

// ResourceModelRange is a span of free amounts of one resource.
type ResourceModelRange struct {
	// Name is the resource, such as cpu or memory.
	// +required
	Name corev1.ResourceName `json:"name"`

	// Min is the least amount in the range.
	// +required
	Min resource.Quantity `json:"min"`

	// Max is the amount at which the next grade starts.
	// +required
	Max resource.Quantity `json:"max"`
}

// ClusterStatus is what the hub last learned about a member. While the member is unreachable it keeps its last values.
type ClusterStatus struct {
	// KubernetesVersion is the version of the member's API server.
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`

	// APIEnablements are the resources that the member serves, sorted, without subresources.
	// +optional
	APIEnablements []APIEnablement `json:"apiEnablements,omitempty"`

	// Conditions say whether the member is Ready and, if it is not, why. Other health checkers may add their own, which
	// need only a type and a status.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// NodeSummary counts the member's nodes.
	// +optional
	NodeSummary *NodeSummary `json:"nodeSummary,omitempty"`

	// ResourceSummary is the member's capacity and how much of it pods have asked for.
	// +optional
	ResourceSummary *ResourceSummary `json:"resourceSummary,omitempty"`

	// RemedyActions are measures that other controllers ask to be taken for this member. Tideway sets none.
	// +optional
	RemedyActions []string `json:"remedyActions,omitempty"`
}

// APIEnablement lists the resources of one API group and version.
type APIEnablement struct {
	// GroupVersion is the API group and version, such as apps/v1.
	// +required
	GroupVersion string `json:"groupVersion"`

	// Resources are the resources served, sorted by name.
	// +optional
	Resources []APIResource `json:"resources,omitempty"`
}

// APIResource is one resource that a member serves.
type APIResource struct {
	// Name is the resource's plural name, such as deployments.
	// +required
	Name string `json:"name"`

	// Kind is the resource's kind, such as Deployment.
	// +required
	Kind string `json:"kind"`
}

// NodeSummary counts a member's nodes.
type NodeSummary struct {
	// TotalNum is the number of nodes.
	// +optional
	TotalNum int32 `json:"totalNum,omitempty"`

	// ReadyNum is the number of nodes that are Ready.
	// +optional
	ReadyNum int32 `json:"readyNum,omitempty"`
}

// ResourceSummary is a member's capacity. What is free for new pods is allocatable less allocated and allocating.
type ResourceSummary struct {
	// Allocatable is the sum of what the nodes that are Ready and not cordoned offer to pods.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// Allocating is the sum of the requests, and the number, of unfinished pods that wait for a node.
	// +optional
	Allocating corev1.ResourceList `json:"allocating,omitempty"`

	// Allocated is the sum of the requests, and the number, of unfinished pods on the nodes counted in allocatable.
	// +optional
	Allocated corev1.ResourceList `json:"allocated,omitempty"`

	// AllocatableModelings count those nodes by the grades of spec.resourceModels.
	// +optional
	AllocatableModelings []AllocatableModeling `json:"allocatableModelings,omitempty"`
}

// AllocatableModeling is the number of nodes in one grade.
type AllocatableModeling struct {
	// Grade is the grade in spec.resourceModels.
	// +required
	// +kubebuilder:default=0
	Grade int32 `json:"grade"`

	// Count is the number of nodes in it.
	// +required
	// +kubebuilder:default=0
	Count int32 `json:"count"`
}
