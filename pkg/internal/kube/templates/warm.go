package templates

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

const (
	// warmTimeout bounds Warm's wait for a first list.
	warmTimeout = time.Minute
	// The pause between a kind's attempts at the barrier doubles from firstRetry up to longestRetry.
	firstRetry   = 50 * time.Millisecond
	longestRetry = 2 * time.Second
	// hiddenFailures is how many failed attempts readers wait through. They report what they are told, so a failure that
	// passes at once is kept from them.
	hiddenFailures = 4
)

// Warm fills a kind's cache before this process leads. Its watch may come to lag behind what the leader sees, and acting on
// that would undo the leader's work. So when the kind is first asked for, it has to pass the barrier. Until then Get and
// List wait or fail, and subscribers hear nothing; then they hear of each object as Initial. Each kind passes by itself, so
// a broken one holds up no other.
func (s *Store) Warm(ctx context.Context, groupKind schema.GroupKind) error {
	s.mu.RLock()
	w := s.known(groupKind)
	s.mu.RUnlock()
	if w == nil {
		found, err := s.lookUp(ctx, groupKind)
		if err != nil {
			return fmt.Errorf("looking up %s: %w", groupKind, err)
		}
		w = s.keepWarm(groupKind, found)
	}
	if w.err != nil {
		return fmt.Errorf("%s: %w", groupKind, w.err)
	}
	return w.objects.WaitForSync(ctx, warmTimeout)
}

// known returns a kind that is in use or warm, or nil. The caller holds the lock.
func (s *Store) known(groupKind schema.GroupKind) *watched {
	if w := s.kinds[groupKind]; w != nil {
		return w
	}
	return s.warm[groupKind]
}

// keepWarm starts the watch of a kind that was found, unless another caller has been faster.
func (s *Store) keepWarm(groupKind schema.GroupKind, found *watched) *watched {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.known(groupKind); w != nil {
		return w
	}
	if found.err == nil {
		found.takeover = &takeover{}
		s.warm[groupKind] = found
		s.startWatch(groupKind, found)
	}
	return found
}

// takeover is a warm kind's way through the barrier. A nil one has passed.
type takeover struct {
	// began is when the kind was first asked for.
	began  time.Time
	passed atomic.Bool
	// failure is the latest error, once there have been more than hiddenFailures.
	failure atomic.Pointer[error]
	// publishing keeps later changes behind the Initial ones.
	publishing sync.RWMutex
}

func (t *takeover) pending() bool { return t != nil && !t.passed.Load() }

// unlessPending publishes a change, unless the Initial ones are still to come and will cover it.
func (t *takeover) unlessPending(publish func()) {
	if t != nil {
		t.publishing.RLock()
		defer t.publishing.RUnlock()
	}
	if !t.pending() {
		publish()
	}
}

// await returns nil once the kind has passed. Readers wait only in the first moments, and after that fail at once.
func (t *takeover) await(ctx context.Context, runtime process.Runtime) error {
	if left := kindTimeout - runtime.Since(t.began); left > 0 {
		_ = runtime.Await(ctx, left, func() bool { return t.passed.Load() || t.failure.Load() != nil }) // how it ended is read below
	}
	if t.passed.Load() {
		return nil
	}
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return barrier.ErrBehind
}

// beginTakeover is for a warm kind that has just been asked for. The caller holds the lock.
func (s *Store) beginTakeover(groupKind schema.GroupKind, w *watched) {
	w.takeover.began = s.runtime.Now()
	s.runtime.Go("take over "+groupKind.String(), func() { s.passBarrier(groupKind, w, 1, firstRetry) })
}

// passBarrier makes one attempt, and after a failure the next one after a pause, for as long as the watch runs.
func (s *Store) passBarrier(groupKind schema.GroupKind, w *watched, attempt int, pause time.Duration) {
	t := w.takeover
	err := barrier.Wait(w.lifetime, s.runtime, barrier.Target{Name: groupKind.String(), Server: s.metadata.Resource(w.kind.Resource), Cache: w.objects})
	if w.lifetime.Err() != nil {
		t.failure.Store(&barrier.ErrBehind) // a reader's retry finds the watch that has replaced this one
		return
	}
	if err != nil {
		if attempt > hiddenFailures {
			t.failure.Store(&err)
		}
		s.runtime.AfterFunc(pause, func() { s.passBarrier(groupKind, w, attempt+1, min(2*pause, longestRetry)) })
		return
	}

	t.publishing.Lock()
	defer t.publishing.Unlock()
	w.eachObject(metav1.NamespaceAll, func(name cache.ObjectName, object *unstructured.Unstructured) {
		s.publish(Change{Ref: refTo(groupKind, name), New: object, Initial: true})
	})
	t.passed.Store(true)
}
