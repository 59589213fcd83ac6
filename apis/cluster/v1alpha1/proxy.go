package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProxyResource passes a request to a member. A hub has it only under --aggregated-apis.
const ProxyResource = "clusters/proxy"

// ServesProxy takes what discovery lists for GroupVersion, which may be nil.
func ServesProxy(listed *metav1.APIResourceList) bool {
	isProxy := func(resource metav1.APIResource) bool { return resource.Name == ProxyResource }
	return listed != nil && slices.ContainsFunc(listed.APIResources, isProxy)
}
