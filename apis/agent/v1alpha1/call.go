package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Call is one request from the hub to a pull member's API server. The member's agent makes it and stores the answer,
// and the hub then deletes the Call. A hub writes Calls only while the agent has no tunnel to it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Method",type=string,JSONPath=`.spec.method`
// +kubebuilder:printcolumn:name="Path",type=string,JSONPath=`.spec.path`
// +kubebuilder:printcolumn:name="Code",type=integer,JSONPath=`.status.code`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Call struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the request.
	Spec CallSpec `json:"spec"`
	// Status is the answer.
	// +optional
	Status CallStatus `json:"status,omitzero"`
}

// CallList is a list of Calls.
//
// +kubebuilder:object:root=true
type CallList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Call `json:"items"`
}

// CallSpec is an HTTP request.
type CallSpec struct {
	// Method is the request's.
	// +kubebuilder:validation:Enum=GET;POST;PATCH;DELETE
	Method string `json:"method"`
	// Path is the URL's, not escaped.
	Path string `json:"path"`
	// Query is the URL's, escaped.
	// +optional
	Query string `json:"query,omitempty"`
	// Header holds Accept, Content-Type and X-Cluster. The agent sends no others.
	// +optional
	Header map[string]string `json:"header,omitempty"`
	// Body is a patch.
	// +optional
	Body string `json:"body,omitempty"`
}

// CallStatus is an HTTP response, or why there is none.
type CallStatus struct {
	// Code is the response's status code.
	// +optional
	Code int32 `json:"code,omitempty"`
	// Header holds Content-Type and Date.
	// +optional
	Header map[string]string `json:"header,omitempty"`
	// Body is compressed with gzip.
	// +optional
	Body []byte `json:"body,omitempty"`
	// Failure says why there is no response.
	// +optional
	Failure string `json:"failure,omitempty"`
}
