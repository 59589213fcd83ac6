package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Cause says why a copy is short of pods: some are missing or not Ready, or the new ones do not start while the old ones serve.
type Cause struct {
	// Reason is Kubernetes' own word, such as Unschedulable, ImagePullBackOff, CrashLoopBackOff, CreateContainerConfigError,
	// Unhealthy for a failing probe, FailedCreate for a quota, or NodeNotReady.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// Message has the particulars, such as the image or the exit code. It never has a container's output.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message,omitempty"`
	// Pod is one that shows the cause. It is empty if no pod could be made.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod,omitempty"`
	// Container is the one in that pod, if the cause is with one.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Container string `json:"container,omitempty"`
	// Since is when the hub first saw the copy short of pods. It stays when the reason changes.
	Since metav1.Time `json:"since"`
}

// SharedCause is the cause of several clusters, which a binding has no room to show one by one.
type SharedCause struct {
	// Reason is as in an item's cause.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// Message is empty if the clusters have too many different ones.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message,omitempty"`
	// Since is the earliest of the clusters'.
	Since metav1.Time `json:"since"`
	// Clusters are their names, in order.
	Clusters []string `json:"clusters"`
}

// The most common reasons of a Cause. Any other that a kubelet or a scheduler gives is passed on.
const (
	CauseUnschedulable    = "Unschedulable"
	CauseImagePullBackOff = "ImagePullBackOff"
	CauseCrashLoopBackOff = "CrashLoopBackOff"
	CauseConfigError      = "CreateContainerConfigError"
	// CauseUnhealthy is a readiness or startup probe that does not pass.
	CauseUnhealthy = "Unhealthy"
	// CauseFailedCreate is a pod that the member refuses, as for a ResourceQuota.
	CauseFailedCreate = "FailedCreate"
	CauseNodeNotReady = "NodeNotReady"
	// CausePending is a pod that has a node, which has not started it.
	CausePending = "Pending"
	// CauseNoPods is a workload whose controller has not made its pods, and does not say why.
	CauseNoPods = "NoPods"
	// CauseDeadlineExceeded is a Deployment that is past its progress deadline, and whose pods show no other cause.
	CauseDeadlineExceeded = "ProgressDeadlineExceeded"
)
