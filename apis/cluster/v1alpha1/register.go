// Package v1alpha1 holds the Cluster kind of the cluster.karmada.io API group: the hub's record of one member.
//
// +kubebuilder:object:generate=true
// +groupName=cluster.karmada.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "cluster.karmada.io", Version: "v1alpha1"}

// DirectGroupVersion serves the same objects as GroupVersion, and always from the API server itself. Under
// tideway hub --aggregated-apis, GroupVersion answers only while a hub process runs.
var DirectGroupVersion = schema.GroupVersion{Group: GroupVersion.Group, Version: "tideway"}

// AddToScheme registers the kinds in this package with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Cluster{}, &ClusterList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
