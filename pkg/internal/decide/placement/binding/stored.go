package binding

import "github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"

// storedClusters has the lists of a snapshot's binding by cluster, so that a loop over clusters need not search them.
type storedClusters struct {
	shares   map[string]int32
	statuses map[string][]byte
}

func (s *Snapshot) storedClusters() *storedClusters {
	if s.stored == nil {
		s.stored = &storedClusters{statuses: bindings.StoredStatuses(s.Binding)}
		if s.Binding != nil {
			s.stored.shares = sharesOf(s.Binding.Spec.Clusters)
		}
	}
	return s.stored
}

// storedStatus is what the binding last showed of a cluster's copy, or nil.
func (s *Snapshot) storedStatus(cluster string) []byte { return s.storedClusters().statuses[cluster] }
