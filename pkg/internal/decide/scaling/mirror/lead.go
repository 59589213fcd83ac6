package mirror

import (
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Upstream is what is known of the object that a workload follows.
type Upstream struct {
	// Problem says why it has no count to follow.
	Problem string
	// Count is its own. InForce is higher while some of its pods are still draining.
	Count, InForce int32
	// Silent names a member that has not reported, and so may run more.
	Silent string
	// Ready is true if all of Count is.
	Ready bool
}

// Lead returns the count that a workload takes from upstream or is forced to, or nil if there is none. own is the count
// that it has.
func (s Settings) Lead(upstream Upstream, own int32) (lead *replicas.Lead, waits []model.Wait) {
	if s.Follows == nil {
		return nil, nil
	}
	name := s.Follows.GroupKind.Kind + " " + s.Follows.Name
	if upstream.Problem != "" {
		waits = append(waits, model.Wait{Reason: replicas.WaitInvalid, Message: upstream.Problem})
	}
	switch {
	case s.Force != nil:
		lead = &replicas.Lead{Source: replicas.Forced, Count: *s.Force, Why: "the annotation " + ForceAnnotation + " forces the count"}
	case upstream.Problem != "":
	case !s.Leader:
		lead = &replicas.Lead{Source: replicas.Mirror, Name: name, Count: upstream.Count, Why: "the workload mirrors " + name}
	default:
		lead = &replicas.Lead{Source: replicas.Leader, Name: name, Count: upstream.Count, Why: "the workload follows its leader, " + name}
		switch {
		case upstream.Count > own && s.AwaitLeader && !upstream.Ready:
			lead.Count = own
			waits = append(waits, model.Waitf(replicas.WaitZone, "the increase to %d waits until all pods of the leader, %s, are ready", upstream.Count, name))
		case upstream.Count < own && upstream.Silent != "":
			lead.Count = own
			waits = append(waits, model.Waitf(replicas.WaitZone, "the decrease to %d waits for news of the leader, %s, from %s", upstream.Count, name, upstream.Silent))
		case upstream.Count < own && upstream.InForce > upstream.Count:
			lead.Count = min(own, upstream.InForce)
			waits = append(waits, model.Waitf(replicas.WaitZone, "the decrease to %d waits for the leader, %s, which still runs %d", upstream.Count, name, upstream.InForce))
		}
	}
	return lead, waits
}

// Cycle returns the names on the way from a workload back to itself, or nil if there is no such way. follows says what
// an object follows, or nil.
func Cycle(start model.Ref, follows func(model.Ref) *model.Ref) []string {
	names, seen := []string{start.Name}, map[model.Ref]bool{}
	for next := follows(start); next != nil && !seen[*next]; next = follows(*next) {
		names = append(names, next.Name)
		seen[*next] = true
		if *next == start {
			return names
		}
	}
	return nil
}
