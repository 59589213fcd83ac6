package tasks

import (
	"slices"
	"testing"
	"time"
)

// steps is a Runtime whose tasks run when the test says so.
type steps []func()

func (*steps) Now() time.Time             { return time.Time{} }
func (s *steps) Go(_ string, task func()) { *s = append(*s, task) }

func (s *steps) runAll() {
	for len(*s) > 0 {
		task := (*s)[0]
		*s = (*s)[1:]
		task()
	}
}

func TestATaskWaitsUntilAnotherIsDone(t *testing.T) {
	var runtime steps
	var started []int
	var dones []func()
	limiter := NewLimiter(&runtime, "test", 2)
	for i := range 4 {
		limiter.Go(func(done func()) { started, dones = append(started, i), append(dones, done) })
	}
	for i, want := range [][]int{{0, 1}, {0, 1, 2}, {0, 1, 2, 3}} {
		runtime.runAll()
		if !slices.Equal(started, want) {
			t.Fatalf("after %d are done, %v have started", i, started)
		}
		dones[i]()
	}
}

func TestAfterAllRunsOnceAtTheEnd(t *testing.T) {
	for count := range 3 {
		runs := 0
		finished := AfterAll(count, func() { runs++ })
		for range count {
			if runs > 0 {
				t.Fatalf("it ran before all %d had finished", count)
			}
			finished()
		}
		if runs != 1 {
			t.Errorf("after %d tasks it ran %d times", count, runs)
		}
	}
}
