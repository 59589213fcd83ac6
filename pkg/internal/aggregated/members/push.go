package members

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

const (
	// secretsLast is how long a member's Secrets are used before they are read again.
	secretsLast = 10 * time.Second
	// routesLast is how long the route to a member is kept after that. It outlasts the route's idle connections.
	routesLast = 5 * time.Minute
)

// pushRoute is the way to one push member. It is immutable.
type pushRoute struct {
	access      member.Access
	endpoint    *url.URL
	connections *http.Transport
	token       string

	// uid and generation are the Cluster's when its Secrets were read.
	uid        types.UID
	generation int64
	read       time.Time
}

// RoundTrip takes a request that has only a path and a query.
func (p pushRoute) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = p.endpoint.Scheme, p.endpoint.Host
	request.URL.Path = strings.TrimSuffix(p.endpoint.Path, "/") + request.URL.Path
	request.Header.Set("Authorization", "Bearer "+p.token)
	return p.connections.RoundTrip(request)
}

// pushRoutes has the routes to the push members that were called lately. It is safe for concurrent use.
type pushRoutes struct {
	live    client.Reader
	routes  *cache.Expiring
	reading singleflight.Group
}

func newPushRoutes(live client.Reader) *pushRoutes {
	return &pushRoutes{live: live, routes: cache.NewExpiring()}
}

func (p *pushRoutes) last(cluster string) pushRoute {
	stored, _ := p.routes.Get(cluster)
	route, _ := stored.(pushRoute)
	return route
}

// expire has a member's Secrets read again for the next request.
func (p *pushRoutes) expire(cluster string) {
	route := p.last(cluster)
	route.read = time.Time{}
	p.routes.Set(cluster, route, routesLast)
}

func (p *pushRoutes) get(ctx context.Context, cluster *clusterv1alpha1.Cluster) (http.RoundTripper, error) {
	last := p.last(cluster.Name)
	if last.uid == cluster.UID && last.generation == cluster.Generation && time.Since(last.read) < secretsLast {
		return last, nil
	}
	route, err, _ := p.reading.Do(fmt.Sprint(cluster.Name, "/", cluster.UID, "/", cluster.Generation), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout) // several requests share it
		defer cancel()
		route, err := p.read(ctx, cluster, last)
		if err == nil {
			p.routes.Set(cluster.Name, route, routesLast)
		}
		return route, err
	})
	return route.(pushRoute), err
}

// read makes a route from a Cluster's Secrets. It keeps the connections of the last one if those still fit.
func (p *pushRoutes) read(ctx context.Context, cluster *clusterv1alpha1.Cluster, last pushRoute) (route pushRoute, err error) {
	route = pushRoute{uid: cluster.UID, generation: cluster.Generation, read: time.Now(), connections: last.connections}
	if cluster.Spec.SecretRef == nil {
		return route, errors.New("spec.secretRef is not set; add the member with tidectl join")
	}
	secret, err := p.secret(ctx, cluster.Spec.SecretRef)
	if err != nil {
		return route, fmt.Errorf("spec.secretRef: %w", err)
	}
	if route.access, err = member.NewAccess(cluster.Spec, secret); err != nil {
		return route, err
	}
	if route.endpoint, err = url.Parse(route.access.Endpoint); err != nil {
		return route, errors.New("spec.apiEndpoint is not a URL")
	}
	if !reflect.DeepEqual(route.access, last.access) {
		if route.connections, err = route.access.Transport(); err != nil {
			return route, err
		}
	}
	route.token, err = p.tokenFor(ctx, route, cluster.Spec.ImpersonatorSecretRef)
	return route, err
}

func (p *pushRoutes) secret(ctx context.Context, ref *clusterv1alpha1.SecretReference) (map[string][]byte, error) {
	var secret corev1.Secret
	err := p.live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret)
	return secret.Data, err
}
