package worker

import (
	"container/list"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// widestUnpaced is the most members that a plan may have, for all its copies to get their passes at once.
	widestUnpaced = 32
	// longestTurn is when a turn ends although its pass has not. That pass is waiting for its member, and uses no CPU.
	longestTurn = 4 * time.Millisecond
)

// Turns lets only a few copies of wide plans begin their passes at a time. A thousand at once would end no sooner, and every
// other workload's change would wait behind them for the CPU. The templates take turns, news before re-checks. All of a
// Dispatcher's workers share one. It is safe for concurrent use.
type Turns struct {
	runtime process.Runtime
	limit   int

	mu sync.Mutex
	// waiting has each copy's highest priority. A line may still name a copy that has since moved to another.
	waiting        map[turn]queue.Priority
	news, rechecks rotation
	running        map[turn]*timer
}

// turn is one copy's.
type turn struct {
	worker *Worker
	ref    model.Ref
}

type timer struct{ stop func() }

// NewTurns lets limit copies have their turns at once.
func NewTurns(runtime process.Runtime, limit int) *Turns {
	return &Turns{runtime: runtime, limit: limit, waiting: map[turn]queue.Priority{}, running: map[turn]*timer{}}
}

// ask has a copy pushed to its worker's queue when its turn comes.
func (t *Turns) ask(asked turn, priority queue.Priority) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, waits := t.waiting[asked]; waits && known >= priority {
		return
	}
	t.waiting[asked] = priority
	if priority == queue.News {
		t.news.add(asked)
	} else {
		t.rechecks.add(asked)
	}
	t.beginNext()
}

// end follows each pass.
func (t *Turns) end(ended turn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if running := t.running[ended]; running != nil {
		running.stop()
		delete(t.running, ended)
		t.beginNext()
	}
}

func (t *Turns) expire(expired turn, fired *timer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running[expired] == fired {
		delete(t.running, expired)
		t.beginNext()
	}
}

// beginNext needs the lock held.
func (t *Turns) beginNext() {
	for len(t.running) < t.limit {
		next, found := t.news.take()
		if !found {
			next, found = t.rechecks.take()
		}
		if !found {
			return
		}
		priority, waits := t.waiting[next]
		delete(t.waiting, next)
		if !waits || next.worker.lifetime.Err() != nil {
			continue
		}
		if t.running[next] == nil {
			running := &timer{}
			running.stop = t.runtime.AfterFunc(longestTurn, func() { t.expire(next, running) })
			t.running[next] = running
		}
		next.worker.Queue.Push(priority, next.ref)
	}
}

// rotation has a line of workers for each template, and takes from one line after the other. The zero value is empty.
type rotation struct {
	lines map[model.Ref]*line
	order list.List
}

// line is never empty.
type line struct {
	ref     model.Ref
	workers []*Worker
}

func (r *rotation) add(added turn) {
	if r.lines == nil {
		r.lines = map[model.Ref]*line{}
	}
	l := r.lines[added.ref]
	if l == nil {
		l = &line{ref: added.ref}
		r.lines[added.ref] = l
		r.order.PushBack(l)
	}
	l.workers = append(l.workers, added.worker)
}

func (r *rotation) take() (next turn, found bool) {
	first := r.order.Front()
	if first == nil {
		return turn{}, false
	}
	l := first.Value.(*line)
	next, l.workers = turn{l.workers[0], l.ref}, l.workers[1:]
	if len(l.workers) > 0 {
		r.order.MoveToBack(first)
	} else {
		r.order.Remove(first)
		delete(r.lines, l.ref)
	}
	return next, true
}
