package simulator

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/pki"
)

const (
	metricsService = "sandbox-metrics"
	// MetricsName is what the API server expects in the certificate of the metrics APIs.
	MetricsName = metricsService + "." + metav1.NamespaceSystem + ".svc"
	// metricsHost is what it asks the egress socket for. The name is never resolved.
	metricsHost = "metrics.sandbox.invalid"

	fieldManager = "tideway-sandbox"
)

var apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// Metrics is the server behind one member's metrics APIs. It has no port: ServeEgress hands it its connections.
type Metrics struct {
	*portless
	certificate tls.Certificate
}

// ServeMetrics serves until ctx ends, with a certificate for MetricsName.
func (f *Fleet) ServeMetrics(ctx context.Context, member string, serving pki.Pair) (*Metrics, error) {
	certificate, err := serving.TLS()
	if err != nil {
		return nil, err
	}
	return &Metrics{servePortless(ctx, f.metricsAPIs(member), certificate), certificate}, nil
}

// RegisterMetrics has a member's API server pass the metrics APIs on to the simulator, whose certificate ca has signed.
// An API that the user has pointed elsewhere stays so.
func RegisterMetrics(ctx context.Context, config *rest.Config, ca []byte) error {
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: fieldManager}
	service := corev1ac.Service(metricsService, metav1.NamespaceSystem).WithSpec(corev1ac.ServiceSpec().WithType("ExternalName").WithExternalName(metricsHost))
	if _, err := typed.CoreV1().Services(metav1.NamespaceSystem).Apply(ctx, service, options); err != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("registering the metrics APIs: %w", err)
	}
	if _, err := typed.RbacV1().ClusterRoles().Apply(ctx, metricsReader(), options); err != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("letting users read metrics: %w", err)
	}
	for api := range advertised {
		// The typed form is in kube-aggregator, which is too much to import for this.
		registration := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
			"group": api.Group, "version": api.Version, "groupPriorityMinimum": 100, "versionPriority": 100,
			"caBundle": base64.StdEncoding.EncodeToString(ca),
			"service":  map[string]any{"namespace": metav1.NamespaceSystem, "name": metricsService},
		}}}
		registration.SetGroupVersionKind(apiServices.GroupVersion().WithKind("APIService"))
		registration.SetName(api.Version + "." + api.Group)
		if _, err := untyped.Resource(apiServices).Apply(ctx, registration.GetName(), registration, options); err != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("registering %s: %w", api, err)
		}
	}
	return nil
}

// metricsReader is the role by which metrics-server adds the resource metrics to the built-in roles.
func metricsReader() *rbacv1ac.ClusterRoleApplyConfiguration {
	const aggregateTo = "rbac.authorization.k8s.io/aggregate-to-"
	return rbacv1ac.ClusterRole("system:aggregated-metrics-reader").
		WithLabels(map[string]string{aggregateTo + "view": "true", aggregateTo + "edit": "true", aggregateTo + "admin": "true"}).
		WithRules(rbacv1ac.PolicyRule().WithAPIGroups(resourceAPI.Group).WithResources("pods", "nodes").WithVerbs("get", "list", "watch"))
}
