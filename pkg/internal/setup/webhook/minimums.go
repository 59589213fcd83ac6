package webhook

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
)

// reviewMinimums returns why a new rule's targetMinReplicas of 0 does not suit its FederatedHPA, or nothing. One that does not
// exist yet, or cannot be read, is left to the controller.
func (r reviewer) reviewMinimums(ctx context.Context, request admission.Request) string {
	object, err := decode(request.Kind.Kind, request.Object.Raw)
	if err != nil || !rules.SetsNoMinimum(object) {
		return ""
	}
	old, err := decode(request.Kind.Kind, request.OldObject.Raw)
	if err != nil || rules.SetsNoMinimum(old) && old.Spec.ScaleTargetRef == object.Spec.ScaleTargetRef {
		return "" // a rule that got in earlier must not block an edit
	}
	target := &unstructured.Unstructured{}
	target.SetGroupVersionKind(autoscalingv1alpha1.GroupVersion.WithKind(autoscalingv1alpha1.FederatedHPAKind))
	if r.live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: object.Spec.ScaleTargetRef.Name}, target) != nil {
		return ""
	}
	if problem := rules.CheckMinimums(object, target); problem != nil {
		return problem.Error()
	}
	return ""
}
