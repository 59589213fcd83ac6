package scaling

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// historiesAtOnce is far below the number of workers. Each has one request open at a time, so in a burst the rules'
// histories get a small share of the hub's API server, and all of it afterwards.
const historiesAtOnce = 2

// historyBacklog has the targets whose rules have fired, and do not show that in their status yet. It admits a few at a
// time to the queue. Losing it does no harm: a start looks at every target, and the status follows from the record.
// It is safe for concurrent use.
type historyBacklog struct {
	push func(model.Ref)

	mu                sync.Mutex
	waiting, admitted []model.Ref
	// isWaiting spares each firing a search of waiting.
	isWaiting sets.Set[model.Ref]
}

func newHistoryBacklog(push func(model.Ref)) *historyBacklog {
	return &historyBacklog{push: push, isWaiting: sets.New[model.Ref]()}
}

// add asks for a later pass over a target.
func (b *historyBacklog) add(ref model.Ref) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.isWaiting.Has(ref) {
		b.isWaiting.Insert(ref)
		b.waiting = append(b.waiting, ref)
	}
	b.admit()
}

// beginPass is for every pass over a target. Its result must be called when the pass ends, however it ends.
func (b *historyBacklog) beginPass(ref model.Ref) (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.admitted, ref) {
		return func() {}
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		i := slices.Index(b.admitted, ref)
		b.admitted = slices.Delete(b.admitted, i, i+1)
		b.admit()
	}
}

func (b *historyBacklog) admit() {
	for len(b.waiting) > 0 && len(b.admitted) < historiesAtOnce {
		next := b.waiting[0]
		b.waiting = b.waiting[1:]
		b.isWaiting.Delete(next)
		b.admitted = append(b.admitted, next)
		b.push(next)
	}
}
