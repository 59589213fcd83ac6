package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func runningWorkers(q Queue) int {
	keys := q.(*systemQueue).keys
	keys.mu.Lock()
	defer keys.mu.Unlock()
	return keys.workers.running
}

func TestAQueueHasOnlyTheWorkersThatItsKeysNeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := System{}.NewLightQueue(t.Context(), t.Name())
		q.Work(4, func(context.Context, any, int) error {
			time.Sleep(time.Second)
			return nil
		})
		for _, step := range []struct {
			name string
			do   func()
			want int
		}{
			{"at first", func() {}, 0},
			{"with one key", func() { q.Add(0, 0, "a") }, 1},
			{"with that key again during its pass", func() { q.Add(0, 0, "a") }, 1},
			{"with more keys than the limit", func() { q.Add(0, 0, "b", "c", "d", "e", "f") }, 4},
			{"when all are done", func() { time.Sleep(time.Minute) }, 0},
			{"with a key that waits", func() { q.Add(0, time.Hour, "a") }, 0},
			{"when its time has come", func() { time.Sleep(time.Hour) }, 1},
			{"after its pass", func() { time.Sleep(time.Second) }, 0},
		} {
			step.do()
			synctest.Wait()
			if got := runningWorkers(q); got != step.want {
				t.Errorf("%s there are %d workers, want %d", step.name, got, step.want)
			}
		}
	})
}

func TestWorkersThatComeAndGoMissNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inPass, changed [10]atomic.Bool
		q := System{}.NewLightQueue(t.Context(), t.Name())
		q.Work(3, func(_ context.Context, key any, _ int) error {
			if inPass[key.(int)].Swap(true) {
				t.Errorf("%d has two passes at once", key)
			}
			changed[key.(int)].Store(false)
			time.Sleep(rand.N[time.Duration](3) * time.Millisecond)
			inPass[key.(int)].Store(false)
			return nil
		})
		for round := range 500 {
			for range 1 + rand.N(8) {
				key := rand.N(len(changed))
				changed[key].Store(true)
				q.Add(0, rand.N[time.Duration](2)*time.Millisecond, key)
				time.Sleep(rand.N[time.Duration](3) * time.Millisecond)
			}
			time.Sleep(time.Second)
			for key := range changed {
				if changed[key].Load() {
					t.Fatalf("in round %d, %d had no pass after its last addition", round, key)
				}
			}
		}
	})
}

func TestALightQueueShowsItsDepthBesideTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		System{}.NewQueue(ctx, t.Name()+" full").Add(0, 0, "a")
		for i := range 2 {
			System{}.NewLightQueue(ctx, t.Name()).Add(0, 0, "a", fmt.Sprint(i))
		}
		if full, light := depthOf(t, t.Name()+" full"), depthOf(t, t.Name()); full != 1 || light != 4 {
			t.Errorf("the depths are %v and %v, want 1 and 4", full, light)
		}
		stop()
		synctest.Wait()
		if left := len(lightQueues().names); left != 0 {
			t.Errorf("%d queues that have shut down are still scraped", left)
		}
	})
}

func TestBusyLightQueuesShareTheirWorkersEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := func(keys int) Queue {
			q := System{}.NewLightQueue(t.Context(), t.Name())
			q.Work(32, func(context.Context, any, int) error {
				time.Sleep(time.Second)
				return nil
			})
			for key := range keys {
				q.Add(0, 0, key)
			}
			return q
		}
		observed := start(1000)
		for _, step := range []struct{ others, want int }{{0, 32}, {63, 8}, {999, fewestWorkers}, {0, 32}} {
			for range step.others {
				start(100)
			}
			time.Sleep(1500 * time.Millisecond)
			if got := runningWorkers(observed); got != step.want {
				t.Errorf("beside %d others it has %d workers, want %d", step.others, got, step.want)
			}
			if step.others > 0 {
				time.Sleep(time.Minute)
				for key := range 1000 {
					observed.Add(0, 0, key)
				}
			}
		}
		time.Sleep(time.Hour)
	})
}
