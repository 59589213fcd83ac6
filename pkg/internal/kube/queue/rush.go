package queue

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// crowd is how many ready keys make a backlog.
	crowd = 8
	// longestYield keeps those who give way moving through a rush that does not end.
	longestYield = 5 * time.Second
)

// Rush lets reporting give way while changes queue up on the hub, since both compete for its API server. The zero value
// is ready, and it is safe for concurrent use.
type Rush struct {
	// Behind is a more urgent Rush, whose queues count too.
	Behind *Rush

	mu     sync.Mutex
	queues []interface{ Len() int }
}

// Add makes a queue's backlog a reason to give way.
func (r *Rush) Add(q interface{ Len() int }) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queues = append(r.queues, q)
}

// On is true while there is a backlog.
func (r *Rush) On() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.queues, func(q interface{ Len() int }) bool { return q.Len() > crowd }) || r.Behind != nil && r.Behind.On()
}

// Yield returns when there is no backlog, or after a few seconds.
func (r *Rush) Yield(ctx context.Context) {
	for end := time.Now().Add(longestYield); r.On() && time.Now().Before(end) && ctx.Err() == nil; {
		time.Sleep(50 * time.Millisecond)
	}
}
