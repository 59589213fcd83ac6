// Package v1 holds TKE's CronHPA, of the extensions.tkestack.io API group.
//
// +kubebuilder:object:generate=true
// +groupName=extensions.tkestack.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "extensions.tkestack.io", Version: "v1"}

// AddToScheme registers the kinds in this package with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &CronHPA{}, &CronHPAList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
