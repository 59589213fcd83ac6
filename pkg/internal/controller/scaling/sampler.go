package scaling

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// memberDeadline is how long a round waits for a member, which after that counts as silent.
	memberDeadline = 5 * time.Second
	// perMember bounds the workloads that are being read from one member at a time.
	perMember = 32
)

// sampler reads metrics outside the passes, so that no worker waits for a member, and no rule fires late because of
// one. It is safe for concurrent use.
type sampler struct {
	lifetime context.Context
	// done is called when a target's samples have come.
	done func(model.Ref)

	mu sync.Mutex
	// states are by namespace, since only there can selectors overlap.
	states map[string]map[model.Ref]*sampling
	slots  map[string]chan struct{}
}

// basis is what samples were taken for. They are of no use once it has changed.
type basis struct {
	autoscaler, target types.UID
	generation         int64
	count              int32
	window             replicas.Limit
}

// round is one reading of all a workload's clusters.
type round struct {
	name   string
	basis  basis
	query  samples.Query
	places []place
	began  time.Time
	period time.Duration
}

// sampling is what is remembered of a target that has a FederatedHPA.
type sampling struct {
	// last is nil before the first round.
	last    *round
	running bool
	// sites are the last round's result, until it is used.
	sites        []autoscale.Site
	took         time.Duration
	waitingSince time.Time
	rivalry
}

func newSampler(ctx context.Context, done func(model.Ref)) *sampler {
	return &sampler{lifetime: ctx, done: done, states: map[string]map[model.Ref]*sampling{}, slots: map[string]chan struct{}{}}
}

// with calls fn under the lock, with a target's state, which it creates if need be.
func (s *sampler) with(ref model.Ref, fn func(*sampling)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.states[ref.Namespace] == nil {
		s.states[ref.Namespace] = map[model.Ref]*sampling{}
	}
	if s.states[ref.Namespace][ref] == nil {
		s.states[ref.Namespace][ref] = &sampling{}
	}
	fn(s.states[ref.Namespace][ref])
}

// follows says whether a target had a FederatedHPA at its last pass.
func (s *sampler) follows(ref model.Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.states[ref.Namespace][ref] != nil
}

func (s *sampler) forget(ref model.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.states[ref.Namespace], ref); len(s.states[ref.Namespace]) == 0 {
		delete(s.states, ref.Namespace)
	}
}

// pause drops what was read for a target that cannot be autoscaled now, which is then nobody's rival.
func (s *sampler) pause(ref model.Ref) {
	s.with(ref, func(state *sampling) { *state = sampling{rivalry: rivalry{looked: true}} })
}

// interrupt drops the samples of a target that could not be read, and keeps what is known of its rivalry.
func (s *sampler) interrupt(ref model.Ref) {
	s.with(ref, func(state *sampling) { *state = sampling{rivalry: state.rivalry} })
}

// take returns the samples that are waiting, if they fit the basis, and when the next round is due.
func (s *sampler) take(ref model.Ref, now basis) (sites []autoscale.Site, due time.Time) {
	s.with(ref, func(state *sampling) {
		last := state.last
		if last == nil {
			return
		}
		sameCount := last.basis.count == now.count
		now.count = last.basis.count
		switch {
		case last.basis != now:
		case state.running:
			due = last.began.Add(time.Hour) // done will be called long before
		case sameCount:
			sites, due = state.sites, last.began.Add(last.period)
		default:
			state.sites, due = nil, last.began.Add(last.period)
		}
	})
	return sites, due
}

// consume is for when an evaluation has had its effect; one that lost a race is made again from the same samples. It
// returns how long they took to read.
func (s *sampler) consume(ref model.Ref) (took time.Duration) {
	s.with(ref, func(state *sampling) { took, state.sites, state.took = state.took, nil, 0 })
	return took
}

// waited is how long ago it was first called since the last round began.
func (s *sampler) waited(ref model.Ref, now time.Time) (waited time.Duration) {
	s.with(ref, func(state *sampling) {
		if state.waitingSince.IsZero() {
			state.waitingSince = now
		}
		waited = now.Sub(state.waitingSince)
	})
	return waited
}

// start replaces any round that is running.
func (s *sampler) start(ref model.Ref, r round) {
	var state *sampling
	s.with(ref, func(found *sampling) {
		state = found
		state.last, state.running, state.sites, state.waitingSince = &r, true, nil, time.Time{}
	})
	go func() {
		sites := s.gather(r)
		s.mu.Lock()
		if state.last == &r {
			state.running, state.sites, state.took = false, sites, time.Since(r.began)
			state.learn(r.name, sites)
		}
		s.mu.Unlock()
		s.done(ref)
	}()
}

func (s *sampler) gather(r round) []autoscale.Site {
	ctx, cancel := context.WithTimeout(s.lifetime, memberDeadline)
	defer cancel()
	var group sync.WaitGroup
	sites := make([]autoscale.Site, len(r.places))
	for i, place := range r.places {
		if sites[i] = place.site; place.client == nil {
			continue
		}
		group.Go(func() {
			slots := s.slotsOf(place.site.Cluster)
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			case <-ctx.Done(): // Gather then says so
			}
			samples.Gather(ctx, place.client, r.query, &sites[i])
		})
	}
	group.Wait()
	return sites
}

func (s *sampler) slotsOf(cluster string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots[cluster] == nil {
		s.slots[cluster] = make(chan struct{}, perMember)
	}
	return s.slots[cluster]
}
