package drain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// each calls fn for every ordinal, as many at a time as there are slots, and returns the results in the same order.
func each[T any](slots chan struct{}, ordinals []int32, fn func(int32) T) []T {
	var group sync.WaitGroup
	results := make([]T, len(ordinals))
	for i, ordinal := range ordinals {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			results[i] = fn(ordinal)
		})
	}
	group.Wait()
	return results
}

// cancelBelow tells those of the first count pods that may be prepared that they stay.
func (s *set) cancelBelow(ctx context.Context, slots chan struct{}, count int32) {
	ordinals := slices.DeleteFunc(slices.Sorted(maps.Keys(s.prepared)), func(ordinal int32) bool { return ordinal-s.First >= count })
	failing := cmp.Or(s.cancelFailing, s.asked)
	s.cancelFailing = time.Time{}
	for i, err := range each(slots, ordinals, func(ordinal int32) error { return s.cancel(ctx, ordinal) }) {
		if err == nil {
			delete(s.prepared, ordinals[i])
		} else {
			s.cancelFailing = failing
		}
	}
}

// prepareDeparting calls every pod, whatever the others say, so that their delays run side by side.
func (s *set) prepareDeparting(ctx context.Context, slots chan struct{}) {
	var ordinals []int32
	for i := s.Keep; i < s.Count; i++ {
		ordinals = append(ordinals, s.First+i)
	}
	before := s.departing
	s.departing = map[int32]progress{}
	for i, now := range each(slots, ordinals, func(ordinal int32) progress {
		r, err := s.prepare(ctx, ordinal)
		if err != nil {
			return progress{reply{began: s.asked}, err.Error()}
		}
		return progress{reply: r}
	}) {
		// Failures have no pod and no timestamp, so a run of them keeps its beginning too.
		if was, known := before[ordinals[i]]; known && was.pod == now.pod && was.timestamp == now.timestamp {
			now.began = was.began
		}
		s.departing[ordinals[i]] = now
	}
}
