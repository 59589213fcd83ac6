package members

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// tokenFor returns the token with which callers are impersonated.
//
// An impersonator that may impersonate anybody at all is used for every caller, so that a member's owner can limit the
// proxy by its rights. karmadactl join makes one without rights, which only Karmada's own controller would give it. That
// one, or none, means the hub's ordinary token.
func (p *pushRoutes) tokenFor(ctx context.Context, route pushRoute, impersonator *clusterv1alpha1.SecretReference) (string, error) {
	if impersonator == nil || impersonator.Name == "" {
		return route.access.Token, nil
	}
	secret, err := p.secret(ctx, impersonator)
	if err != nil {
		return "", fmt.Errorf("spec.impersonatorSecretRef: %w", err)
	}
	route.token = strings.TrimSpace(string(secret[clusterv1alpha1.SecretTokenKey]))
	if route.token == "" {
		return "", errors.New("the Secret in spec.impersonatorSecretRef has no key token")
	}
	switch may, err := mayImpersonate(ctx, route); {
	case err != nil && ctx.Err() != nil:
		return "", errSilent
	case err != nil:
		return "", fmt.Errorf("asking for the rights of the token in spec.impersonatorSecretRef: %w", err)
	case may:
		return route.token, nil
	}
	return route.access.Token, nil
}

func mayImpersonate(ctx context.Context, route pushRoute) (bool, error) {
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	config := &rest.Config{Host: route.endpoint.Scheme + "://" + route.endpoint.Host, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	reviews, err := authorizationclient.NewForConfigAndClient(config, &http.Client{Transport: route, CheckRedirect: noRedirects})
	if err != nil {
		return false, err
	}
	// Users and groups are not namespaced, so any namespace shows the rules about them.
	review, err := reviews.SelfSubjectRulesReviews().Create(ctx, &authorizationv1.SelfSubjectRulesReview{
		Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: metav1.NamespaceDefault},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(review.Status.ResourceRules, func(rule authorizationv1.ResourceRule) bool {
		return slices.Contains(rule.Verbs, "impersonate") || slices.Contains(rule.Verbs, "*")
	}), nil
}
