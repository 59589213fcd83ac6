package policy

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
)

// MadeByKubernetes says whether a cluster makes an object for itself, as every other cluster does.
func MadeByKubernetes(object *unstructured.Unstructured) bool {
	name := object.GetName()
	label := func(key string) string { return object.GetLabels()[key] }
	isAPIServers := object.GetNamespace() == metav1.NamespaceDefault && name == "kubernetes"
	switch object.GroupVersionKind().GroupKind().String() {
	case "Namespace", "ServiceAccount":
		return name == "default"
	case "ConfigMap":
		return name == podspec.RootCAConfigMap
	case "Service":
		return isAPIServers
	case "Endpoints":
		return isAPIServers || label("endpoints.kubernetes.io/managed-by") == "endpoint-controller"
	case "EndpointSlice.discovery.k8s.io":
		controller := label(discoveryv1.LabelManagedBy)
		return isAPIServers || controller == "endpointslice-controller.k8s.io" || controller == "endpointslicemirroring-controller.k8s.io"
	case "ClusterRole.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io", "Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io":
		// The manifests of add-ons have this label too.
		return label("kubernetes.io/bootstrapping") != "" && defaulted.Of(object).ByServer
	case "PriorityClass.scheduling.k8s.io":
		return strings.HasPrefix(name, "system-") // no other may have this prefix
	case "FlowSchema.flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io":
		return object.GetAnnotations()[flowcontrolv1.AutoUpdateAnnotationKey] == "true"
	case "APIService.apiregistration.k8s.io":
		return label("kube-aggregator.kubernetes.io/automanaged") != ""
	case "ServiceCIDR.networking.k8s.io":
		return name == "kubernetes"
	case "IPAddress.networking.k8s.io":
		return label(networkingv1.LabelManagedBy) == "ipallocator.k8s.io"
	}
	return false
}

// isHubsOwn says whether an object was made for the hub itself, by Kubernetes, Helm or Tideway, and not by a user.
func isHubsOwn(object *unstructured.Unstructured) bool {
	name := object.GetName()
	switch object.GroupVersionKind().GroupKind().String() {
	case "Namespace", "ServiceAccount":
		return MadeByKubernetes(object) && isUntouched(object)
	case "Secret":
		return isHelmRelease(object) || isGeneratedToken(object)
	case "ConfigMap":
		return isHelmRelease(object) || MadeByKubernetes(object)
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return object.GetAnnotations()["tideway.io/manifest-hash"] != ""
	case "ValidatingAdmissionPolicy.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return strings.HasSuffix(name, ".tideway.io")
	case "ClusterRole.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		return strings.HasPrefix(name, "tideway:") || MadeByKubernetes(object)
	case "APIService.apiregistration.k8s.io":
		return object.GetLabels()["app.kubernetes.io/managed-by"] == "tideway" || MadeByKubernetes(object)
	}
	return MadeByKubernetes(object)
}

func isHelmRelease(object *unstructured.Unstructured) bool {
	return strings.HasPrefix(object.GetName(), "sh.helm.release.") && object.GetLabels()["owner"] == "helm"
}

// generatedSuffix has the characters from which Kubernetes makes the end of a name.
var generatedSuffix = regexp.MustCompile(`^[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// isGeneratedToken is true for the Secret that each ServiceAccount got before Kubernetes 1.24.
func isGeneratedToken(secret *unstructured.Unstructured) bool {
	suffix, found := strings.CutPrefix(secret.GetName(), secret.GetAnnotations()[corev1.ServiceAccountNameKey]+"-token-")
	return found && generatedSuffix.MatchString(suffix) && secret.Object["type"] == string(corev1.SecretTypeServiceAccountToken)
}

// isUntouched is true for a Namespace or a ServiceAccount that is as Kubernetes makes it. A policy's claim counts as a change,
// so that one keeps its policy when the user's last setting is taken out, and its copies lose that too.
func isUntouched(object *unstructured.Unstructured) bool {
	labels := object.GetLabels()
	delete(labels, corev1.LabelMetadataName)
	return len(labels)+len(object.GetAnnotations()) == 0 && object.Object["imagePullSecrets"] == nil && object.Object["automountServiceAccountToken"] == nil
}
