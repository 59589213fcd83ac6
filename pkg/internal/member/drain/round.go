package drain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
)

// callEach makes one call for each ordinal, as many at a time as the limiter allows. then gets the results in the same order.
func callEach[T any](calls *tasks.Limiter, ordinals []int32, call func(ordinal int32) T, then func([]T)) {
	results := make([]T, len(ordinals))
	finished := tasks.AfterAll(len(ordinals), func() { then(results) })
	for i, ordinal := range ordinals {
		calls.Go(func(done func()) {
			results[i] = call(ordinal)
			done()
			finished()
		})
	}
}

// callPods is one round: the pods that stay hear so, and then those that depart. A last-moment call that not all of them
// answer is taken back.
func (s *set) callPods(ctx context.Context, then func()) {
	s.cancelFirst(ctx, s.Keep, func() {
		s.prepareDeparting(ctx, func() {
			if s.Hook && s.Judge(s.departing, s.asked).Count > s.Keep {
				s.cancelFirst(ctx, s.Count, then)
			} else {
				then()
			}
		})
	})
}

// cancelOurs tells all the pods that we have prepared that they stay.
func (s *set) cancelOurs(ctx context.Context, then func()) {
	maps.DeleteFunc(s.prepared, func(_ int32, ours bool) bool { return !ours })
	s.cancelFirst(ctx, s.Count, then)
}

// cancelFirst tells those of the first count pods that may be prepared that they stay.
func (s *set) cancelFirst(ctx context.Context, count int32, then func()) {
	ordinals := slices.DeleteFunc(slices.Sorted(maps.Keys(s.prepared)), func(ordinal int32) bool { return ordinal-s.First >= count })
	cancel := func(ordinal int32) error { return s.cancel(ctx, ordinal) }
	callEach(s.calls, ordinals, cancel, func(errs []error) {
		failingSince := cmp.Or(s.cancelFailing, s.asked)
		s.cancelFailing = time.Time{}
		for i, err := range errs {
			if err == nil {
				delete(s.prepared, ordinals[i])
			} else {
				s.cancelFailing = failingSince
			}
		}
		then()
	})
}

// prepareDeparting calls every pod, whatever the others say, so that their delays run side by side.
func (s *set) prepareDeparting(ctx context.Context, then func()) {
	var ordinals []int32
	for i := s.Keep; i < s.Count; i++ {
		ordinals = append(ordinals, s.First+i)
	}
	prepare := func(ordinal int32) gates.Progress {
		progress, err := s.prepare(ctx, ordinal)
		if err != nil {
			return gates.Progress{Began: s.asked, Failure: err.Error()}
		}
		return progress
	}
	callEach(s.calls, ordinals, prepare, func(answers []gates.Progress) {
		departing := make(map[int32]gates.Progress, len(answers))
		for i, answer := range answers {
			// Failures have no pod and no timestamp, so a run of them keeps its beginning too.
			if was, known := s.departing[ordinals[i]]; known && was.Pod == answer.Pod && was.Timestamp == answer.Timestamp {
				answer.Began = was.Began
			}
			departing[ordinals[i]] = answer
		}
		s.departing = departing
		then()
	})
}
