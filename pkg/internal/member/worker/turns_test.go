package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// timedFleet is the Transport of all its workers. It notes when each template's attempts begin.
type timedFleet struct {
	Transport
	workers []*Worker
	latency time.Duration
	began   time.Time

	mu     sync.Mutex
	starts map[string][]time.Duration
}

func newTimedFleet(t *testing.T, members int, latency time.Duration) *timedFleet {
	f := &timedFleet{latency: latency, began: time.Now(), starts: map[string][]time.Duration{}}
	turns := NewTurns(process.System{}, 4)
	for i := range members {
		w := New(t.Context(), Options{Runtime: process.System{}, Cluster: fmt.Sprint(i), Turns: turns, Notify: func(member.Notice) {}})
		w.Start(func(context.Context) Transport { return f })
		f.workers = append(f.workers, w)
	}
	return f
}

func (*timedFleet) Observe(copystate.Order) copystate.Observation { return copystate.Observation{} }

func (f *timedFleet) CarryOut(_ context.Context, attempt *copystate.Attempt, _ queue.Priority) error {
	f.mu.Lock()
	f.starts[attempt.Ref.Name] = append(f.starts[attempt.Ref.Name], time.Since(f.began))
	f.mu.Unlock()
	time.Sleep(f.latency)
	return nil
}

// order gives the first members a plan.
func (f *timedFleet) order(name string, width int, priority queue.Priority) {
	plan := &delivery.Plan{Ref: model.Ref{Name: name}, Targets: map[string]delivery.Target{}}
	for _, w := range f.workers[:width] {
		plan.Targets[w.Cluster] = delivery.Target{Action: delivery.Freeze}
	}
	for _, w := range f.workers[:width] {
		w.Desire(plan.Ref, copystate.Order{Plan: plan, Cluster: w.Cluster}, priority)
	}
}

// lastStart waits for all attempts, of which a template must have had so many.
func (f *timedFleet) lastStart(t *testing.T, name string, attempts int) time.Duration {
	t.Helper()
	time.Sleep(time.Hour)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.starts[name]) != attempts {
		t.Fatalf("%s has had %d attempts, want %d", name, len(f.starts[name]), attempts)
	}
	return slices.Max(f.starts[name])
}

func TestAWideWorkloadGoesFourAtATimeAndANarrowOneAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newTimedFleet(t, 400, time.Millisecond)
		f.order("wide", 400, queue.News)
		f.order("narrow", widestUnpaced, queue.News)
		if wide, narrow := f.lastStart(t, "wide", 400), f.lastStart(t, "narrow", widestUnpaced); wide != 99*time.Millisecond || narrow != 0 {
			t.Errorf("their last attempts began after %s and %s, want 99ms and 0s", wide, narrow)
		}
	})
}

func TestSlowMembersHoldNoTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newTimedFleet(t, 400, 20*time.Second)
		f.order("wide", 400, queue.News)
		if got, want := f.lastStart(t, "wide", 400), 99*longestTurn; got != want {
			t.Errorf("the last attempt began after %s, want %s", got, want)
		}
	})
}

func TestWideWorkloadsTakeTurnsAheadOfRechecks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newTimedFleet(t, 400, time.Millisecond)
		f.order("rechecked", 400, queue.Recheck)
		f.order("widest", 400, queue.News)
		f.order("wide", 40, queue.News)
		got := []time.Duration{f.lastStart(t, "wide", 40), f.lastStart(t, "widest", 400), f.lastStart(t, "rechecked", 400)}
		if want := []time.Duration{20 * time.Millisecond, 110 * time.Millisecond, 209 * time.Millisecond}; !slices.Equal(got, want) {
			t.Errorf("their last attempts began after %v, want %v", got, want)
		}
	})
}
