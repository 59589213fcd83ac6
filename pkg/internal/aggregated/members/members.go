// Package members passes a caller's requests to one member, which sees that caller and not the hub.
package members

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// Options are where the ways to the members come from.
type Options struct {
	// Cache has the Clusters, and Live their Secrets.
	Cache, Live client.Reader
	// Tunnel returns the way to a pull member, whose agent adds the credentials.
	Tunnel func(cluster string) http.RoundTripper
}

// Members implements api.Members.
type Members struct {
	Options
	push   *pushRoutes
	probes singleflight.Group
}

var _ api.Members = (*Members)(nil)

// New sends nothing.
func New(o Options) *Members { return &Members{Options: o, push: newPushRoutes(o.Live)} }

// Names implements api.Members.
func (m *Members) Names(ctx context.Context) ([]string, error) {
	var list clusterv1alpha1.ClusterList
	if err := m.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, apierrors.NewServiceUnavailable("the hub cannot list its Clusters: " + err.Error())
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	slices.Sort(names)
	return names, nil
}

// Serve implements api.Members.
func (m *Members) Serve(cluster string, w http.ResponseWriter, request *http.Request) {
	api.Forward(w, request, func(request *http.Request) (*http.Response, error) { return m.Send(cluster, request) })
}

// Send implements api.Members.
func (m *Members) Send(name string, request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if err := api.CheckPath(request.URL.Path); err != nil {
		return nil, err
	}
	var cluster clusterv1alpha1.Cluster
	if err := m.Cache.Get(ctx, client.ObjectKey{Name: name}, &cluster, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		return nil, apierrors.NewNotFound(clusterResource, name)
	} else if err != nil {
		return nil, unavailable(name, err)
	}
	caller, err := callerOf(ctx, &cluster)
	if err != nil {
		return nil, err
	}
	route, err := m.routeTo(ctx, &cluster)
	if err != nil {
		return nil, unavailable(name, err)
	}

	out := request.Clone(ctx)
	out.URL = &url.URL{Path: request.URL.Path, RawQuery: request.URL.RawQuery}
	out.Host, out.RequestURI = "", ""
	if out.Header == nil {
		out.Header = http.Header{}
	}
	api.RemoveCredentials(out.Header)
	response, err := m.whileAlive(name, caller.impersonate(route), out)
	if err != nil {
		return nil, unavailable(name, err)
	}
	if err := unfitToPassOn(response); err != nil {
		_ = response.Body.Close()
		m.push.expire(name) // the Secret may have a new token by now
		return nil, unavailable(name, err)
	}
	response.Header.Del("Set-Cookie") // it would be sent to the hub
	return response, nil
}

func (m *Members) routeTo(ctx context.Context, cluster *clusterv1alpha1.Cluster) (http.RoundTripper, error) {
	if cluster.Spec.SyncMode == clusterv1alpha1.SyncModePull {
		return m.Tunnel(cluster.Name), nil
	}
	return m.push.get(ctx, cluster)
}

// unfitToPassOn says why an answer would mislead the caller's client, or is nil.
func unfitToPassOn(response *http.Response) error {
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		// The client would blame its own credentials.
		return errors.New("it refuses the token that the hub or its agent has for it; tidectl doctor says more")
	case response.StatusCode/100 == 3 && response.Header.Get("Location") != "":
		// The client would follow it with its credentials for the hub.
		return errors.New("it answers with a redirect, which is not passed on")
	}
	return nil
}

// unavailable does not wrap its cause: a Secret that is missing must not pass for the caller's object.
func unavailable(cluster string, cause error) error {
	return apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s is unavailable: %s", cluster, conditions.Shorten(cause.Error())))
}
