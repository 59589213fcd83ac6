package hub

import (
	"crypto/sha256"
	"encoding/json"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// sharedAPILists is how many different lists of APIs are remembered for sharing.
const sharedAPILists = 64

// trimForCache drops managed fields, and lets Clusters that serve the same APIs share one list of them, which is most of a
// Cluster. That is safe because a cached object is copied before it is changed.
func trimForCache() toolscache.TransformFunc {
	stripManagedFields, lists := cache.TransformStripManagedFields(), lru.New(sharedAPILists)
	return func(object any) (any, error) {
		cluster, isCluster := object.(*clusterv1alpha1.Cluster)
		if !isCluster || len(cluster.Status.APIEnablements) == 0 {
			return stripManagedFields(object)
		}
		digest := sha256.New()
		if err := json.NewEncoder(digest).Encode(cluster.Status.APIEnablements); err != nil {
			return nil, err
		}
		key := string(digest.Sum(nil))
		if known, found := lists.Get(key); found {
			cluster.Status.APIEnablements = known.([]clusterv1alpha1.APIEnablement)
		} else {
			lists.Add(key, cluster.Status.APIEnablements)
		}
		return stripManagedFields(object)
	}
}
