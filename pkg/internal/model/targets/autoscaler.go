package targets

import (
	"cmp"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// ScaledObject is KEDA's autoscaler. Its CRD need not be installed.
var ScaledObject = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

// ScalesInMembers is true for the kinds of autoscaler whose copies size a workload's copies.
func ScalesInMembers(kind schema.GroupKind) bool { return kind == HPA || kind == ScaledObject }

// Autoscaler is a HorizontalPodAutoscaler or a ScaledObject. It shares its labels and annotations with the object.
type Autoscaler struct {
	// ObjectMeta has only the labels and the annotations.
	metav1.ObjectMeta
	Ref, Target model.Ref
	// Min is the least that it keeps while there is work.
	Min int32
}

// FromHPAs keeps their order.
func FromHPAs(hpas []autoscalingv2.HorizontalPodAutoscaler) (all []Autoscaler) {
	for i := range hpas {
		hpa := &hpas[i]
		all = append(all, Autoscaler{
			ObjectMeta: metav1.ObjectMeta{Labels: hpa.Labels, Annotations: hpa.Annotations},
			Ref:        model.Ref{GroupKind: HPA, Namespace: hpa.Namespace, Name: hpa.Name}, Target: Of(hpa), Min: ptr.Deref(hpa.Spec.MinReplicas, 1),
		})
	}
	return all
}

// ReadAutoscaler takes an object of either kind. The Target has no name if the object gives none.
func ReadAutoscaler(object *unstructured.Unstructured) Autoscaler {
	named := func(field string) string {
		text, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", field)
		return text
	}
	ref := model.RefOf(object)
	apiVersion, kind, minField := named("apiVersion"), named("kind"), "minReplicas"
	if ref.GroupKind == ScaledObject {
		apiVersion, kind, minField = cmp.Or(apiVersion, "apps/v1"), cmp.Or(kind, "Deployment"), "minReplicaCount"
	}
	least, _, _ := unstructured.NestedInt64(object.Object, "spec", minField)
	return Autoscaler{
		ObjectMeta: metav1.ObjectMeta{Labels: object.GetLabels(), Annotations: object.GetAnnotations()},
		Ref:        ref, Target: model.NewRef(apiVersion, kind, ref.Namespace, named("name")), Min: max(1, int32(least)),
	}
}

// ScaledObjectOver returns the name of the ScaledObject that has made a HorizontalPodAutoscaler, or nothing. KEDA puts back
// any change to such a one, and raises its workload from zero.
func ScaledObjectOver(hpa metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(hpa)
	if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != ScaledObject {
		return ""
	}
	return owner.Name
}

// ScaledObjectAmong is ScaledObjectOver for all of a workload's HorizontalPodAutoscalers. It returns the last name in order.
func ScaledObjectAmong(hpas []autoscalingv2.HorizontalPodAutoscaler) (name string) {
	for i := range hpas {
		name = max(name, ScaledObjectOver(&hpas[i]))
	}
	return name
}
