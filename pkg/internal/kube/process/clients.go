package process

import (
	"errors"
	"net/http"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Clients are the System with the clients of one API server.
type Clients struct {
	System
	typed    kubernetes.Interface
	dynamic  dynamic.Interface
	metadata metadata.Interface
}

// NewClients sends nothing.
func NewClients(config *rest.Config, httpClient *http.Client) (Clients, error) {
	typed, typedErr := kubernetes.NewForConfigAndClient(config, httpClient)
	untyped, untypedErr := dynamic.NewForConfigAndClient(config, httpClient)
	metadataOnly, metadataErr := metadata.NewForConfigAndClient(config, httpClient)
	return Clients{typed: typed, dynamic: untyped, metadata: metadataOnly}, errors.Join(typedErr, untypedErr, metadataErr)
}

// Typed implements Manager.
func (c Clients) Typed() kubernetes.Interface { return c.typed }

// Dynamic implements Manager.
func (c Clients) Dynamic() dynamic.Interface { return c.dynamic }

// Metadata implements Manager.
func (c Clients) Metadata() metadata.Interface { return c.metadata }
