// Package v1alpha1 holds the kinds of staged rollouts, of the rollout.tideway.io API group.
//
// +kubebuilder:object:generate=true
// +groupName=rollout.tideway.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "rollout.tideway.io", Version: "v1alpha1"}

// The kinds in this package.
const (
	RolloutStrategyKind        = "RolloutStrategy"
	ClusterRolloutStrategyKind = "ClusterRolloutStrategy"
	StagedRolloutKind          = "StagedRollout"
)

// AddToScheme registers the kinds in this package with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&RolloutStrategy{}, &RolloutStrategyList{},
		&ClusterRolloutStrategy{}, &ClusterRolloutStrategyList{},
		&StagedRollout{}, &StagedRolloutList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
