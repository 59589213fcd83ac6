package v1alpha1

// Condition types of a Cluster.
const (
	// ClusterConditionReady is True while the member answers, is healthy and accepts the hub's credentials.
	ClusterConditionReady = "Ready"
	// ClusterConditionCompleteAPIEnablements is True when status.apiEnablements comes from a discovery that fully succeeded.
	ClusterConditionCompleteAPIEnablements = "CompleteAPIEnablements"
	// ClusterConditionStatusCollected is False while a part of the status cannot be read from the member. That part keeps
	// its last value, and the member stays Ready.
	ClusterConditionStatusCollected = "StatusCollected"
)

// Reasons of the Ready condition.
const (
	// ReasonClusterReady means that the member is healthy.
	ReasonClusterReady = "ClusterReady"
	// ReasonClusterNotReachable means that the member does not answer, or that the hub cannot call it.
	ReasonClusterNotReachable = "ClusterNotReachable"
	// ReasonClusterNotReady means that the member answers and reports that it is unhealthy.
	ReasonClusterNotReady = "ClusterNotReady"
	// ReasonStatusCollectionFailed means that the hub's credentials are missing or refused, or that it cannot tell that
	// the member is the one that the Cluster names.
	ReasonStatusCollectionFailed = "StatusCollectionFailed"
	// ReasonClusterStatusNeverUpdated means that no agent has ever reported for a Pull cluster.
	ReasonClusterStatusNeverUpdated = "ClusterStatusNeverUpdated"
	// ReasonClusterStatusUnknown means that a Pull cluster's agent has fallen silent.
	ReasonClusterStatusUnknown = "ClusterStatusUnknown"
)

// Reasons of the CompleteAPIEnablements condition.
const (
	// ReasonAPIEnablementsComplete means that every API group answered.
	ReasonAPIEnablementsComplete = "Complete"
	// ReasonAPIEnablementsPartial means that some groups did not answer; what was known of them is kept.
	ReasonAPIEnablementsPartial = "Partial"
	// ReasonAPIEnablementsEmpty means that nothing is known of the member's APIs.
	ReasonAPIEnablementsEmpty = "Empty"
)

// Reasons of the StatusCollected condition.
const (
	// ReasonCollected means that the latest attempt at every read succeeded.
	ReasonCollected = "Collected"
	// ReasonReadFailed means that the reads which the message names are failing.
	ReasonReadFailed = "ReadFailed"
)

// Keys of well-known taints, all with the effect NoSchedule.
const (
	// TaintNotReady is kept by the hub on a Cluster whose Ready condition is False.
	TaintNotReady = "cluster.karmada.io/not-ready"
	// TaintUnreachable is kept by the hub on a Cluster whose Ready condition is Unknown.
	TaintUnreachable = "cluster.karmada.io/unreachable"
	// TaintUnschedulable marks a cordoned Cluster.
	TaintUnschedulable = "cluster.karmada.io/unschedulable"
)

// Keys of the Secret that spec.secretRef names.
const (
	// SecretTokenKey holds the bearer token. It is required.
	SecretTokenKey = "token"
	// SecretCABundleKey holds the PEM certificates that sign the member's own. Without it the system's roots are used.
	SecretCABundleKey = "caBundle"
	// SecretTLSServerNameKey holds the name to expect in the member's certificate, if it is not the endpoint's host.
	SecretTLSServerNameKey = "tlsServerName"
	// SecretProxyUserKey holds the user name for spec.proxyURL.
	SecretProxyUserKey = "proxyUser"
	// SecretProxyPasswordKey holds the password for spec.proxyURL.
	SecretProxyPasswordKey = "proxyPassword"
)

const (
	// ClusterFinalizer keeps a deleted Cluster until no binding names it.
	ClusterFinalizer = "karmada.io/cluster-controller"

	// RemoveWorkloadsAnnotation is "true" on a deleted Cluster if the hub should first delete what it propagated
	// there. Without it the workloads keep running.
	RemoveWorkloadsAnnotation = "tideway.io/remove-workloads"

	// ExecutionNamespacePrefix and a Cluster's name make up that Cluster's own namespace on the hub.
	ExecutionNamespacePrefix = "karmada-es-"

	// MaxNameLength is the longest name that a Cluster may have.
	MaxNameLength = 48
)
