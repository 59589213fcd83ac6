package aggregated

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/group"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
)

// Where an API server says how its aggregated APIs can recognize it.
const (
	frontProxyConfigMap = "extension-apiserver-authentication"
	frontProxyCAKey     = "requestheader-client-ca-file"
	usernameHeadersKey  = "requestheader-username-headers"
)

// publishedWithin is how long an API server that has just started may take to write that ConfigMap.
const publishedWithin = 10 * time.Second

var errNoFrontProxy = errors.New(`--aggregated-apis needs an API server that can vouch for its callers, and this one cannot.
  Start it with --requestheader-client-ca-file, --requestheader-allowed-names, --requestheader-username-headers,
  --requestheader-group-headers, --requestheader-extra-headers-prefix, --proxy-client-cert-file and --proxy-client-key-file`)

// newAuthenticator believes a request's identity headers only if it comes with the API server's front-proxy certificate. It
// follows changes of that authority until ctx ends.
func newAuthenticator(ctx context.Context, hub kubernetes.Interface) (authenticator.Request, error) {
	if err := checkFrontProxy(ctx, hub); err != nil {
		return nil, err
	}
	authority, err := dynamiccertificates.NewDynamicCAFromConfigMapController("front-proxy", metav1.NamespaceSystem, frontProxyConfigMap, frontProxyCAKey, hub)
	if err != nil {
		return nil, err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(frontProxyConfigMap, metav1.NamespaceSystem, hub, usernameHeadersKey,
		"requestheader-uid-headers", "requestheader-group-headers", "requestheader-extra-headers-prefix", "requestheader-allowed-names")
	if err := headers.RunOnce(ctx); err != nil {
		return nil, fmt.Errorf("reading the ConfigMap %s: %w", frontProxyConfigMap, err)
	}
	go headers.Run(ctx, 1)
	go authority.Run(ctx, 1)
	// Until the authority is read, every caller would be told that their credentials are bad.
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, read := authority.VerifyOptions()
		return read, nil
	}); err != nil {
		return nil, fmt.Errorf("reading %s in the ConfigMap %s: %w", frontProxyCAKey, frontProxyConfigMap, err)
	}
	type list = headerrequest.StringSliceProviderFunc
	return group.NewAuthenticatedGroupAdder(headerrequest.NewDynamicVerifyOptionsSecure(authority.VerifyOptions, list(headers.AllowedClientNames),
		list(headers.UsernameHeaders), list(headers.UIDHeaders), list(headers.GroupHeaders), list(headers.ExtraHeaderPrefixes))), nil
}

func checkFrontProxy(ctx context.Context, hub kubernetes.Interface) error {
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, publishedWithin, true, func(context.Context) (bool, error) {
		published, err := hub.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, frontProxyConfigMap, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("reading the ConfigMap %s: %w", frontProxyConfigMap, err)
		}
		return published.Data[frontProxyCAKey] != "" && len(published.Data[usernameHeadersKey]) > len("null"), nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return errNoFrontProxy
	}
	return err
}

// newAuthorizer asks the hub's API server. That has itself judged each request a moment before, so remembering an answer
// does not delay a revocation.
func newAuthorizer(hub kubernetes.Interface) (authorizer.Authorizer, error) {
	return authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: hub.AuthorizationV1(),
		AllowCacheTTL:             10 * time.Second,
		DenyCacheTTL:              time.Second,
		WebhookRetryBackoff:       &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Steps: 3},
	}.New()
}
