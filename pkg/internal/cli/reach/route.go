package reach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// Access is how a command wants to reach members.
type Access struct {
	// Deadline is how long each cluster has to answer.
	Deadline time.Duration
	// ViaSecret passes over the proxy.
	ViaSecret bool
}

var errProxyUnwanted = errors.New("--via-secret passes over clusters/proxy")

// Members returns a site for each cluster, also for those to which there is no way. It takes the proxy if the caller can,
// and otherwise the Cluster's Secret. Where that stands in for a proxy that the hub has, it warns.
func (h Hub) Members(ctx context.Context, clusters []clusterv1alpha1.Cluster, access Access, warnings io.Writer) []Site {
	proxyErr := errProxyUnwanted
	if !access.ViaSecret {
		proxyErr = h.findProxy(ctx, access.Deadline)
	}
	sites, whyNoProxy := make([]Site, len(clusters)), make([]error, len(clusters))
	var reads sync.WaitGroup
	for i := range clusters {
		reads.Go(func() {
			why := proxyErr
			if why == nil {
				why = h.checkProxyRight(ctx, clusters[i].Name)
			}
			sites[i], whyNoProxy[i] = h.route(ctx, &clusters[i], why), why
		})
	}
	reads.Wait()

	for _, why := range []error{errProxyDown, errProxyForbidden} {
		var bySecret []string
		for i, site := range sites {
			if site.Err == nil && errors.Is(whyNoProxy[i], why) {
				bySecret = append(bySecret, site.Name)
			}
		}
		if len(bySecret) > 0 {
			fmt.Fprintf(warnings, "warning: calling %s with the hub's own account, as --via-secret does: %v\n", strings.Join(bySecret, ", "), why)
		}
	}
	return sites
}

// route takes why the caller cannot use a cluster's proxy, or nil.
func (h Hub) route(ctx context.Context, cluster *clusterv1alpha1.Cluster, whyNoProxy error) Site {
	switch {
	case whyNoProxy == nil:
		return h.proxySite(cluster.Name)
	case errors.Is(whyNoProxy, errProxyNotServed), errors.Is(whyNoProxy, errProxyDown),
		errors.Is(whyNoProxy, errProxyForbidden), errors.Is(whyNoProxy, errProxyUnwanted):
	default:
		return Site{Name: cluster.Name, Err: whyNoProxy} // the proxy may well work, so this is no reason to act as the hub
	}
	config, err := h.credentials(ctx, cluster.Spec, whyNoProxy)
	if err != nil {
		return Site{Name: cluster.Name, Err: err}
	}
	config.Timeout, config.WarningHandler = h.config.Timeout, h.config.WarningHandler
	return NewSite(cluster.Name, config, h.getter)
}

// credentials reads a push member's Secret. If that is not for the caller either, the error names both ways.
func (h Hub) credentials(ctx context.Context, spec clusterv1alpha1.ClusterSpec, whyNoProxy error) (*rest.Config, error) {
	switch {
	case spec.SyncMode == clusterv1alpha1.SyncModePull:
		return nil, fmt.Errorf("is a pull member, which only the proxy or its own kubeconfig reaches, and %w", whyNoProxy)
	case spec.SecretRef == nil && spec.APIEndpoint == "":
		// This is how a Cluster looks to somebody who may not list them.
		return nil, fmt.Errorf("%w; the other way needs the rights to list Clusters and to read their Secrets", whyNoProxy)
	case spec.SecretRef == nil:
		return nil, errors.New("has no spec.secretRef; run 'tidectl join' for it")
	}
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: spec.SecretRef.Namespace, Name: spec.SecretRef.Name}
	switch err := h.Get(ctx, key, &secret); {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; the other way is the hub's Secret %s, which you may not read", whyNoProxy, key)
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("its Secret %s is missing on the hub; run 'tidectl join' again", key)
	case err != nil:
		return nil, fmt.Errorf("reading its Secret %s on the hub: %w", key, err)
	}
	access, err := member.NewAccess(spec, secret.Data)
	if err != nil {
		return nil, err
	}
	return access.RESTConfig()
}
