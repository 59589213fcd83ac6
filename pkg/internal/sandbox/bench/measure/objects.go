package measure

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
)

// PodSpec is that of every measured workload.
func PodSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "shop", Image: "example.com/shop:1"}}}
}

// Deployment returns a workload to measure with.
func Deployment(namespace, name string, count int32) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"shop": name}}}
	d.Spec.Replicas, d.Spec.Selector = &count, &metav1.LabelSelector{MatchLabels: d.Labels}
	d.Spec.Template.Labels, d.Spec.Template.Spec = d.Labels, PodSpec()
	return d
}

// ScalePatch is the merge patch that sets a Deployment's count.
func ScalePatch(count int32) []byte { return fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, count) }

// IsReady says whether a Deployment wants a count and has it ready.
func IsReady(d *appsv1.Deployment, count int32) bool {
	return *d.Spec.Replicas == count && d.Status.ReadyReplicas == count && d.Status.ObservedGeneration == d.Generation
}

// CronRule scales the Deployment of that name at a second of the day.
func CronRule(namespace, name string, due time.Time, count int32) *autoscalingv1alpha1.CronFederatedHPA {
	return &autoscalingv1alpha1.CronFederatedHPA{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: autoscalingv1alpha1.CronFederatedHPASpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name},
			Rules:          []autoscalingv1alpha1.CronFederatedHPARule{{Name: "open", Schedule: due.UTC().Format("5 4 15 * * *"), TargetReplicas: &count}},
		},
	}
}
