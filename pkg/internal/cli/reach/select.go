package reach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// Hub is the hub, with the caller's own rights. It is safe for concurrent use.
type Hub struct {
	client.Client
	getter genericclioptions.RESTClientGetter
	config *rest.Config
}

// NewHub sends nothing.
func NewHub(getter genericclioptions.RESTClientGetter) (Hub, error) {
	config, err := getter.ToRESTConfig()
	if err != nil {
		return Hub{}, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme.New(), FieldOwner: "tidectl"})
	return Hub{c, getter, config}, err
}

// Site is the hub as one of the clusters that are asked.
func (h Hub) Site() Site { return Site{Name: HubName, RESTClientGetter: h.getter} }

// Clusters returns the members that are named, or without names all of them, sorted. A name that none has is an error.
func (h Hub) Clusters(ctx context.Context, names ...string) ([]clusterv1alpha1.Cluster, error) {
	var list clusterv1alpha1.ClusterList
	if err := h.List(ctx, &list); meta.IsNoMatchError(err) {
		return nil, errors.New("this API server is no hub, or one that is older than this tidectl; check --kubeconfig and --context")
	} else if err != nil {
		return nil, fmt.Errorf("listing the hub's Clusters: %w", err)
	}
	var known []string
	for _, cluster := range list.Items {
		known = append(known, cluster.Name)
	}
	if len(known) == 0 {
		return nil, errors.New("the fleet has no members; add one with 'tidectl join'")
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no cluster %q; the fleet has %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(list.Items, func(c clusterv1alpha1.Cluster) bool { return len(names) > 0 && !slices.Contains(names, c.Name) }), nil
}

// Members returns a site for each cluster, also for those whose credentials are not to be had.
func (h Hub) Members(ctx context.Context, clusters []clusterv1alpha1.Cluster) []Site {
	sites := make([]Site, len(clusters))
	var reads sync.WaitGroup
	for i := range clusters {
		reads.Go(func() {
			config, err := h.credentials(ctx, clusters[i].Spec)
			if sites[i] = (Site{Name: clusters[i].Name, Err: err}); err == nil {
				config.Timeout, config.WarningHandler = h.config.Timeout, h.config.WarningHandler
				sites[i] = NewSite(clusters[i].Name, config, h.getter)
			}
		})
	}
	reads.Wait()
	return sites
}

func (h Hub) credentials(ctx context.Context, spec clusterv1alpha1.ClusterSpec) (*rest.Config, error) {
	if spec.SyncMode == clusterv1alpha1.SyncModePull {
		return nil, errors.New("is a pull member, which the hub has no credentials for; use that cluster's own kubeconfig")
	} else if spec.SecretRef == nil {
		return nil, errors.New("has no spec.secretRef; run 'tidectl join' for it")
	}
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: spec.SecretRef.Namespace, Name: spec.SecretRef.Name}
	switch err := h.Get(ctx, key, &secret); {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("its credentials are in the hub's Secret %s, which you may not read; ask for that right, or use the cluster's own kubeconfig", key)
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
