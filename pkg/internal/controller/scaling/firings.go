package scaling

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// distantFirings compares the wall clock, every longestSleep, with the firings that are further away than that. So they are
// noticed after the host's clock is set or the host was suspended, and their targets need no pass meanwhile. After a start the
// first pass over each target fills it again. It is safe for concurrent use.
type distantFirings struct {
	lifetime context.Context
	runtime  process.Runtime
	targets  *queue.Queue[model.Ref]

	mu sync.Mutex
	// next has the zero time for a target whose rules will not fire again.
	next map[model.Ref]time.Time
	// checkAt is the wall clock's time at which the timer should fire, and zero if none is set.
	checkAt time.Time
}

func newDistantFirings(ctx context.Context, runtime process.Runtime, targets *queue.Queue[model.Ref]) *distantFirings {
	return &distantFirings{lifetime: ctx, runtime: runtime, targets: targets, next: map[model.Ref]time.Time{}}
}

func (d *distantFirings) set(ref model.Ref, firing time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.next[ref] = firing
	if d.checkAt.IsZero() {
		d.setTimer()
	}
}

func (d *distantFirings) forget(ref model.Ref) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.next, ref)
}

// setTimer needs the lock held.
func (d *distantFirings) setTimer() {
	d.checkAt = d.runtime.Now().Round(0).Add(longestSleep) // Round drops the monotonic reading
	d.runtime.AfterFunc(longestSleep, d.check)
}

func (d *distantFirings) check() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.runtime.Now().Round(0)
	// Any target may have an earlier firing now.
	setBack := d.checkAt.Sub(now) > nearFiring
	var concerned []model.Ref
	for ref, firing := range d.next {
		if setBack || !firing.IsZero() && firing.Sub(now) < longestSleep {
			concerned = append(concerned, ref)
		}
	}
	slices.SortFunc(concerned, model.Ref.Compare)
	for _, ref := range concerned {
		var delay time.Duration
		if !setBack {
			delay = max(d.next[ref].Sub(now)+jobGrace, 0)
		}
		d.targets.Wake(queue.Recheck, delay, ref)
		delete(d.next, ref)
	}
	d.checkAt = time.Time{}
	if len(d.next) > 0 && d.lifetime.Err() == nil {
		d.setTimer()
	}
}
