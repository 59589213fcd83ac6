package binding

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// leaving has the leaving clusters of which the cache shows every use, since no binding can choose them any more.
type leaving struct {
	// mu is held across the barrier, and is never waited for.
	mu        sync.Mutex
	confirmed map[string]types.UID
}

// InUse says whether a binding still names a cluster that is leaving, or may be about to. One that does and is frozen by
// its record is named in the error.
func (c *Controller) InUse(ctx context.Context, cluster string) (bool, error) {
	if used, err := c.users.inUse(ctx, c.manager.Cache(), cluster, c.memory.isActive); used || err != nil {
		return used, err
	}
	// Letting a cluster go cannot be undone, so a binding that has just chosen it must not be missed.
	if confirmed, err := c.confirmLeaving(ctx, cluster); !confirmed {
		return true, err
	}
	return c.users.inUse(ctx, c.manager.Cache(), cluster, c.memory.isActive)
}

// confirmLeaving is false if it must be asked again. One barrier serves all the clusters that are leaving, because it lists
// every binding.
func (c *Controller) confirmLeaving(ctx context.Context, name string) (bool, error) {
	if !c.leaving.mu.TryLock() {
		return false, nil
	}
	defer c.leaving.mu.Unlock()
	closed, err := c.closedClusters(ctx)
	uid, isClosed := closed[name]
	if err != nil || !isClosed {
		return false, err
	}
	if c.leaving.confirmed[name] == uid {
		return true, nil
	}
	err = errors.Join(c.manager.CatchUp(ctx, &workv1alpha2.ResourceBinding{}), c.manager.CatchUp(ctx, &workv1alpha2.ClusterResourceBinding{}))
	if err != nil {
		return false, err
	}
	c.leaving.confirmed = closed
	return true, nil
}

// closedClusters are those that are leaving, and that neither a pass under way nor a later one can choose.
func (c *Controller) closedClusters(ctx context.Context) (map[string]types.UID, error) {
	var clusters clusterv1alpha1.ClusterList
	if err := c.manager.Cache().List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	fleet, err := c.fleet.get(ctx, c.manager.Cache())
	if err != nil {
		return nil, err
	}
	closed := map[string]types.UID{}
	for i := range clusters.Items {
		cluster := fleet.Cluster(clusters.Items[i].Name)
		if cluster != nil && cluster.DeletionTimestamp != nil && !c.passFleets.mayChoose(cluster.Name) {
			closed[cluster.Name] = cluster.UID
		}
	}
	return closed, nil
}
