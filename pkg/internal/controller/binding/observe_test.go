package binding

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// clusterLister is a cache of Clusters. afterList runs once, when a list has been taken and not yet returned.
type clusterLister struct {
	client.Reader
	names     []string
	afterList func()
}

func (c *clusterLister) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	clusters := list.(*clusterv1alpha1.ClusterList)
	for _, name := range c.names {
		clusters.Items = append(clusters.Items, *build.Cluster(name).Obj())
	}
	if after := c.afterList; after != nil {
		c.afterList = nil
		after()
	}
	return nil
}

func TestASlowPassDoesNotBringAnOlderFleetBack(t *testing.T) {
	var fleet fleetCache
	cache := &clusterLister{names: []string{"a"}}
	hasJoined := func() bool {
		got, err := fleet.get(t.Context(), cache)
		if err != nil {
			t.Fatal(err)
		}
		return got.Cluster("b") != nil
	}
	var seenMeanwhile bool
	cache.afterList = func() {
		cache.names = []string{"a", "b"} // the event for b has yet to be handled
		seenMeanwhile = hasJoined()
	}
	hasJoined()
	if seenLater := hasJoined(); !seenMeanwhile || !seenLater {
		t.Errorf("b was seen by the faster pass: %t, and by the next: %t", seenMeanwhile, seenLater)
	}
}
