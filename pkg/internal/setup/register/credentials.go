// Package register adds pull members to a hub and removes them, and defines what the hub, tidectl and the agent must
// agree on: bootstrap tokens, discovery and the agent's credentials.
package register

import (
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const (
	// AgentName is that of the agent's Secret, Lease, account and Deployment in its member.
	AgentName = "tideway-agent"
	// DefaultLifetime is that of an agent's token.
	DefaultLifetime = 30 * 24 * time.Hour

	requestTimeout = 10 * time.Second
	privateKey     = "key"
)

// AccountName is the ServiceAccount on the hub that a member's agent acts as.
func AccountName(cluster string) string { return "agent-" + cluster }

// Token is an agent's bearer token. Never log it.
type Token struct {
	Value           string
	Issued, Expires time.Time
}

// RequestToken asks the hub for a token of a member's account. Its times are by this machine's clock.
func RequestToken(ctx context.Context, hub kubernetes.Interface, cluster string, lifetime time.Duration) (Token, error) {
	answer, err := hub.CoreV1().ServiceAccounts(install.ClusterNamespace).CreateToken(ctx, AccountName(cluster),
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))}}, metav1.CreateOptions{})
	if err != nil {
		return Token{}, fmt.Errorf("asking for the agent's token: %w", err)
	}
	if granted := answer.Spec.ExpirationSeconds; granted != nil {
		lifetime = time.Duration(*granted) * time.Second // the server may have a maximum
	}
	now := time.Now()
	return Token{Value: answer.Status.Token, Issued: now, Expires: now.Add(lifetime)}, nil
}

// Due is true once a thirtieth of the token's life has passed, or of the one that is wanted if that is shorter. A token
// from the future is due too, since a clock is wrong.
func (t Token) Due(wanted time.Duration, now time.Time) bool {
	return now.Sub(t.Issued).Abs() >= min(wanted, t.Expires.Sub(t.Issued))/30
}

// Grant is the hub's answer to a Registration.
type Grant struct {
	// Hub is the identity with which the hub marks its copies.
	Hub   string
	Token Token
}

var sealedFor = []byte("tideway agent registration")

// Seal encrypts a grant for the holder of a Registration's key.
func (g Grant) Seal(key string) ([]byte, error) {
	raw, err := hex.DecodeString(key)
	if err != nil {
		return nil, err
	}
	public, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(raw)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(g)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(public, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), sealedFor, text)
}

func openGrant(sealed []byte, key *ecdh.PrivateKey) (g Grant, err error) {
	private, err := hpke.NewDHKEMPrivateKey(key)
	if err != nil {
		return g, err
	}
	text, err := hpke.Open(private, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), sealedFor, sealed)
	if err == nil {
		err = json.Unmarshal(text, &g)
	}
	return g, err
}

// Credentials are what an agent needs to reach its hub.
type Credentials struct {
	Grant
	Cluster, Server string
	CA              []byte
}

// CredentialsIn reads the agent's Secret. They are not complete before a registration has succeeded.
func CredentialsIn(secret *corev1.Secret) (c Credentials, complete bool) {
	text := func(key string) string { return string(secret.Data[key]) }
	c = Credentials{Grant: Grant{Hub: text("hub"), Token: Token{Value: text("token")}}, Cluster: text("cluster"), Server: text("server"), CA: secret.Data["ca.crt"]}
	// A token without times is due.
	c.Token.Issued, _ = time.Parse(time.RFC3339, text("issued"))
	c.Token.Expires, _ = time.Parse(time.RFC3339, text("expires"))
	return c, c.Hub != "" && c.Token.Value != "" && c.Cluster != "" && c.Server != ""
}

// PutIn leaves the Secret's other keys as they are.
func (c Credentials) PutIn(secret *corev1.Secret) {
	for key, value := range map[string]string{
		"cluster": c.Cluster, "hub": c.Hub, "server": c.Server, "ca.crt": string(c.CA),
		"token": c.Token.Value, "issued": c.Token.Issued.UTC().Format(time.RFC3339), "expires": c.Token.Expires.UTC().Format(time.RFC3339),
	} {
		secret.Data[key] = []byte(value)
	}
}

// Config is how to call the hub with them.
func (c Credentials) Config() *rest.Config {
	return &rest.Config{
		Host: c.Server, BearerToken: c.Token.Value, TLSClientConfig: rest.TLSClientConfig{CAData: c.CA},
		UserAgent: model.FieldManager + "-agent", QPS: -1,
	}
}

// clientFor is for a command, whose every request should end soon.
func clientFor(config *rest.Config) (*kubernetes.Clientset, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = requestTimeout, -1
	return kubernetes.NewForConfig(config)
}
