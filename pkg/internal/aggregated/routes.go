package aggregated

import (
	"encoding/json"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/allmembers"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/clusters"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/metrics"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/member/tunnel"
)

var (
	clusterAPI = "/apis/" + clusterv1alpha1.GroupVersion.String()
	metricsAPI = "/apis/" + metricsv1beta1.SchemeGroupVersion.String()
)

// backends are what the routes lead to.
type backends struct {
	authorizer authorizer.Authorizer
	cache      client.Reader
	hub        hubAsCaller
	members    api.Members
	skip       policy.Skip
	// attach makes a tunnel of the request of a pull member's agent.
	attach func(cluster string, w http.ResponseWriter, request *http.Request)
}

// routes takes requests that admit has let in.
func routes(b backends) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, handler http.Handler) { mux.Handle(pattern, authorized(b.authorizer, handler)) }

	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		api.WriteError(w, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: "the server could not find the requested resource",
		}})
	})
	for _, pattern := range []string{clusterAPI, clusterAPI + "/{$}"} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, _ *http.Request) { api.WriteJSON(w, http.StatusOK, clusterResources) })
	}

	// The CRD publishes the schema of Clusters. An API server that gets no document at all logs an error again and again.
	for pattern, empty := range map[string]string{
		"GET /openapi/v2": `{"swagger": "2.0", "info": {"title": "Tideway", "version": "unversioned"}, "paths": {}}`,
		"GET /openapi/v3": `{"paths": {}}`,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { api.WriteJSON(w, http.StatusOK, json.RawMessage(empty)) })
	}

	// The API server authorizes these when they are passed back to it.
	for _, pattern := range []string{"/clusters", "/clusters/{name}", "/clusters/{name}/status", "/watch/clusters", "/watch/clusters/{name}"} {
		mux.Handle(clusterAPI+pattern, clusters.New(b.hub))
		mux.Handle(clusterAPI+pattern+"/{$}", clusters.New(b.hub))
	}

	budget := fanout.NewBudget()
	all := allmembers.New(b.members, b.hub, b.authorizer, budget)
	proxy := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		cluster := request.PathValue("name")
		request = request.Clone(request.Context())
		request.URL = &url.URL{Path: "/" + request.PathValue("path"), RawQuery: request.URL.RawQuery}
		if cluster == "*" {
			all.ServeHTTP(w, request)
		} else {
			b.members.Serve(cluster, w, request)
		}
	})
	handle(clusterAPI+"/clusters/{name}/proxy", proxy)
	handle(clusterAPI+"/clusters/{name}/proxy/{path...}", proxy)
	handle("GET "+clusterAPI+"/clusters/{name}/"+tunnel.Subresource, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		b.attach(request.PathValue("name"), w, request)
	}))

	handle(clusterAPI+"/namespaces/{namespace}/"+fleetview.Resource, fleetview.New(b.cache, b.skip))
	handle(metricsAPI, metrics.New(b.members, budget))
	handle(metricsAPI+"/", metrics.New(b.members, budget))
	return mux
}

// clusterResources is the discovery document of the Clusters' version.
var clusterResources = metav1.APIResourceList{
	TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
	GroupVersion: clusterv1alpha1.GroupVersion.String(),
	APIResources: []metav1.APIResource{
		{
			Name: "clusters", SingularName: "cluster", Kind: "Cluster", Categories: []string{"karmada-io"},
			Verbs: metav1.Verbs{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
		},
		{Name: clusterv1alpha1.ProxyResource, Kind: "ClusterProxyOptions", Verbs: metav1.Verbs{"create", "delete", "get", "patch", "update"}},
		{Name: "clusters/status", Kind: "Cluster", Verbs: metav1.Verbs{"get", "patch", "update"}},
	},
}
