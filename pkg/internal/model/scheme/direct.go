package scheme

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

var (
	// PublicCluster is the kind of a Cluster in manifests, in references and in all that we print.
	PublicCluster = clusterv1alpha1.GroupVersion.WithKind("Cluster")
	// DirectCluster is the kind in which our programs read and write a Cluster, so that they need no hub process.
	DirectCluster = clusterv1alpha1.DirectGroupVersion.WithKind("Cluster")
)

// addClusters registers one version only, since a client cannot choose between two for one Go type.
func addClusters(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(clusterv1alpha1.DirectGroupVersion, &clusterv1alpha1.Cluster{}, &clusterv1alpha1.ClusterList{})
	metav1.AddToGroupVersion(scheme, clusterv1alpha1.DirectGroupVersion)
	return nil
}

// Direct returns the kind that our programs use for one that a user has written. Only a Cluster's differs.
func Direct(kind schema.GroupVersionKind) schema.GroupVersionKind {
	if kind == PublicCluster {
		return DirectCluster
	}
	return kind
}

// Public is the reverse of Direct.
func Public(kind schema.GroupVersionKind) schema.GroupVersionKind {
	if kind == DirectCluster {
		return PublicCluster
	}
	return kind
}
