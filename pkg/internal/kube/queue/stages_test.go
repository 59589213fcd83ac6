package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

// stagedQueues are a queue of changes, whose passes last until the test ends them, and a queue of statuses.
type stagedQueues struct {
	t                 *testing.T
	changes, statuses *Queue[string]
	// results ends one pass over a change for each value.
	results chan error

	mu     sync.Mutex
	served []string
}

func newStagedQueues(t *testing.T, changes int, priority Priority) *stagedQueues {
	stages := &Stages{}
	s := &stagedQueues{t: t, results: make(chan error)}
	s.changes = New[string](t.Context(), process.System{}, "")
	s.changes.JoinStages(stages, Changes)
	s.statuses = New[string](t.Context(), process.System{}, "")
	s.statuses.JoinStages(stages, Statuses)

	for i := range changes {
		s.changes.Push(priority, fmt.Sprint(i), fmt.Sprint(i))
	}
	s.changes.Work(4, func(ctx context.Context, _ string, _ Priority) error {
		select {
		case err := <-s.results:
			return err
		case <-ctx.Done():
			return nil
		}
	})
	s.statuses.Work(1, func(_ context.Context, key string, _ Priority) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.served = append(s.served, key)
		return nil
	})
	return s
}

func (s *stagedQueues) endChanges(count int, err error) {
	for range count {
		s.results <- err
	}
}

func (s *stagedQueues) expectServed(when, want string) {
	s.t.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.served, strings.Fields(want)) {
		s.t.Errorf("%s: served %q, want %q", when, s.served, want)
	}
}

func TestABurstOfChangesGoesFirstAndBookkeepingLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStagedQueues(t, burstSize+2, News)
		s.statuses.PushAfterBurst(Bookkeeping, Recheck, "history")
		for _, key := range []string{"a", "b", "a"} {
			s.statuses.PushAfterBurst(Statuses, News, key)
		}
		s.endChanges(1, nil)
		time.Sleep(time.Second)
		s.expectServed("in the burst", "")

		s.endChanges(1, nil)
		time.Sleep(time.Second)
		s.expectServed("while a few slow changes are left", "a b history")

		time.Sleep(2 * longestDeferral)
		s.expectServed("later", "a b history")
	})
}

func TestADeferredKeyThatHasHadAPassGetsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStagedQueues(t, burstSize+1, News)
		s.statuses.PushAfterBurst(Statuses, News, "a")
		s.statuses.Push(News, "a")
		s.expectServed("at once", "a")

		s.endChanges(burstSize+1, nil)
		time.Sleep(2 * longestDeferral)
		s.expectServed("after the burst", "a")
	})
}

func TestWhatIsNoBurstDefersNothing(t *testing.T) {
	for name, c := range map[string]struct {
		changes  int
		priority Priority
	}{
		"a few slow changes":          {burstSize, News},
		"the re-checks after a start": {100 * burstSize, Recheck},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStagedQueues(t, c.changes, c.priority)
				s.statuses.PushAfterBurst(Statuses, News, "a")
				s.expectServed("at once", "a")
			})
		})
	}
}

func TestABurstThatDoesNotEndDelaysAKeyOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStagedQueues(t, burstSize+1, News)
		s.statuses.PushAfterBurst(Statuses, News, "a")
		time.Sleep(longestDeferral - time.Millisecond)
		s.statuses.PushAfterBurst(Statuses, News, "a")
		s.expectServed("just before the limit", "")

		time.Sleep(time.Millisecond)
		s.expectServed("at the limit", "a")
	})
}

func TestChangesThatFailHoldNothingBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStagedQueues(t, burstSize+1, News)
		s.statuses.PushAfterBurst(Statuses, News, "a")
		s.endChanges(burstSize+1, errors.New("refused"))
		time.Sleep(afterBurst)
		s.expectServed("though they are tried again", "a")
	})
}
