package cluster

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

func TestALeavingClusterAwaitsBindingsOnlyWhileItCanBeGivenOrders(t *testing.T) {
	for name, c := range map[string]struct {
		pull, hasNamespace, terminating bool
		want                            bool
	}{
		"a pull member":                      {pull: true, hasNamespace: true, want: true},
		"one whose namespace is terminating": {pull: true, hasNamespace: true, terminating: true},
		"one whose namespace has gone":       {pull: true},
		"a push member needs no namespace":   {want: true},
	} {
		cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "edge"}}
		if c.pull {
			cluster.Spec.SyncMode = clusterv1alpha1.SyncModePull
		}
		namespace, hub := namespaceOf(cluster), fake.NewClientBuilder()
		if c.terminating {
			namespace.DeletionTimestamp, namespace.Finalizers = new(metav1.Unix(1000, 0)), []string{"example.com/slow"}
		}
		if c.hasNamespace {
			hub.WithObjects(namespace)
		}
		r := &reconciler{Options: Options{Live: hub.Build(), InUse: func(context.Context, string) (bool, error) { return true, nil }}}
		if got, err := r.awaitsBindings(t.Context(), cluster); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
