package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// keepStandIn serves Helm 3, which judges a Deployment by the ready count of its newest ReplicaSet and would wait for
// ever on a hub that has none. The stand-in wants no pods and is never propagated.
func (r *reconciler) keepStandIn(ctx context.Context, deployment *appsv1.Deployment) error {
	if deployment.DeletionTimestamp != nil {
		return nil
	}
	name := strings.TrimRight(fmt.Sprintf("%.245s", deployment.Name), ".-") + "-tideway"
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: name}}
	if _, err := controllerutil.CreateOrUpdate(ctx, r.Live, set, func() error {
		if set.UID != "" && set.Labels[policyv1alpha1.ClaimedByLabel] != "tideway" {
			return errors.New("another ReplicaSet has that name")
		}
		set.Labels = map[string]string{policyv1alpha1.ClaimedByLabel: "tideway"}
		maps.Copy(set.Labels, deployment.Spec.Template.Labels)
		set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
		set.Spec = appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: deployment.Spec.Selector, Template: deployment.Spec.Template}
		return nil
	}); err != nil {
		return fmt.Errorf("keeping ReplicaSet %s for Helm: %w", name, err)
	}

	// The ready pods may include every old one.
	counts := deployment.Status
	status := appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation, Replicas: counts.UpdatedReplicas,
		ReadyReplicas: max(0, counts.ReadyReplicas-(counts.Replicas-counts.UpdatedReplicas)),
	}
	if equality.Semantic.DeepEqual(set.Status, status) {
		return nil
	}
	set.Status = status
	return r.Live.Status().Update(ctx, set)
}
