package plan

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// clusterSelectors knows the plans that read the labels and annotations of Clusters. The watch on plans fills it. It is safe
// for concurrent use.
type clusterSelectors struct {
	mu sync.Mutex
	// plans are the cache's own, and each has a perCluster window.
	plans map[client.ObjectKey]*windows.Plan
}

func newClusterSelectors() *clusterSelectors {
	return &clusterSelectors{plans: map[client.ObjectKey]*windows.Plan{}}
}

// set takes nil for a plan that is gone.
func (s *clusterSelectors) set(key client.ObjectKey, plan *windows.Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if plan != nil && windows.HasPerCluster(plan) {
		s.plans[key] = plan
	} else {
		delete(s.plans, key)
	}
}

// namespacesAffectedBy returns, in order, those with a plan to which a change of a Cluster's metadata makes a difference.
func (s *clusterSelectors) namespacesAffectedBy(before, after *clusterv1alpha1.Cluster) []string {
	zoneChanged := before.Annotations[scalingv1alpha1.TimeZoneAnnotation] != after.Annotations[scalingv1alpha1.TimeZoneAnnotation]
	if !zoneChanged && maps.Equal(before.Labels, after.Labels) {
		return nil
	}
	selectionChanged := func(w scalingv1alpha1.Window) bool {
		return w.PerCluster != nil && placement.Selects(w.PerCluster, before) != placement.Selects(w.PerCluster, after)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	namespaces := sets.New[string]()
	for key, plan := range s.plans {
		if zoneChanged || slices.ContainsFunc(plan.Spec.Windows, selectionChanged) {
			namespaces.Insert(key.Namespace)
		}
	}
	return sets.List(namespaces)
}
