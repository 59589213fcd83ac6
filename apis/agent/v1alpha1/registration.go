package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KeyAnnotation on a pull Cluster holds the public key of its agent. Only a Registration with that key gets a token.
const KeyAnnotation = "tideway.io/agent-key"

// Registration asks the hub to take a pull member in. `tidectl register` creates one in the namespace karmada-cluster
// with a bootstrap token, and the hub deletes it after two minutes.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Refusal",type=string,JSONPath=`.status.refusal`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Registration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes the member.
	Spec RegistrationSpec `json:"spec"`
	// Status is the hub's answer.
	// +optional
	Status RegistrationStatus `json:"status,omitzero"`
}

// RegistrationList is a list of Registrations.
//
// +kubebuilder:object:root=true
type RegistrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Registration `json:"items"`
}

// RegistrationSpec describes a member. Its provider, region and zones count only if the Cluster is new.
type RegistrationSpec struct {
	// Cluster is the name that the member asks for.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Cluster string `json:"cluster"`
	// ID is the UID of the member's kube-system namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ID string `json:"id"`
	// Key is an X25519 public key in hexadecimal, whose private half stays in the member.
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{64}$`
	Key string `json:"key"`
	// Provider is who runs the member.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Provider string `json:"provider,omitempty"`
	// Region is where the member runs.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Region string `json:"region,omitempty"`
	// Zones are the availability zones that the member spans.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=253
	Zones []string `json:"zones,omitempty"`
}

// RegistrationStatus has either a grant or a refusal, once the hub has answered.
type RegistrationStatus struct {
	// Grant is the agent's first token, encrypted so that only the holder of the private key can read it.
	// +optional
	Grant []byte `json:"grant,omitempty"`
	// Refusal says why the member was not taken in, and what to do.
	// +optional
	Refusal string `json:"refusal,omitempty"`
}
