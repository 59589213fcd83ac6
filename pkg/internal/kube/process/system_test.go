package process

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAwaitEndsWithItsConditionOrItsTime(t *testing.T) {
	for name, c := range map[string]struct {
		holdsAfter, cancelAfter, took time.Duration
		fails                         bool
	}{
		"it holds already": {cancelAfter: time.Hour},
		"it comes to hold": {holdsAfter: time.Second, cancelAfter: time.Hour, took: time.Second},
		"it never holds":   {holdsAfter: time.Hour, cancelAfter: time.Hour, took: 5 * time.Second, fails: true},
		"the caller ends":  {holdsAfter: time.Hour, cancelAfter: 2 * time.Second, took: 2 * time.Second, fails: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			began := time.Now()
			err := System{}.Await(ctx, 5*time.Second, func() bool { return time.Since(began) >= c.holdsAfter })
			if took := time.Since(began); took != c.took || (err != nil) != c.fails {
				t.Errorf("%s: it took %s with the error %v, want %s", name, took, err, c.took)
			}
		})
	}
}

func TestAStoppedTimerDoesNotFire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fired := make(chan string, 2)
		System{}.AfterFunc(2*time.Second, func() { fired <- "kept" })
		stop := System{}.AfterFunc(time.Second, func() { fired <- "stopped" })
		stop()
		if first := <-fired; first != "kept" {
			t.Errorf("the %s timer has fired", first)
		}
	})
}

// work runs a queue for a minute, and returns its passes. The first passes over a key fail as often as failures says.
func work(q Queue, failures map[any]int) string {
	began, passes := time.Now(), make(chan string, 100)
	synctest.Wait()
	q.Work(1, func(_ context.Context, key any, priority int) error {
		passes <- fmt.Sprintf("%v/%d at %s", key, priority, time.Since(began))
		failures[key]--
		if failures[key] >= 0 {
			return errors.New("failed")
		}
		return nil
	})
	time.Sleep(time.Minute)
	var all []string
	for len(passes) > 0 {
		all = append(all, <-passes)
	}
	return strings.Join(all, ", ")
}

func TestAQueueHoldsAKeyOnceAtItsHighestPriorityAndEarliestTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := System{}.NewQueue(t.Context(), "order")
		q.Add(-100, 0, "low", "raised")
		q.Add(0, 0, "raised")
		q.Add(0, 5*time.Second, "timed")
		q.Add(0, time.Second, "timed")
		q.Add(0, 9*time.Second, "timed")
		if got, want := work(q, map[any]int{}), "raised/0 at 0s, low/-100 at 0s, timed/0 at 1s"; got != want {
			t.Errorf("the passes were %s, want %s", got, want)
		}
	})
}

func TestAFailedKeyBacksOffAndKeepsItsPriority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := System{}.NewQueue(t.Context(), "backoff")
		q.Add(-100, 0, "a")
		if got, want := work(q, map[any]int{"a": 3}), "a/-100 at 0s, a/-100 at 20ms, a/-100 at 60ms, a/-100 at 140ms"; got != want {
			t.Errorf("the passes were %s, want %s", got, want)
		}
	})
}
