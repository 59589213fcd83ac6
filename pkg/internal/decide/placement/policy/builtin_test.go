package policy

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestWhatIsTheHubsOwn(t *testing.T) {
	const (
		token = "apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: robot}, "
		role  = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {labels: {kubernetes.io/bootstrapping: rbac-defaults}, "
		api   = "apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io, labels: {app.kubernetes.io/managed-by: "
		slice = "apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: web-1, labels: {endpointslice.kubernetes.io/managed-by: "
	)
	for object, want := range map[string]bool{
		"apiVersion: v1, kind: ServiceAccount, metadata: {name: default}":                                         true,
		"apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, automountServiceAccountToken: false":    false,
		"apiVersion: v1, kind: ServiceAccount, metadata: {name: default, annotations: {role: a}}":                 false,
		"apiVersion: v1, kind: ConfigMap, metadata: {name: sh.helm.release.v1.shop.v1, labels: {owner: helm}}":    true,
		"apiVersion: v1, kind: Secret, metadata: {name: settings, labels: {owner: helm}}":                         false,
		"apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: shop}":                            false,
		"apiVersion: serving.example/v1, kind: Service, metadata: {name: kubernetes, namespace: default}":         false,
		"apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: 'tideway:agent:a'}": true,

		token + "name: robot-token-x7k2p}":                                true,
		token + "name: robot-token-admin}":                                false,
		role + "name: view, managedFields: [{manager: kube-apiserver}]}":  true,
		role + "name: 'system:dns', managedFields: [{manager: kubectl}]}": false,
		slice + "endpointslice-controller.k8s.io}}":                       true,
		slice + "staff}}": false,

		api + "tideway}}": true,
		api + "Helm}}":    false,
	} {
		if got := isHubsOwn(build.Object("{" + object + "}")); got != want {
			t.Errorf("%s: got %t", object, got)
		}
	}
}
