package reach

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

const (
	grantCommand     = "'tidectl grant NAMESPACE --group GROUP'"
	grantEditCommand = "'tidectl grant NAMESPACE --group GROUP --role edit'"
)

// The reasons for which a caller cannot use the proxy.
var (
	errProxyNotServed = errors.New("the hub does not serve clusters/proxy, which takes 'tideway hub --aggregated-apis'")
	errProxyDown      = errors.New("no process of 'tideway hub' answers for clusters/proxy")
	errProxyForbidden = errors.New("you have no right to the hub's clusters/proxy, which an administrator gives with " + grantCommand)
)

var clusterAPI = "/apis/" + clusterv1alpha1.GroupVersion.String()

// findProxy returns nil if the hub serves the proxy now. It asks afresh, for kubectl's cache of discovery lasts hours.
func (h Hub) findProxy(ctx context.Context, deadline time.Duration) error {
	server, err := discovery.NewDiscoveryClientForConfig(h.config)
	if err != nil {
		return err
	}
	attempt, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	var served metav1.APIResourceList
	err = server.RESTClient().Get().AbsPath(clusterAPI).MaxRetries(0).Do(attempt).Into(&served)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || errors.Is(err, context.DeadlineExceeded):
		return errProxyDown
	case err != nil:
		return fmt.Errorf("asking whether the hub serves clusters/proxy: %w", err)
	case !clusterv1alpha1.ServesProxy(&served):
		return errProxyNotServed
	}
	return nil
}

// checkProxyRight returns nil if the caller may use a member's proxy. It asks the hub's authorizer, because a 403 from the
// proxy itself may be the member's, and that must never lead to the Secret.
func (h Hub) checkProxyRight(ctx context.Context, cluster string) error {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "get", Group: clusterv1alpha1.GroupVersion.Group, Resource: "clusters", Subresource: "proxy", Name: cluster,
		},
	}}
	if err := h.Create(ctx, review); err != nil {
		return fmt.Errorf("asking the hub for your right to clusters/proxy: %w", err)
	}
	if !review.Status.Allowed {
		return errProxyForbidden
	}
	return nil
}

// proxySite reaches a member through the hub.
//
// Its config keeps the hub's address, and the transport changes each request's path. client-go ties credentials to the
// address: with another, an exec plugin would be told of an unknown server, and each member would spend the same OIDC refresh token.
func (h Hub) proxySite(cluster string) Site {
	config := rest.CopyConfig(h.config)
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return Site{Name: cluster, Err: err}
	}
	prefix := strings.TrimSuffix(path.Join("/", server.Path), "/")
	config.Wrap(func(hub http.RoundTripper) http.RoundTripper {
		return proxyTransport{hub: hub, prefix: prefix, cluster: cluster}
	})
	site := NewSite(cluster, config, h.getter)
	site.Proxied = true
	return site
}

// proxyTransport sends a request that is addressed to the hub to a member's proxy instead. Upgrades pass through it too.
type proxyTransport struct {
	hub http.RoundTripper
	// prefix is the path in the hub's address.
	prefix, cluster string
}

// WrappedRoundTripper lets client-go find the connections underneath.
func (t proxyTransport) WrappedRoundTripper() http.RoundTripper { return t.hub }

func (t proxyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	inMember := strings.TrimPrefix(request.URL.Path, t.prefix)
	request.URL.Path = t.prefix + clusterAPI + "/clusters/" + t.cluster + "/proxy" + inMember
	request.URL.RawPath = ""
	klog.FromContext(request.Context()).V(6).Info("Sending through the proxy", "url", request.URL.String())
	response, err := t.hub.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	if request.Method != http.MethodGet || request.Header.Get("Upgrade") != "" {
		return withNextStep(response, grantEditCommand)
	}
	return withNextStep(response, grantCommand)
}

// withNextStep adds to a refusal what to do about it. That is done here because kubectl's commands print their errors and
// exit by themselves.
func withNextStep(refusal *http.Response, command string) (*http.Response, error) {
	defer refusal.Body.Close()
	body, err := io.ReadAll(io.LimitReader(refusal.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	var status metav1.Status
	if runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), body, &status) == nil {
		status.APIVersion, status.Kind = "v1", "Status"
		status.Message += "; in a member you have only your own rights, which an administrator gives with " + command +
			" (if you may read its Secret, --via-secret acts as the hub)"
		if body, err = json.Marshal(status); err != nil {
			return nil, err
		}
		refusal.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	refusal.Body, refusal.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return refusal, nil
}
