package fleetview

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// ErrNotServed is the error of Read on a hub without --aggregated-apis, and on a cluster that is no hub.
var ErrNotServed = errors.New("the hub does not run with --aggregated-apis")

// Read asks for the view with the caller's rights in a namespace. An error reads well after "the fleet view is missing, since".
func Read(ctx context.Context, config *rest.Config, namespace string) (View, error) {
	if namespace == "" {
		return View{}, errors.New("no namespace is given; name yours with -n")
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return View{}, err
	}
	answer := server.RESTClient().Get().AbsPath("/apis", clusterv1alpha1.GroupVersion.String()).Namespace(namespace).Resource(Resource).MaxRetries(0).Do(ctx)
	switch err := answer.Error(); {
	case apierrors.IsForbidden(err):
		return View{}, fmt.Errorf("you may not list fleetviews in namespace %s; name yours with -n", namespace)
	case apierrors.IsNotFound(err):
		return View{}, ErrNotServed
	case apierrors.IsServiceUnavailable(err):
		return View{}, errors.New("no hub process answers")
	case err != nil:
		return View{}, fmt.Errorf("reading it failed: %w", err)
	}
	text, _ := answer.Raw() // its error is that of Error
	var views list
	if err := json.Unmarshal(text, &views); err != nil {
		return View{}, fmt.Errorf("reading it failed: %w", err)
	}
	if len(views.Items) != 1 {
		return View{}, fmt.Errorf("the hub sent %d views in place of one", len(views.Items))
	}
	return views.Items[0], nil
}

// HiddenError means that the caller may not list Clusters, and cannot have the view. apierrors.IsForbidden is true for it.
type HiddenError struct {
	// View is the error of Read.
	View      error
	forbidden error
}

func (e *HiddenError) Error() string {
	return "you may not list Clusters, and the fleet view is missing, since " + e.View.Error()
}

func (e *HiddenError) Unwrap() error { return e.forbidden }

// Clusters returns the Clusters, sorted by name. For a caller who may not list them they are those of the view in the namespace,
// and whole is false: they have no address and no Secret. The error is a *HiddenError if neither can be had, and one for
// meta.IsNoMatchError on a cluster that is no hub.
func Clusters(ctx context.Context, config *rest.Config, namespace string) (clusters []clusterv1alpha1.Cluster, whole bool, err error) {
	hub, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return nil, false, err
	}
	var all clusterv1alpha1.ClusterList
	listErr := hub.List(ctx, &all)
	if !apierrors.IsForbidden(listErr) {
		return all.Items, listErr == nil, listErr
	}
	view, err := Read(ctx, config, namespace)
	if err != nil {
		return nil, false, &HiddenError{View: err, forbidden: listErr}
	}
	return view.Clusters, false, nil
}

// Freezes returns the ClusterScalingFreezes. For a caller who may not list them they are those of the view in the namespace. If
// neither can be had, apierrors.IsForbidden is true for the error.
func Freezes(ctx context.Context, config *rest.Config, hub client.Reader, namespace string) ([]scalingv1alpha1.ClusterScalingFreeze, error) {
	var all scalingv1alpha1.ClusterScalingFreezeList
	listErr := hub.List(ctx, &all)
	if !apierrors.IsForbidden(listErr) {
		return all.Items, listErr
	}
	view, err := Read(ctx, config, namespace)
	if err != nil {
		return nil, listErr
	}
	return view.Freezes, nil
}
