package join

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

const (
	day = 24 * time.Hour
	// DefaultTokenLifetime has a token renewed daily, and leaves it nine days at any moment.
	DefaultTokenLifetime = 10 * day
	// promisedOutage is the least that a hub should be able to be down for.
	promisedOutage = 3 * day
	// shortestLifetime is the least that Kubernetes issues.
	shortestLifetime = 10 * time.Minute
	longestLifetime  = 365 * day

	// termAnnotation holds, on a member's Secret, the Term of its token.
	termAnnotation = "tideway.io/token"
)

// Term describes a token that the hub renews.
type Term struct {
	// Namespace and Account name the ServiceAccount in the member, and Seconds is the lifetime to ask it for.
	Namespace string `json:"namespace"`
	Account   string `json:"account"`
	Seconds   int64  `json:"seconds"`
	// Expires is the member's word, which may be sooner than was asked.
	Issued  time.Time `json:"issued"`
	Expires time.Time `json:"expires"`
	// Digest tells the token from one that somebody has put in its place.
	Digest string `json:"digest"`
}

// TermOf returns false for a token that is not the hub's to renew: it never expires, or a user wrote it.
func TermOf(secret *corev1.Secret) (t Term, renewed bool) {
	err := json.Unmarshal([]byte(secret.Annotations[termAnnotation]), &t)
	return t, err == nil && t.Digest == digest(secret.Data[clusterv1alpha1.SecretTokenKey])
}

func digest(token []byte) string {
	sum := sha256.Sum256(token)
	return hex.EncodeToString(sum[:8])
}

// Due is when a tenth of the token's real life has passed. A member whose clock is far behind is not asked in a loop.
func (t Term) Due() time.Time {
	return t.Issued.Add(max(t.Expires.Sub(t.Issued), shortestLifetime) / 10)
}

// Shortfall says why the token would not outlast a hub outage of days, or nothing if it would.
func (t Term) Shortfall() string {
	outage, lifetime := t.Expires.Sub(t.Due()), t.Expires.Sub(t.Issued)
	if outage >= promisedOutage {
		return ""
	}
	cause := "the token lasts only " + span(lifetime) + ", as --token-lifetime asked"
	if lifetime < time.Duration(t.Seconds)*time.Second*9/10 {
		cause = "the member limits its tokens to " + span(lifetime) + " (its --service-account-max-token-expiration)"
	}
	return fmt.Sprintf("%s, so a hub that is down for more than %s may need tidectl join again", cause, span(outage))
}

// span is a duration in the unit that people would use for it.
func span(d time.Duration) string {
	switch d = max(d, 0).Round(time.Minute); {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	}
	return fmt.Sprintf("%d minutes", d/time.Minute)
}

// issue puts a new token and its Term into a Secret.
func (t Term) issue(secret *corev1.Secret, now time.Time, ask func(*authenticationv1.TokenRequest) (*authenticationv1.TokenRequest, error)) error {
	answer, err := ask(&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(t.Seconds)}})
	if err != nil {
		return fmt.Errorf("requesting a token for ServiceAccount %s/%s: %w", t.Namespace, t.Account, err)
	} else if answer.Status.Token == "" {
		return errors.New("the member answered the request for a token without one")
	}
	token := []byte(answer.Status.Token)
	t.Issued, t.Expires, t.Digest = now.UTC().Truncate(time.Second), answer.Status.ExpirationTimestamp.UTC(), digest(token)
	text, err := json.Marshal(t)
	secret.Data[clusterv1alpha1.SecretTokenKey] = token
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, termAnnotation, string(text))
	return err
}

// Renew uses the token in a member's Secret to get the next. It returns a copy of the Secret with one that the member has
// been seen to accept.
func (t Term) Renew(ctx context.Context, spec clusterv1alpha1.ClusterSpec, secret *corev1.Secret, now time.Time) (*corev1.Secret, error) {
	connection, err := connect(spec, secret.Data)
	if err != nil {
		return nil, err
	}
	renewed := secret.DeepCopy()
	if err := t.issue(renewed, now, func(request *authenticationv1.TokenRequest) (*authenticationv1.TokenRequest, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return connection.Typed.CoreV1().ServiceAccounts(t.Namespace).CreateToken(ctx, t.Account, request, metav1.CreateOptions{})
	}); err != nil {
		return nil, err
	}
	if err := verify(ctx, spec, renewed.Data); err != nil {
		return nil, fmt.Errorf("the member does not accept the new token: %w", err)
	}
	return renewed, nil
}

func connect(spec clusterv1alpha1.ClusterSpec, data map[string][]byte) (*member.Connection, error) {
	access, err := member.NewAccess(spec, data)
	if err != nil {
		return nil, err
	}
	return member.Connect(access)
}
