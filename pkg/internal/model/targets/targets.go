// Package targets relates cron rules, autoscalers and Watchdogs to the objects that they scale.
package targets

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	rolloutv1 "github.com/tideway-io/tideway/apis/rolloutoperator/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// FederatedHPA and HPA are the kinds of target that have bounds in place of a count.
var (
	FederatedHPA = schema.GroupKind{Group: autoscalingv1alpha1.GroupVersion.Group, Kind: autoscalingv1alpha1.FederatedHPAKind}
	HPA          = schema.GroupKind{Group: autoscalingv2.GroupName, Kind: "HorizontalPodAutoscaler"}
)

// ReplicaTemplate is the kind of target that has a count and no pods.
var ReplicaTemplate = rolloutv1.GroupVersion.WithKind(rolloutv1.ReplicaTemplateKind).GroupKind()

// HasBounds is true for an autoscaler.
func HasBounds(kind schema.GroupKind) bool { return kind == FederatedHPA || kind == HPA }

// Of returns the target of a ScalingPin, a CronFederatedHPA, a CronHPA, a FederatedHPA or a HorizontalPodAutoscaler.
func Of(source metav1.Object) model.Ref {
	var named autoscalingv2.CrossVersionObjectReference
	switch source := source.(type) {
	case *scalingv1alpha1.ScalingPin:
		ref := source.Spec.ScaleTargetRef
		named = autoscalingv2.CrossVersionObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name}
	case *autoscalingv1alpha1.CronFederatedHPA:
		named = source.Spec.ScaleTargetRef
	case *extensionsv1.CronHPA:
		named = source.Spec.ScaleTargetRef
	case *autoscalingv1alpha1.FederatedHPA:
		named = source.Spec.ScaleTargetRef
	case *autoscalingv2.HorizontalPodAutoscaler:
		named = source.Spec.ScaleTargetRef
	}
	ref := model.NewRef(named.APIVersion, named.Kind, source.GetNamespace(), named.Name)
	for _, kind := range []schema.GroupKind{FederatedHPA, HPA} {
		if named.APIVersion == "" && named.Kind == kind.Kind {
			ref.GroupKind = kind
		}
	}
	return ref
}

// Named returns the Ref of a workload that a Watchdog names.
func Named(watchdog *scalingv1alpha1.Watchdog, named scalingv1alpha1.WorkloadReference) model.Ref {
	return model.NewRef(named.APIVersion, named.Kind, watchdog.Namespace, named.Name)
}

// Dependents returns what a Watchdog, which may be nil, names as a dependent or has yet to release.
func Dependents(watchdog *scalingv1alpha1.Watchdog) (refs []model.Ref) {
	if watchdog == nil {
		return nil
	}
	add := func(named scalingv1alpha1.WorkloadReference) {
		if ref := Named(watchdog, named); !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	for _, dependent := range watchdog.Spec.Dependents {
		add(dependent.Ref)
	}
	for _, cluster := range watchdog.Status.Clusters {
		for _, named := range slices.Concat(cluster.Held, cluster.Released) {
			add(named)
		}
	}
	return refs
}
