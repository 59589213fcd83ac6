package delivery

import (
	"maps"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Staging says which revision each manifest of a plan was made from. Only the plans of staged workloads and of their
// dependencies have one.
type Staging struct {
	// Revision is that of the clusters which Others does not name. For a dependency it is the digest of that object alone.
	Revision string
	Others   map[string]Staged
	// Unfinished is what a workload's rollout waits for, or why it has failed, if Failed is true.
	Unfinished model.Wait
	Failed     bool
}

// Staged is how one cluster stands.
type Staged struct {
	Revision string
	// Behind says why it lacks the template's present content. It is zero if that would be no different there.
	Behind model.Wait
	// HeldBy is the workload that keeps a dependency from that content.
	HeldBy model.Ref
}

// In returns how any cluster stands. s may be nil.
func (s *Staging) In(cluster string) Staged {
	if s == nil {
		return Staged{}
	}
	if other, has := s.Others[cluster]; has {
		return other
	}
	return Staged{Revision: s.Revision}
}

// Obstacle is why not every cluster has the template's present content, or the zero Wait. s may be nil.
func (s *Staging) Obstacle() model.Wait {
	if s == nil {
		return model.Wait{}
	}
	if !s.Unfinished.IsZero() {
		return s.Unfinished
	}
	for _, cluster := range slices.Sorted(maps.Keys(s.Others)) {
		if behind := s.Others[cluster].Behind; !behind.IsZero() {
			return behind.In(cluster)
		}
	}
	return model.Wait{}
}
