package render

import (
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

var (
	jobKind = schema.GroupKind{Group: "batch", Kind: "Job"}
	podKind = schema.GroupKind{Kind: "Pod"}
)

// RetainedForAnnotation on a template names the HorizontalPodAutoscalers for which the hub gave it the label that
// Retains reads. Without it, the label is the user's.
const RetainedForAnnotation = "tideway.io/retained-for"

// Retains says whether the members keep their own counts of a template.
func Retains(template *unstructured.Unstructured) bool {
	value, _, _ := unstructured.NestedString(template.Object, "metadata", "labels", workv1alpha2.RetainReplicasLabel)
	return value == "true"
}

// Totals returns what there is to share. replicasPath is the field behind the kind's scale subresource, if any.
func Totals(template *unstructured.Unstructured, replicasPath []string) Share {
	switch template.GroupVersionKind().GroupKind() {
	case podKind:
		return Share{Replicas: new(int32(1))}
	case jobKind:
		totals := Share{Replicas: count(template, "spec", "parallelism"), Completions: count(template, "spec", "completions")}
		if totals.Replicas != nil && totals.Completions != nil {
			totals.Replicas = new(min(*totals.Replicas, *totals.Completions))
		}
		return totals
	}
	return Share{Replicas: count(template, replicasPath...)}
}

func count(object *unstructured.Unstructured, path ...string) *int32 {
	value, found, err := unstructured.NestedInt64(object.Object, path...)
	if !found || err != nil || value < 0 || value > math.MaxInt32 {
		return nil
	}
	return new(int32(value))
}

func (s Share) set(object *unstructured.Unstructured, replicasPath []string) error {
	if object.GroupVersionKind().GroupKind() == jobKind {
		replicasPath = []string{"spec", "parallelism"}
	}
	if s.Replicas != nil && replicasPath != nil {
		if err := unstructured.SetNestedField(object.Object, int64(*s.Replicas), replicasPath...); err != nil {
			return err
		}
	}
	if s.Completions != nil {
		return unstructured.SetNestedField(object.Object, int64(*s.Completions), "spec", "completions")
	}
	return nil
}

// Requirements returns what one pod of a template needs, or nil if it needs nothing in particular.
func Requirements(template *unstructured.Unstructured) *workv1alpha2.ReplicaRequirements {
	path := []string{"spec", "template", "spec"}
	if template.GroupVersionKind().GroupKind() == podKind {
		path = path[:1]
	}
	value, _, _ := unstructured.NestedFieldNoCopy(template.Object, path...)
	fields, isObject := value.(map[string]any)
	var pod corev1.Pod
	if !isObject || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod.Spec) != nil {
		return nil
	}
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
