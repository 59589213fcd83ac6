package drain

import (
	"maps"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// recheck finds a pod that has restarted and forgotten, long before the delay ends.
	recheck = time.Minute
	// A failed call is repeated after half as long as it has been failing, within these bounds.
	soonestRetry, latestRetry = time.Second, 30 * time.Second
)

// set is what is known of the pods of one StatefulSet, at one address. The Drainer's lock guards running and dropped.
// While a round is running, only that touches the rest.
type set struct {
	where namespaceKey
	key   setKey
	calls *tasks.Limiter

	running, dropped bool

	// caller has the order of the round that is running, or ran last.
	caller
	asked, answered time.Time
	departing       map[int32]gates.Progress
	// prepared are the pods that may be: true if we asked them, and false if somebody before us may have.
	prepared map[int32]bool
	// cancelFailing is since when a pod that stays has not heard so, or zero.
	cancelFailing time.Time
}

func (s *set) workload() gates.Workload {
	return gates.Workload{Cluster: s.where.cluster, Ref: model.Ref{GroupKind: mirror.StatefulSet, Namespace: s.where.name, Name: s.key.name}}
}

func hasPod(o gates.Order, ordinal int32) bool {
	return o.First <= ordinal && ordinal-o.First < o.Count
}

func keepsPod(o gates.Order, ordinal int32) bool { return ordinal-o.First < o.Keep }

// begin takes a new order over.
func (s *set) begin(next caller, now time.Time) {
	if s.UID != next.UID {
		s.caller, s.departing, s.prepared = caller{}, nil, map[int32]bool{}
	}
	maps.DeleteFunc(s.prepared, func(ordinal int32, _ bool) bool { return !hasPod(next.Order, ordinal) })
	maps.DeleteFunc(s.departing, func(ordinal int32, _ gates.Progress) bool {
		return !hasPod(next.Order, ordinal) || keepsPod(next.Order, ordinal)
	})
	for i := range next.Count {
		ordinal := next.First + i
		if !keepsPod(next.Order, ordinal) {
			s.prepared[ordinal] = true
		} else if !next.Hook && !hasPod(s.Order, ordinal) {
			// A pod that is new to us may have been prepared by another process, or in an earlier life on the same volume.
			s.prepared[ordinal] = false
		}
	}
	if s.Order != next.Order {
		s.cancelFailing = time.Time{}
	}
	s.caller, s.running, s.asked = next, true, now
}

// verdict is that of the last round, with the time at which the next is due.
func (s *set) verdict() gates.Verdict {
	v := s.Judge(s.departing, s.asked)
	for _, pod := range s.departing {
		v.Again = gates.Earlier(v.Again, s.answered.Add(recheck))
		if pod.Failure != "" {
			v.Again = gates.Earlier(v.Again, s.retryAt(pod.Began))
		}
	}
	if !s.cancelFailing.IsZero() {
		v.Again = gates.Earlier(v.Again, s.retryAt(s.cancelFailing))
	}
	for _, ordinal := range slices.Sorted(maps.Keys(s.prepared)) {
		if s.prepared[ordinal] && keepsPod(s.Order, ordinal) {
			v.Waits = append(v.Waits, model.Waitf(replicas.WaitPod, "pod %s stays, and has not yet answered the call that says so", s.PodName(ordinal)))
			break
		}
	}
	return v
}

func (s *set) retryAt(failingSince time.Time) time.Time {
	return s.answered.Add(min(max(s.answered.Sub(failingSince)/2, soonestRetry), latestRetry))
}
