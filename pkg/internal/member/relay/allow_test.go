package relay

import (
	"strings"
	"testing"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
)

func TestAllowed(t *testing.T) {
	for request, want := range map[string]bool{
		"GET /version":                                                          true,
		"GET /apis/apps/v1":                                                     true,
		"GET /api/v1/nodes":                                                     true,
		"GET /api/v1/namespaces/a/pods":                                         true,
		"GET /api/v1/namespaces/a/events":                                       true,
		"GET /api/v1/namespaces/a/pods/b":                                       true,
		"GET /apis/apps/v1/namespaces/a/deployments/b/scale":                    true,
		"GET /apis/metrics.k8s.io/v1beta1/namespaces/a/pods":                    true,
		"GET /apis/custom.metrics.k8s.io/v1beta2/namespaces/a/pods/*/requests":  true,
		"GET /apis/external.metrics.k8s.io/v1beta1/namespaces/a/queue":          true,
		"GET /apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases":    true,
		"PATCH /apis/apps/v1/namespaces/a/statefulsets/b":                       true,
		"POST /api/v1/namespaces/a/pods/http:b-0:80/proxy/drain/":               true,
		"DELETE /api/v1/namespaces/a/pods/http:b-0:80/proxy":                    true,
		"GET /api/v1/namespaces/a/secrets/b":                                    false,
		"GET /api/v1/namespaces/a/pods/b/log":                                   false,
		"GET /api/v1/nodes/a/proxy":                                             false,
		"GET /apis/custom.metrics.k8s.io/v1beta2/namespaces/../../../../api/v1": false,
		"POST /api/v1/namespaces/a/pods/b/exec":                                 false,
		"POST /api/v1/namespaces/a/pods/b/proxy/../exec":                        false,
		"POST /api/v1/namespaces/a/pods":                                        false,
		"DELETE /api/v1/namespaces/a/pods/b":                                    false,
		"DELETE /apis/apps/v1/namespaces/a/deployments/b":                       false,
		"PATCH /api/v1/namespaces/a/secrets/b":                                  false,
		"PATCH /apis/rbac.authorization.k8s.io/v1/clusterroles/a":               false,
		"PUT /apis/apps/v1/namespaces/a/deployments/b":                          false,
	} {
		method, path, _ := strings.Cut(request, " ")
		call := agentv1alpha1.CallSpec{Method: method, Path: path, Header: map[string]string{"Content-Type": "application/merge-patch+json"}}
		if got := allowed(call); got != want {
			t.Errorf("%s is allowed: %t, want %t", request, got, want)
		}
		if call.Header["Content-Type"] = "application/apply-patch+yaml"; method == "PATCH" && allowed(call) {
			t.Errorf("%s is allowed as an apply, which could create", request)
		}
	}
}
