// Package drain tells a StatefulSet's pods that they are about to go, or no longer are, and says how many may. The pods
// remember when they began, so a new process loses nothing.
package drain

import (
	"context"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// perNamespace bounds the calls in flight to one namespace of one cluster, so that slow pods delay only their own.
	perNamespace = 32
	// mostPods bounds the memory that one set can take.
	mostPods = 10000
	// fresh is how long a round's answers can justify a removal.
	fresh = 10 * time.Second
)

// Drainer calls pods in the background. It is safe for concurrent use.
type Drainer struct {
	lifetime context.Context
	runtime  tasks.Runtime
	done     func(gates.Workload)

	mu         sync.Mutex
	namespaces map[namespaceKey]*namespace
}

type namespaceKey struct{ cluster, name string }

// namespace is the sets that are being called in one namespace of one cluster.
type namespace struct {
	calls *tasks.Limiter
	sets  map[setKey]*set
}

// setKey is a StatefulSet's drain, or its last-moment call.
type setKey struct {
	name string
	hook bool
}

// New returns a Drainer that works until ctx ends, and calls done, which must not block, after each round of calls.
func New(ctx context.Context, runtime tasks.Runtime, done func(gates.Workload)) *Drainer {
	return &Drainer{lifetime: ctx, runtime: runtime, done: done, namespaces: map[namespaceKey]*namespace{}}
}

// Ask returns at once, and starts a round of calls if one is due. An order in which no pod departs is never Undecided.
func (d *Drainer) Ask(cluster string, client member.Clientset, order gates.Order) gates.Verdict {
	if order.Count > mostPods {
		return gates.Verdict{Count: order.Count, Waits: model.Waits{model.Waitf(replicas.WaitInvalid, "a set of more than %d pods cannot be drained", mostPods)}}
	}
	now := d.runtime.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.findOrAdd(cluster, order)
	s.dropped = false
	if !s.running && s.Order == order {
		v := s.verdict()
		stale := v.Count < order.Count && now.Sub(s.answered) > fresh
		due := !v.Again.IsZero() && !now.Before(v.Again)
		if !stale && !due {
			return v
		}
	}
	if !s.running {
		s.begin(caller{Order: order, client: client, runtime: d.runtime}, now)
		d.runtime.Go("drain round", func() { s.callPods(d.lifetime, func() { d.endRound(s) }) })
	}
	return gates.Verdict{Undecided: order.Keep < order.Count, Count: order.Count}
}

// Recall returns the verdict on an order whose calls have been made and are not yet due again, or else the zero Verdict.
func (d *Drainer) Recall(cluster string, order gates.Order) gates.Verdict {
	now := d.runtime.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.find(namespaceKey{cluster, order.Namespace}, setKey{order.Name, order.Hook})
	if s == nil || s.running || s.Order != order {
		return gates.Verdict{}
	}
	v := s.verdict()
	if !now.Before(v.Again) {
		return gates.Verdict{}
	}
	return v
}

// DropDrain forgets a workload's drain, after one attempt to cancel what was prepared.
func (d *Drainer) DropDrain(workload gates.Workload) {
	d.drop(workload, setKey{name: workload.Ref.Name})
}

// DropHook is DropDrain for the last-moment call.
func (d *Drainer) DropHook(workload gates.Workload) {
	d.drop(workload, setKey{name: workload.Ref.Name, hook: true})
}

func (d *Drainer) drop(workload gates.Workload, key setKey) {
	if workload.Ref.GroupKind != mirror.StatefulSet {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.find(namespaceKey{workload.Cluster, workload.Ref.Namespace}, key)
	if s == nil {
		return
	}
	s.dropped = true
	if !s.running {
		s.running = true
		d.runtime.Go("drain cancellation", func() { d.cancelAndRemove(s) })
	}
}

// find needs the lock held.
func (d *Drainer) find(where namespaceKey, key setKey) *set {
	if d.namespaces[where] == nil {
		return nil
	}
	return d.namespaces[where].sets[key]
}

// findOrAdd needs the lock held.
func (d *Drainer) findOrAdd(cluster string, order gates.Order) *set {
	where, key := namespaceKey{cluster, order.Namespace}, setKey{order.Name, order.Hook}
	if d.namespaces[where] == nil {
		d.namespaces[where] = &namespace{calls: tasks.NewLimiter(d.runtime, "drain call", perNamespace), sets: map[setKey]*set{}}
	}
	in := d.namespaces[where]
	if in.sets[key] == nil {
		in.sets[key] = &set{where: where, key: key, calls: in.calls, prepared: map[int32]bool{}}
	}
	return in.sets[key]
}

func (d *Drainer) endRound(s *set) {
	now := d.runtime.Now()
	d.mu.Lock()
	dropped := s.dropped
	s.answered = now
	s.running = dropped
	d.mu.Unlock()
	if dropped {
		d.cancelAndRemove(s)
	} else {
		d.done(s.workload())
	}
}

// cancelAndRemove is a set's last round.
func (d *Drainer) cancelAndRemove(s *set) {
	s.cancelOurs(d.lifetime, func() {
		d.mu.Lock()
		sets := d.namespaces[s.where].sets
		delete(sets, s.key)
		if len(sets) == 0 {
			delete(d.namespaces, s.where)
		}
		askedMeanwhile := !s.dropped
		d.mu.Unlock()
		if askedMeanwhile {
			d.done(s.workload())
		}
	})
}
