package hub

import (
	"crypto/sha256"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/kube/packed"
)

// newInformer packs the kinds of which a hub may have one for each workload, and which are at rest most of the time.
func newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	switch example.(type) {
	case *workv1alpha2.ResourceBinding, *policyv1alpha1.PropagationPolicy, *autoscalingv1alpha1.CronFederatedHPA:
		return packed.NewInformer(source, example, resync, indexers)
	}
	return toolscache.NewSharedIndexInformer(source, example, resync, indexers)
}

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
