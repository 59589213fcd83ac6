// Package v1 holds Grafana's ReplicaTemplate, of the rollout-operator.grafana.com API group.
//
// +kubebuilder:object:generate=true
// +groupName=rollout-operator.grafana.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "rollout-operator.grafana.com", Version: "v1"}

// AddToScheme registers the kinds in this package with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ReplicaTemplate{}, &ReplicaTemplateList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
