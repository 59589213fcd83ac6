package register

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
)

// BootstrapGroup is the group of the tokens that may register a member. It is the one that Karmada's have.
const BootstrapGroup = "system:bootstrappers:karmada:default-cluster-token"

// Tokens manages a hub's bootstrap tokens.
type Tokens struct{ hub kubernetes.Interface }

// Listed describes a bootstrap token, without its secret half.
type Listed struct {
	ID, Description string
	// Expires is zero for one that never does.
	Expires time.Time
}

// TokensOf refuses a server that is no hub, where a bootstrap token might admit nodes.
func TokensOf(ctx context.Context, config *rest.Config) (Tokens, error) {
	hub, err := clientFor(config)
	if err != nil {
		return Tokens{}, fmt.Errorf("the hub's kubeconfig is unusable: %w", err)
	}
	err = hub.RESTClient().Get().AbsPath("/apis", agentv1alpha1.GroupVersion.String()).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return Tokens{}, errors.New("--kubeconfig leads to no hub: it does not serve Registrations; check the file, or run tideway hub against it first")
	} else if err != nil {
		return Tokens{}, fmt.Errorf("cannot use the hub; check its kubeconfig and that it is up: %w", err)
	}
	return Tokens{hub}, nil
}

// Hashes pin the hub's certificate authorities.
func (t Tokens) Hashes(ctx context.Context) (hashes []string, err error) {
	_, authorities, err := Authorities(ctx, t.hub)
	for _, authority := range authorities {
		hashes = append(hashes, hashOf(authority))
	}
	return hashes, err
}

// Create returns a new token, which with a ttl of zero never expires.
func (t Tokens) Create(ctx context.Context, ttl time.Duration, description string) (string, error) {
	token, err := bootstraputil.GenerateBootstrapToken()
	if err != nil {
		return "", err
	}
	id, secret, _ := strings.Cut(token, ".")
	data := map[string]string{
		bootstrapapi.BootstrapTokenIDKey: id, bootstrapapi.BootstrapTokenSecretKey: secret, bootstrapapi.BootstrapTokenDescriptionKey: description,
		bootstrapapi.BootstrapTokenUsageAuthentication: "true", bootstrapapi.BootstrapTokenExtraGroupsKey: BootstrapGroup,
	}
	if ttl > 0 {
		data[bootstrapapi.BootstrapTokenExpirationKey] = time.Now().Add(ttl).UTC().Format(time.RFC3339)
	}
	_, err = t.hub.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: bootstraputil.BootstrapTokenSecretName(id)}, Type: bootstrapapi.SecretTypeBootstrapToken, StringData: data,
	}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("storing the token: %w", err)
	}
	return token, nil
}

// List is sorted by ID.
func (t Tokens) List(ctx context.Context) (tokens []Listed, err error) {
	secrets, err := t.hub.CoreV1().Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{FieldSelector: "type=" + string(bootstrapapi.SecretTypeBootstrapToken)})
	if err != nil {
		return nil, fmt.Errorf("listing the tokens: %w", err)
	}
	for _, secret := range secrets.Items {
		token := Listed{ID: string(secret.Data[bootstrapapi.BootstrapTokenIDKey]), Description: string(secret.Data[bootstrapapi.BootstrapTokenDescriptionKey])}
		if text := secret.Data[bootstrapapi.BootstrapTokenExpirationKey]; len(text) > 0 {
			if token.Expires, err = time.Parse(time.RFC3339, string(text)); err != nil {
				token.Expires = secret.CreationTimestamp.Time // the API server takes it for expired too
			}
		}
		tokens = append(tokens, token)
	}
	slices.SortFunc(tokens, func(a, b Listed) int { return cmp.Compare(a.ID, b.ID) })
	return tokens, nil
}

// Delete takes a token or its ID, and returns the ID.
func (t Tokens) Delete(ctx context.Context, token string) (string, error) {
	id, _, _ := strings.Cut(token, ".")
	if !bootstraputil.IsValidBootstrapTokenID(id) {
		return "", errors.New("name a token, or its ID, which is the six letters and digits before the dot")
	}
	err := t.hub.CoreV1().Secrets(metav1.NamespaceSystem).Delete(ctx, bootstraputil.BootstrapTokenSecretName(id), metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("the hub has no token %s; 'tidectl token list' shows them", id)
	}
	return id, err
}
