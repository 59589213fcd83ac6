package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ResourceInterpreterWebhookConfiguration would have the hub ask HTTPS servers about a kind. Tideway calls no such server,
// so it refuses every object of this kind; write a ResourceInterpreterCustomization. The kind is served so that clients
// which list and watch it, such as karmadactl, work.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=karmada-io
type ResourceInterpreterWebhookConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Webhooks are the servers, and what each is asked.
	// +kubebuilder:validation:XValidation:rule="false",reason=FieldValueForbidden,message="Tideway does not call interpreter webhooks; write these rules in Lua, as a ResourceInterpreterCustomization"
	Webhooks []InterpreterWebhook `json:"webhooks"`
}

// ResourceInterpreterWebhookConfigurationList is a list of ResourceInterpreterWebhookConfigurations.
//
// +kubebuilder:object:root=true
type ResourceInterpreterWebhookConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ResourceInterpreterWebhookConfiguration `json:"items"`
}

// InterpreterWebhook is one server, and what it is asked.
type InterpreterWebhook struct {
	// Name tells it from the others in the list.
	Name string `json:"name"`
	// ClientConfig says how to reach it.
	ClientConfig WebhookClientConfig `json:"clientConfig"`
	// Rules say which questions it answers, and about which kinds.
	// +optional
	Rules []WebhookRule `json:"rules,omitempty"`
	// TimeoutSeconds is how long it has to answer.
	// +optional
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
	// InterpreterContextVersions are the versions of the request's format that it understands, such as v1alpha1.
	InterpreterContextVersions []string `json:"interpreterContextVersions"`
}

// WebhookClientConfig names a server by a URL or by a Service.
type WebhookClientConfig struct {
	// URL is its HTTPS address.
	// +optional
	URL *string `json:"url,omitempty"`
	// Service leads to it.
	// +optional
	Service *WebhookService `json:"service,omitempty"`
	// CABundle has the authorities that sign its certificate, in PEM.
	// +optional
	CABundle []byte `json:"caBundle,omitempty"`
}

// WebhookService is a Service, with a port and a path.
type WebhookService struct {
	// Namespace is the Service's namespace.
	Namespace string `json:"namespace"`
	// Name is the Service's name.
	Name string `json:"name"`
	// Path is the path of each request.
	// +optional
	Path *string `json:"path,omitempty"`
	// Port is one of the Service's ports.
	// +optional
	Port *int32 `json:"port,omitempty"`
}

// WebhookRule matches a question if each of its lists does. A list that has only * matches everything.
type WebhookRule struct {
	// Operations are such as InterpretHealth.
	Operations []string `json:"operations"`
	// APIGroups are such as example.com.
	APIGroups []string `json:"apiGroups"`
	// APIVersions are such as v1.
	APIVersions []string `json:"apiVersions"`
	// Kinds are such as Widget.
	Kinds []string `json:"kinds"`
}
