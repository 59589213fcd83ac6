package binding

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
)

// fleetCache has the one binding.Fleet that all passes share. The first pass after a change that decisions can see builds it
// anew. So its Clusters may have old sums, where the room has newer ones.
type fleetCache struct {
	mu      sync.Mutex
	built   *binding.Fleet
	changes uint64
	// allowedDigests are those of built, by selector.
	allowedDigests map[string]string
	// names are those of the Clusters that the watch has told of.
	names sets.Set[string]
}

// countOthers notes whether a Cluster exists, and returns how many others do.
func (f *fleetCache) countOthers(name string, exists bool) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	others := f.names.Delete(name).Len()
	if exists {
		f.names.Insert(name)
	}
	return others
}

func (f *fleetCache) size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.names.Len()
}

func (f *fleetCache) invalidate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.built = nil
	f.changes++
}

// get never returns an older fleet than it has before. A pass would take a cluster that has just joined for one that has
// left, and forget the copy that the pass before it sent there.
func (f *fleetCache) get(ctx context.Context, cache client.Reader) (*binding.Fleet, error) {
	for {
		built, changes := f.current()
		if built != nil {
			return built, nil
		}
		var list clusterv1alpha1.ClusterList
		if err := cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing clusters: %w", err)
		}
		clusters := make([]*clusterv1alpha1.Cluster, len(list.Items))
		for i := range list.Items {
			clusters[i] = &list.Items[i]
		}
		f.offer(binding.NewFleet(clusters), changes)
	}
}

func (f *fleetCache) current() (built *binding.Fleet, changes uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.built, f.changes
}

// offer keeps the first fleet that was listed after the latest change.
func (f *fleetCache) offer(built *binding.Fleet, changes uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.built == nil && f.changes == changes {
		f.built, f.allowedDigests = built, map[string]string{}
	}
}

// digestOfAllowed is binding.Memory's AllowedDigest. All the passes that share a fleet and a selector work it out once.
func (f *fleetCache) digestOfAllowed(fleet *binding.Fleet, allowed placement.Allowed) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if allowed.Namespace == "" || fleet != f.built {
		return ""
	}
	if f.allowedDigests[allowed.Selector] == "" {
		f.allowedDigests[allowed.Selector] = fleet.DigestOfAllowed(allowed)
	}
	return f.allowedDigests[allowed.Selector]
}
