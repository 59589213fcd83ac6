package reach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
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
// Somebody who may not list Clusters gets what the fleet view of their namespace says of them.
func (h Hub) Clusters(ctx context.Context, names ...string) ([]clusterv1alpha1.Cluster, error) {
	namespace, _, err := h.getter.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	clusters, _, err := fleetview.Clusters(ctx, h.config, namespace)
	if meta.IsNoMatchError(err) {
		return nil, errors.New("this API server is no hub, or one that is older than this tidectl; check --kubeconfig and --context")
	} else if err != nil {
		return nil, fmt.Errorf("listing the hub's Clusters: %w", err)
	}
	var known []string
	for _, cluster := range clusters {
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
	return slices.DeleteFunc(clusters, func(c clusterv1alpha1.Cluster) bool { return len(names) > 0 && !slices.Contains(names, c.Name) }), nil
}

// ClustersToCall is Clusters, but for somebody who can learn nothing of the fleet it takes the names on trust. The proxy
// needs no more.
func (h Hub) ClustersToCall(ctx context.Context, names ...string) ([]clusterv1alpha1.Cluster, error) {
	clusters, err := h.Clusters(ctx, names...)
	if _, hidden := errors.AsType[*fleetview.HiddenError](err); !hidden || len(names) == 0 {
		return clusters, err
	}
	clusters = make([]clusterv1alpha1.Cluster, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("%q is no cluster's name", name)
		}
		clusters[i].Name = name
	}
	return clusters, nil
}
