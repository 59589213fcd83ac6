// Package build makes objects for tests, by chains of calls that show only what a case is about.
package build

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// ClusterBuilder builds a Cluster.
type ClusterBuilder struct{ cluster clusterv1alpha1.Cluster }

// Cluster starts from a Ready cluster that serves Deployments.
func Cluster(name string) *ClusterBuilder {
	b := &ClusterBuilder{}
	b.cluster.Name = name
	b.cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionTrue}}
	b.cluster.Status.APIEnablements = []clusterv1alpha1.APIEnablement{
		{GroupVersion: "apps/v1", Resources: []clusterv1alpha1.APIResource{{Name: "deployments", Kind: "Deployment"}}},
	}
	return b
}

// Label sets the cluster's only label.
func (b *ClusterBuilder) Label(key, value string) *ClusterBuilder {
	b.cluster.Labels = map[string]string{key: value}
	return b
}

// In sets the region and zones.
func (b *ClusterBuilder) In(region string, zones ...string) *ClusterBuilder {
	b.cluster.Spec.Region, b.cluster.Spec.Zones = region, zones
	return b
}

// Taint adds a taint.
func (b *ClusterBuilder) Taint(key string, effect corev1.TaintEffect) *ClusterBuilder {
	b.cluster.Spec.Taints = append(b.cluster.Spec.Taints, corev1.Taint{Key: key, Effect: effect})
	return b
}

// NotReady turns Ready False.
func (b *ClusterBuilder) NotReady() *ClusterBuilder {
	b.cluster.Status.Conditions[0].Status = metav1.ConditionFalse
	return b
}

// NoAPIs makes the cluster serve nothing.
func (b *ClusterBuilder) NoAPIs() *ClusterBuilder {
	b.cluster.Status.APIEnablements = nil
	return b
}

// Terminating marks the cluster as deleted.
func (b *ClusterBuilder) Terminating() *ClusterBuilder {
	b.cluster.DeletionTimestamp = new(metav1.Unix(1, 0))
	return b
}

// Obj returns the Cluster.
func (b *ClusterBuilder) Obj() *clusterv1alpha1.Cluster { return &b.cluster }
