package hub

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

func TestCachedClustersShareEqualAPIs(t *testing.T) {
	trim := trimForCache()
	cached := func(kind string) *clusterv1alpha1.APIEnablement {
		cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "someone"}}}}
		cluster.Status.APIEnablements = []clusterv1alpha1.APIEnablement{{GroupVersion: "v1", Resources: []clusterv1alpha1.APIResource{{Kind: kind}}}}
		if _, err := trim(cluster); err != nil || cluster.ManagedFields != nil || cluster.Status.APIEnablements[0].Resources[0].Kind != kind {
			t.Fatalf("got %+v, %v", cluster, err)
		}
		return &cluster.Status.APIEnablements[0]
	}
	if first, other, second := cached("Pod"), cached("Node"), cached("Pod"); first != second || first == other {
		t.Errorf("the lists are at %p, %p and %p", first, other, second)
	}
}
