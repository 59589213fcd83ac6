package webhook

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	configv1alpha1 "github.com/tideway-io/tideway/apis/config/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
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

// registration keeps a certificate in a Secret that all processes share, and the API server's trust in it.
type registration struct {
	client      client.Client
	address     *url.URL
	ownServices bool
	serving     atomic.Pointer[tls.Certificate]
}

func (r *registration) refreshPeriodically(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(refreshEvery):
			if err := r.refresh(ctx, now); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Cannot refresh the webhook's certificate", "expires", r.serving.Load().Leaf.NotAfter)
			}
		}
	}
}

func (r *registration) refresh(ctx context.Context, now time.Time) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultBackoff, raced, func() error {
		var certificate tls.Certificate
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: secretName}}
		if _, err := controllerutil.CreateOrUpdate(ctx, r.client, secret, func() (err error) {
			certificate, err = renew(secret, r.address.Hostname(), now)
			return err
		}); err != nil {
			return fmt.Errorf("storing the webhook's certificate: %w", err)
		}
		configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configurationName}}
		if _, err := controllerutil.CreateOrUpdate(ctx, r.client, configuration, func() error {
			configuration.Webhooks = r.webhooks(slices.Concat(secret.Data[corev1.TLSCertKey], secret.Data[previousKey]))
			return nil
		}); err != nil {
			return fmt.Errorf("registering the webhook: %w", err)
		}
		r.serving.Store(&certificate)
		return nil
	})
}

// renew returns the Secret's certificate, after replacing one that is unusable or will be soon.
func renew(secret *corev1.Secret, host string, now time.Time) (tls.Certificate, error) {
	old := pki.Pair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
	certificate, err := old.TLS()
	if err != nil {
		old.Cert = nil
	} else if certificate.Leaf.VerifyHostname(host) == nil && certificate.Leaf.NotAfter.Sub(now) > renewWithin {
		return certificate, nil
	}
	pair, err := pki.NewAuthority(pki.Subject{Name: secretName, Hosts: []string{host}}, now.Add(lifetime))
	if err != nil {
		return certificate, err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, previousKey: old.Cert}
	return pair.TLS()
}

// webhooks spells out the defaults too, so that it equals what is stored and a restart writes nothing.
func (r *registration) webhooks(trusted []byte) []admissionv1.ValidatingWebhook {
	return []admissionv1.ValidatingWebhook{{
		Name:         configurationName,
		ClientConfig: r.clientConfig(trusted),
		Rules: []admissionv1.RuleWithOperations{
			writesOf(autoscalingv1alpha1.GroupVersion.WithResource("cronfederatedhpas")), writesOf(extensionsv1.GroupVersion.WithResource("cronhpas")),
			writesOf(configv1alpha1.GroupVersion.WithResource("resourceinterpretercustomizations")),
			writesOf(policyv1alpha1.GroupVersion.WithResource("federatedresourcequotas")),
			writesOf(scalingv1alpha1.GroupVersion.WithResource("scalingplans")), writesOf(scalingv1alpha1.GroupVersion.WithResource("calendars")),
		},
		MatchConditions:   []admissionv1.MatchCondition{{Name: "spec-changed", Expression: "oldObject == null || object.spec != oldObject.spec"}},
		FailurePolicy:     new(admissionv1.Ignore),
		MatchPolicy:       new(admissionv1.Equivalent),
		SideEffects:       new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:    new(int32(3)),
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{},
		AdmissionReviewVersions: []string{"v1"},
	}}
}

// clientConfig takes a host NAME.NAMESPACE.svc for a Service, since an API server does not use its own cluster's DNS.
func (r *registration) clientConfig(trusted []byte) admissionv1.WebhookClientConfig {
	host := strings.Split(r.address.Hostname(), ".")
	port, err := strconv.ParseUint(r.address.Port(), 10, 16)
	if !r.ownServices || len(host) != 3 || host[2] != "svc" || err != nil {
		return admissionv1.WebhookClientConfig{URL: new(r.address.String()), CABundle: trusted}
	}
	return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Name: host[0], Namespace: host[1], Port: new(int32(port))}, CABundle: trusted}
}

func writesOf(resource schema.GroupVersionResource) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule: admissionv1.Rule{
			APIGroups: []string{resource.Group}, APIVersions: []string{resource.Version},
			Resources: []string{resource.Resource}, Scope: new(admissionv1.AllScopes),
		},
	}
}
