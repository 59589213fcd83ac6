package status

import (
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// tracker carries what a pass leaves to the next. It is safe for concurrent use.
type tracker struct {
	mu       sync.Mutex
	memories map[model.Ref]status.Memory
	// noticed is when the first notice came that a status does not show yet. It serves only a metric.
	noticed map[model.Ref]time.Time
}

func newTracker() *tracker {
	return &tracker{memories: map[model.Ref]status.Memory{}, noticed: map[model.Ref]time.Time{}}
}

func (t *tracker) recall(ref model.Ref) status.Memory {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.memories[ref]
}

func (t *tracker) remember(ref model.Ref, memory status.Memory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.memories[ref] = memory
}

func (t *tracker) forget(ref model.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.memories, ref)
	delete(t.noticed, ref)
}

func (t *tracker) notice(ref model.Ref, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.noticed[ref]; !known {
		t.noticed[ref] = now
	}
}

// takeNotice returns the zero time if there was none since the last call.
func (t *tracker) takeNotice(ref model.Ref) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	noticed := t.noticed[ref]
	delete(t.noticed, ref)
	return noticed
}
