// Package drain tells a StatefulSet's pods that they are about to go, or no longer are, and says how many may. The pods
// remember when they began, so a new process loses nothing.
package drain

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// perNamespace bounds the calls in flight to one namespace of one cluster, so that slow pods delay only their own.
	perNamespace = 32
	// mostPods bounds the memory that one set can take.
	mostPods = 10000
	// fresh is how long a round's answers can justify a removal.
	fresh = 10 * time.Second
	// recheck finds a pod that has restarted and forgotten, long before the delay ends.
	recheck = time.Minute
	// A failed call is repeated after half as long as it has been failing, within these bounds.
	soonest, latest = time.Second, 30 * time.Second
)

// Drainer calls pods in the background. It is safe for concurrent use.
type Drainer struct {
	lifetime context.Context
	clock    clock.PassiveClock
	done     func(cluster string, set model.Ref)

	mu    sync.Mutex
	areas map[areaKey]*area
}

type areaKey struct{ cluster, namespace string }

type area struct {
	slots chan struct{}
	sets  map[setKey]*set
}

type setKey struct {
	name string
	hook bool
}

// set is what is known of the pods of one StatefulSet, at one address.
type set struct {
	// caller has the order of the round that is running, or ran last.
	caller
	running, dropped bool
	asked, answered  time.Time
	departing        map[int32]progress
	// prepared are the pods that may be: true if we asked them, and false if somebody before us may have.
	prepared map[int32]bool
	// cancelFailing is since when a pod that stays has not heard so, or zero.
	cancelFailing time.Time
}

// New returns a Drainer that works until ctx ends, and calls done, which must not block, after each round of calls.
func New(ctx context.Context, clock clock.PassiveClock, done func(cluster string, set model.Ref)) *Drainer {
	return &Drainer{lifetime: ctx, clock: clock, done: done, areas: map[areaKey]*area{}}
}

// Ask returns at once, and starts a round of calls if one is due. An order in which no pod departs is never Undecided.
func (d *Drainer) Ask(cluster string, client kubernetes.Interface, order Order) Verdict {
	if order.Count > mostPods {
		return Verdict{Count: order.Count, Waits: []model.Wait{model.Waitf(replicas.WaitInvalid, "a set of more than %d pods cannot be drained", mostPods)}}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	where, key, now := areaKey{cluster, order.Namespace}, setKey{order.Name, order.Hook}, d.clock.Now()
	if d.areas[where] == nil {
		d.areas[where] = &area{slots: make(chan struct{}, perNamespace), sets: map[setKey]*set{}}
	}
	a := d.areas[where]
	if a.sets[key] == nil {
		a.sets[key] = &set{prepared: map[int32]bool{}}
	}
	s := a.sets[key]
	s.dropped = false
	if !s.running && s.Order == order {
		v := s.verdict()
		if stale := v.Count < order.Count && now.Sub(s.answered) > fresh; !stale && (v.Again.IsZero() || now.Before(v.Again)) {
			return v
		}
	}
	if !s.running {
		s.begin(caller{order, client, d.clock}, now)
		go d.run(where, a, key, s)
	}
	return Verdict{Undecided: order.Keep < order.Count, Count: order.Count}
}

// Refused returns the verdict of a hook that has failed and is not yet due to be tried again.
func (d *Drainer) Refused(cluster string, order Order) (v Verdict, refused bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a := d.areas[areaKey{cluster, order.Namespace}]; a != nil {
		if s := a.sets[setKey{order.Name, order.Hook}]; s != nil && !s.running && s.Order == order {
			v = s.verdict()
		}
	}
	return v, len(v.Waits) > 0 && d.clock.Now().Before(v.Again)
}

// Drop forgets a set's delay or its hook, after one attempt to cancel what was prepared.
func (d *Drainer) Drop(cluster string, ref model.Ref, hook bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	where, key := areaKey{cluster, ref.Namespace}, setKey{ref.Name, hook}
	if a := d.areas[where]; a != nil && a.sets[key] != nil && ref.GroupKind == mirror.StatefulSet {
		if s := a.sets[key]; s.running {
			s.dropped = true
		} else {
			s.dropped, s.running = true, true
			go d.finish(where, a, key, s)
		}
	}
}

// begin takes a new order over.
func (s *set) begin(next caller, now time.Time) {
	if s.UID != next.UID {
		*s = set{prepared: map[int32]bool{}}
	}
	within := func(o Order, ordinal int32) bool { return o.First <= ordinal && ordinal-o.First < o.Count }
	maps.DeleteFunc(s.prepared, func(ordinal int32, _ bool) bool { return !within(next.Order, ordinal) })
	maps.DeleteFunc(s.departing, func(ordinal int32, _ progress) bool {
		return !within(next.Order, ordinal) || ordinal-next.First < next.Keep
	})
	for i := range next.Count {
		// A pod that is new to us may have been prepared by another process, or in an earlier life on the same volume.
		if ordinal := next.First + i; i >= next.Keep {
			s.prepared[ordinal] = true
		} else if !next.Hook && !within(s.Order, ordinal) {
			s.prepared[ordinal] = false
		}
	}
	if s.Order != next.Order {
		s.cancelFailing = time.Time{}
	}
	s.caller, s.running, s.asked = next, true, now
}

func (s *set) verdict() Verdict {
	v := s.judge(s.departing, s.asked)
	again := func(t time.Time) {
		if v.Again.IsZero() || t.Before(v.Again) {
			v.Again = t
		}
	}
	retry := func(failingSince time.Time) {
		again(s.answered.Add(min(max(s.answered.Sub(failingSince)/2, soonest), latest)))
	}
	for _, pod := range s.departing {
		if again(s.answered.Add(recheck)); pod.failure != "" {
			retry(pod.began)
		}
	}
	if !s.cancelFailing.IsZero() {
		retry(s.cancelFailing)
	}
	for _, ordinal := range slices.Sorted(maps.Keys(s.prepared)) {
		if s.prepared[ordinal] && ordinal-s.First < s.Keep {
			v.Waits = append(v.Waits, model.Waitf(replicas.WaitPod, "pod %s stays, and has not yet answered the call that says so", s.podName(ordinal)))
			break
		}
	}
	return v
}

// run is one round. While it is running, nothing else touches the set's order and pods.
func (d *Drainer) run(where areaKey, a *area, key setKey, s *set) {
	s.cancelBelow(d.lifetime, a.slots, s.Keep)
	s.prepareDeparting(d.lifetime, a.slots)
	if s.Hook && s.judge(s.departing, s.asked).Count > s.Keep {
		s.cancelBelow(d.lifetime, a.slots, s.Count)
	}
	d.mu.Lock()
	s.answered, s.running = d.clock.Now(), s.dropped
	dropped, ref := s.dropped, s.ref()
	d.mu.Unlock()
	if dropped {
		d.finish(where, a, key, s)
	} else {
		d.done(where.cluster, ref)
	}
}

func (d *Drainer) finish(where areaKey, a *area, key setKey, s *set) {
	maps.DeleteFunc(s.prepared, func(_ int32, ours bool) bool { return !ours })
	s.cancelBelow(d.lifetime, a.slots, s.Count)
	d.mu.Lock()
	defer d.mu.Unlock()
	if delete(a.sets, key); len(a.sets) == 0 {
		delete(d.areas, where)
	}
	if !s.dropped { // it was asked about meanwhile
		go d.done(where.cluster, s.ref())
	}
}

func (o Order) ref() model.Ref {
	return model.Ref{GroupKind: mirror.StatefulSet, Namespace: o.Namespace, Name: o.Name}
}
