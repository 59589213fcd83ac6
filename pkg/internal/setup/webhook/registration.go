package webhook

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	configv1alpha1 "github.com/tideway-io/tideway/apis/config/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

// Registration tells the API server where the webhook is.
type Registration struct {
	// Live must not be cached.
	Live    client.Client
	Address *url.URL
	// OwnServices says that the API server's Services lead to pods, as a hub's do not.
	OwnServices bool
}

// Publish registers the webhook with the certificates that it may show. If that is so already, it writes nothing.
func (r Registration) Publish(ctx context.Context, trusted []byte) error {
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configurationName}}
	if _, err := controllerutil.CreateOrUpdate(ctx, r.Live, configuration, func() error {
		configuration.Webhooks = r.webhooks(trusted)
		return nil
	}); err != nil {
		return fmt.Errorf("registering the webhook: %w", err)
	}
	return nil
}

// webhooks spells out the defaults too, so that it equals what is stored and a restart writes nothing.
func (r Registration) webhooks(trusted []byte) []admissionv1.ValidatingWebhook {
	return []admissionv1.ValidatingWebhook{{
		Name:         configurationName,
		ClientConfig: r.clientConfig(trusted),
		Rules: []admissionv1.RuleWithOperations{
			writesOf(autoscalingv1alpha1.GroupVersion.WithResource("cronfederatedhpas")), writesOf(extensionsv1.GroupVersion.WithResource("cronhpas")),
			writesOf(configv1alpha1.GroupVersion.WithResource("resourceinterpretercustomizations")),
			writesOf(policyv1alpha1.GroupVersion.WithResource("federatedresourcequotas")),
			writesOf(scalingv1alpha1.GroupVersion.WithResource("scalingplans")), writesOf(scalingv1alpha1.GroupVersion.WithResource("calendars")),
			writesOf(scalingv1alpha1.GroupVersion.WithResource("clusterscalingplans")),
		},
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "spec-changed", Expression: "oldObject == null || object.spec != oldObject.spec"},
			// A ClusterScalingPlan that got in while it was invalid must reach its namespaces, whose plans then say so.
			{Name: "written-by-a-user", Expression: "!has(object.spec) || !has(object.spec.clusterPlan)"},
		},
		FailurePolicy:     new(admissionv1.Ignore),
		MatchPolicy:       new(admissionv1.Equivalent),
		SideEffects:       new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:    new(int32(3)),
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{},
		AdmissionReviewVersions: []string{"v1"},
	}}
}

// clientConfig takes a host NAME.NAMESPACE.svc for a Service, since an API server does not use its own cluster's DNS.
func (r Registration) clientConfig(trusted []byte) admissionv1.WebhookClientConfig {
	host := strings.Split(r.Address.Hostname(), ".")
	port, err := strconv.ParseUint(r.Address.Port(), 10, 16)
	if !r.OwnServices || len(host) != 3 || host[2] != "svc" || err != nil {
		return admissionv1.WebhookClientConfig{URL: new(r.Address.String()), CABundle: trusted}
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
