// Package v1alpha1 holds Tideway's own scaling kinds, of the scaling.tideway.io API group.
//
// +kubebuilder:object:generate=true
// +groupName=scaling.tideway.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "scaling.tideway.io", Version: "v1alpha1"}

// AddToScheme registers the kinds in this package with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Watchdog{}, &WatchdogList{}, &ScalingPlan{}, &ScalingPlanList{}, &Calendar{}, &CalendarList{})
	scheme.AddKnownTypes(GroupVersion, &ClusterScalingPlan{}, &ClusterScalingPlanList{})
	scheme.AddKnownTypes(GroupVersion, &ScalingPin{}, &ScalingPinList{})
	scheme.AddKnownTypes(GroupVersion, &ScalingFreeze{}, &ScalingFreezeList{}, &ClusterScalingFreeze{}, &ClusterScalingFreezeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
