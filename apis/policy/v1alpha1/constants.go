package v1alpha1

// A policy's claim on an object. The hub sets these on the template, its binding and the members' copies. The ID
// label is on the policy too.
const (
	PropagationPolicyIDLabel             = "propagationpolicy.karmada.io/permanent-id"
	PropagationPolicyNamespaceAnnotation = "propagationpolicy.karmada.io/namespace"
	PropagationPolicyNameAnnotation      = "propagationpolicy.karmada.io/name"

	ClusterPropagationPolicyIDLabel        = "clusterpropagationpolicy.karmada.io/permanent-id"
	ClusterPropagationPolicyNameAnnotation = "clusterpropagationpolicy.karmada.io/name"
)

// Finalizers that hold a deleted policy until its claims are released.
const (
	PropagationPolicyFinalizer        = "karmada.io/propagation-policy-controller"
	ClusterPropagationPolicyFinalizer = "karmada.io/cluster-propagation-policy-controller"
)

// Labels that users set to keep an object on the hub.
const (
	// ClaimedByLabel, with any non-empty value, hides an object from all policies.
	ClaimedByLabel = "resourcetemplate.karmada.io/claimed-by"
	// SkipNamespaceLabel, when "true", stops a Namespace from going to every member.
	SkipNamespaceLabel = "namespace.karmada.io/skip-auto-propagation"
)

// EnforcedAnnotation makes a ClusterPropagationPolicy or a ClusterOverridePolicy beat every policy that lacks it, if its
// value is "true".
const EnforcedAnnotation = "tideway.io/enforced"

// AllowedClustersAnnotation on a hub's Namespace is a label selector over Clusters, in kubectl's syntax. No object of the
// namespace is sent to a cluster that it does not match.
const AllowedClustersAnnotation = "tideway.io/allowed-clusters"

// DefaultScheduler is the schedulerName under which Tideway places bindings.
const DefaultScheduler = "default-scheduler"

// The conditions of a policy and their reasons.
const (
	ConditionReady      = "Ready"
	ReasonAccepted      = "Accepted"
	ReasonInvalidSpec   = "InvalidSpec"
	ReasonKindNotServed = "KindNotServed"
	// ReasonMissingReference means that an override policy or a priority class that is named does not exist.
	ReasonMissingReference = "MissingReference"
	// ReasonNotApplied means that a member does not have its part of a quota.
	ReasonNotApplied = "NotApplied"

	ConditionFullySupported = "FullySupported"
	ReasonAllFieldsActedOn  = "AllFieldsActedOn"
	ReasonUnsupportedFields = "UnsupportedFields"
)
