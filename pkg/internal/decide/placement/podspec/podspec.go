// Package podspec finds the pod in a workload, and says what that needs. It is pure.
package podspec

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Path is where a kind of object would have its pod's spec.
func Path(kind schema.GroupKind) []string {
	switch kind {
	case schema.GroupKind{Kind: "Pod"}:
		return []string{"spec"}
	case schema.GroupKind{Group: "batch", Kind: "CronJob"}:
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	return []string{"spec", "template", "spec"}
}

// Of returns an object's pod, or an empty one.
func Of(object *unstructured.Unstructured) (spec corev1.PodSpec) {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, Path(object.GroupVersionKind().GroupKind())...)
	if fields, isObject := value.(map[string]any); !isObject || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec) != nil {
		return corev1.PodSpec{}
	}
	return spec
}

// Requirements returns what a pod needs of a node, or nil if it needs nothing in particular. It modifies the containers.
func Requirements(spec corev1.PodSpec) *workv1alpha2.ReplicaRequirements {
	pod := corev1.Pod{Spec: spec}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			// A limit stands in for a missing request, as it will in the pod.
			effective := corev1.ResourceList{}
			maps.Copy(effective, containers[i].Resources.Limits)
			maps.Copy(effective, containers[i].Resources.Requests)
			containers[i].Resources.Requests = effective
		}
	}

	var needs workv1alpha2.ReplicaRequirements
	needs.ResourceRequest = resourcehelper.PodRequests(&pod, resourcehelper.PodResourcesOptions{})
	claim := workv1alpha2.NodeClaim{NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		claim.HardNodeAffinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if !equality.Semantic.DeepEqual(claim, workv1alpha2.NodeClaim{}) {
		needs.NodeClaim = &claim
	} else if len(needs.ResourceRequest) == 0 {
		return nil
	}
	return &needs
}
