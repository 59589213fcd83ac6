package status

import (
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
)

// standInClaim is the value of the label that keeps policies from propagating a stand-in.
const standInClaim = "tideway"

// StandInLabels are those that every stand-in has.
func StandInLabels() map[string]string {
	return map[string]string{policyv1alpha1.ClaimedByLabel: standInClaim}
}

// IsStandIn tells a stand-in from a ReplicaSet that only has its name.
func IsStandIn(set *appsv1.ReplicaSet) bool {
	return set.Labels[policyv1alpha1.ClaimedByLabel] == standInClaim
}

// NeedsStandIn is true for a Deployment of a Helm release.
func NeedsStandIn(template *unstructured.Unstructured) bool {
	return template.GroupVersionKind() == appsv1.SchemeGroupVersion.WithKind("Deployment") && aggregate.ManagedByHelm(template)
}

// StandInName is that of a Deployment's stand-in.
func StandInName(deployment string) string {
	return strings.TrimRight(fmt.Sprintf("%.245s", deployment), ".-") + "-tideway"
}

// standInFor serves Helm 3, which judges a Deployment by the ready count of its newest ReplicaSet and would wait for ever
// on a hub that has none. The stand-in wants no pods. It is nil for all but the Deployments of a Helm release.
func standInFor(template *unstructured.Unstructured, nextStatus any, isStaging bool) (*appsv1.ReplicaSet, error) {
	counts, isDeployment := nextStatus.(appsv1.DeploymentStatus)
	if !isDeployment || !NeedsStandIn(template) || template.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	deployment := &appsv1.Deployment{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(template.Object, deployment); err != nil {
		return nil, err
	}
	labels := StandInLabels()
	maps.Copy(labels, deployment.Spec.Template.Labels)
	// The ready pods may include every old one.
	oldPods := counts.Replicas - counts.UpdatedReplicas
	ready := max(0, counts.ReadyReplicas-oldPods)
	if isStaging {
		ready = 0 // Helm would be content with most of them, before the last stage has passed
	}
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       deployment.Namespace,
			Name:            StandInName(deployment.Name),
			Labels:          labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec:   appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: deployment.Spec.Selector, Template: deployment.Spec.Template},
		Status: appsv1.ReplicaSetStatus{Replicas: counts.UpdatedReplicas, ReadyReplicas: ready},
	}, nil
}
