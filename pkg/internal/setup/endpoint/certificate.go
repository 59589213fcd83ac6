package endpoint

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tideway-io/tideway/pkg/internal/setup/install"
	"github.com/tideway-io/tideway/pkg/pki"
)

const (
	secretName = "tideway-webhook"
	// previousKey holds the certificate before the current one, which other processes serve until they next refresh.
	previousKey = "previous.crt"

	lifetime     = 365 * 24 * time.Hour
	renewWithin  = lifetime / 3
	refreshEvery = time.Hour
)

// certificate is kept in a Secret that all processes share.
type certificate struct {
	client  client.Client
	hosts   []string
	publish func(ctx context.Context, trusted []byte) error
	serving atomic.Pointer[tls.Certificate]
}

func (c *certificate) refreshPeriodically(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(refreshEvery):
			if err := c.refresh(ctx, now); err != nil {
				klog.FromContext(ctx).Error(err, "Cannot refresh the webhook's certificate", "expires", c.serving.Load().Leaf.NotAfter)
			}
		}
	}
}

func (c *certificate) refresh(ctx context.Context, now time.Time) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultBackoff, raced, func() error {
		var current tls.Certificate
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: secretName}}
		if _, err := controllerutil.CreateOrUpdate(ctx, c.client, secret, func() (err error) {
			current, err = renew(secret, c.hosts, now)
			return err
		}); err != nil {
			return fmt.Errorf("storing the webhook's certificate: %w", err)
		}
		if err := c.publish(ctx, trustedIn(secret)); err != nil {
			return err
		}
		c.serving.Store(&current)
		return nil
	})
}

// Trusted returns the certificates that any process may be serving now. live must not be cached.
func Trusted(ctx context.Context, live client.Reader) ([]byte, error) {
	var secret corev1.Secret
	if err := live.Get(ctx, client.ObjectKey{Namespace: install.Namespace, Name: secretName}, &secret); err != nil {
		return nil, fmt.Errorf("reading the webhook's certificate: %w", err)
	}
	return trustedIn(&secret), nil
}

func trustedIn(secret *corev1.Secret) []byte {
	return slices.Concat(secret.Data[corev1.TLSCertKey], secret.Data[previousKey])
}

// renew returns the Secret's certificate, after replacing one that is unusable or will be soon.
func renew(secret *corev1.Secret, hosts []string, now time.Time) (tls.Certificate, error) {
	old := pki.Pair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
	stored, err := old.TLS()
	lacks := func(host string) bool { return stored.Leaf.VerifyHostname(host) != nil }
	if err != nil {
		old.Cert = nil
	} else if !slices.ContainsFunc(hosts, lacks) && stored.Leaf.NotAfter.Sub(now) > renewWithin {
		return stored, nil
	}
	pair, err := pki.NewAuthority(pki.Subject{Name: secretName, Hosts: hosts}, now.Add(lifetime))
	if err != nil {
		return stored, err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, previousKey: old.Cert}
	return pair.TLS()
}
