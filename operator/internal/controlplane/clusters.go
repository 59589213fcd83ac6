package controlplane

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

const hubTimeout = 5 * time.Second

// awaitClusters asks a hub's API server whether Clusters can be read, and returns what is still awaited. The pods' probes cannot
// tell: under --aggregated-apis the server finds a hub process only some time after that is ready. If the server cannot be
// reached from here, nothing is known and nothing is awaited.
func awaitClusters(ctx context.Context, kubeconfig []byte, aggregated bool) (awaited string, err error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return "", fmt.Errorf("reading the admin kubeconfig: %w", err)
	}
	config.Timeout = hubTimeout
	hub, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", fmt.Errorf("using the admin kubeconfig: %w", err)
	}

	_, listed, _, err := hub.GroupsAndMaybeResourcesWithContext(ctx)
	var answer apierrors.APIStatus
	if err != nil && !errors.As(err, &answer) {
		return "", ctx.Err()
	}
	// This comes second, so that a read from the CRD just before the hub registers its API does not count.
	if err == nil {
		err = hub.RESTClient().Get().AbsPath("/apis", clusterv1alpha1.GroupVersion.String()).Resource("clusters").Param("limit", "1").MaxRetries(0).Do(ctx).Error()
	}
	if err != nil {
		return fmt.Sprintf("Clusters cannot be read yet (%v); if this lasts, check that the API server can reach the hub's pods", err), nil
	}
	if clusters := listed[clusterv1alpha1.GroupVersion]; clusters == nil || aggregated && !clusterv1alpha1.ServesProxy(clusters) {
		return "the API server does not list all of " + clusterv1alpha1.GroupVersion.String() + " yet", nil
	}
	return "", nil
}
