package operator

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/operator/internal/setup"
)

type (
	// Installation asks for a hub.
	Installation = setup.Installation
	// Installed describes a hub that is ready.
	Installed = setup.Installed
	// Removal asks for a hub to be removed.
	Removal = setup.Removal
	// RemovalPlan is what a removal would do, until it is executed.
	RemovalPlan = setup.RemovalPlan
)

// Install creates or changes a hub, renews its certificates if they are due, waits until it is ready and writes its
// admin kubeconfig. It needs no running operator. After a failure or an interruption, call it again.
func Install(ctx context.Context, host *rest.Config, request Installation) (Installed, error) {
	return setup.Install(ctx, host, request)
}

// Manifests returns, as YAML, what Install would create at first, without the Secrets. It calls no cluster.
func Manifests(request Installation) ([]byte, error) { return setup.Manifests(request) }

// PlanRemoval finds what a hub has in the host cluster, and changes nothing.
func PlanRemoval(ctx context.Context, host *rest.Config, request Removal) (*RemovalPlan, error) {
	return setup.PlanRemoval(ctx, host, request)
}
