package samples

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// memberDeadline is how long a round waits for a member, which after that counts as silent.
	memberDeadline = 5 * time.Second
	// perMember bounds the workloads that are being read from one member at a time.
	perMember = 32
)

// Options connect a Sampler to its controller.
type Options struct {
	Runtime tasks.Runtime
	// Connection returns nil for a member that is unreachable.
	Connection func(member string) *member.Connection
	// Served returns a target's resource in a version that a member has. Without it, every member has the hub's.
	Served func(member string, resource schema.GroupVersionResource) schema.GroupVersionResource
	// Period is the time from one round to the next.
	Period time.Duration
	// Done is called when a target's samples have come. It must not block.
	Done func(target model.Ref)
	// Observe hears how each metric went.
	Observe Observer
}

// Sampler reads metrics in the background, so that no worker waits for a member, and no rule fires late because of one.
// It is safe for concurrent use.
type Sampler struct {
	lifetime context.Context
	options  Options

	mu      sync.Mutex
	targets map[model.Ref]*sampling
	// selections are by namespace, since only there can selectors overlap.
	selections map[string]autoscale.Selections
	limiters   map[string]*tasks.Limiter
}

// sampling is a target's last round. A new round gets a new one.
type sampling struct {
	basis scale.Basis
	// began is zero before the first round.
	began   time.Time
	running bool
	// sites are the result, until it is used.
	sites          []autoscale.Site
	took           time.Duration
	unsettledSince time.Time
	// sharers had every shared metric.
	sharers []string
}

// NewSampler returns a Sampler that works until ctx ends.
func NewSampler(ctx context.Context, options Options) *Sampler {
	return &Sampler{
		lifetime: ctx, options: options,
		targets: map[model.Ref]*sampling{}, selections: map[string]autoscale.Selections{}, limiters: map[string]*tasks.Limiter{},
	}
}

// Follows says whether a target had a FederatedHPA at its last pass.
func (s *Sampler) Follows(target model.Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.targets[target] != nil
}

// Forget is for a target that has no FederatedHPA.
func (s *Sampler) Forget(target model.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.targets, target)
	delete(s.selections[target.Namespace], target)
	if len(s.selections[target.Namespace]) == 0 {
		delete(s.selections, target.Namespace)
	}
}

// NeedsTargets says whether Take needs those of the namespace's FederatedHPAs.
func (s *Sampler) NeedsTargets(target model.Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.selections[target.Namespace].NeedsTargets(target)
}

// Take answers scale.TakeSamples. It returns the same sites until Consume is called, so that an evaluation which has lost a
// race can be made again.
func (s *Sampler) Take(target model.Ref, basis scale.Basis, allTargets []model.Ref, now time.Time) scale.Samples {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.samplingOf(target)
	taken := scale.Samples{UnsettledSince: last.unsettledSince, Sharers: last.sharers}
	// Samples are of no use at another count, but only a fall to zero is a reason to take the next ones early.
	sameCount := last.basis.Count == basis.Count
	if basis.Count > 0 {
		basis.Count = last.basis.Count
	}
	if last.began.IsZero() || last.basis != basis {
		return taken
	}
	taken.Running, taken.Due = last.running, last.began.Add(s.options.Period)
	if !sameCount {
		last.sites = nil
	}
	if last.sites == nil {
		return taken
	}

	selections := s.selectionsOf(target)
	switch {
	case selections.Comparable(target, last.sites, allTargets, s.options.Period, now):
		taken.Sites, taken.Overlap = last.sites, selections.Overlap(target, last.sites)
	case taken.Due.After(now):
		taken.AwaitsOthers = true
	default:
		last.sites = nil // a new round is due, and these would be stale by the time that they could be used
	}
	return taken
}

// Consume is for when an evaluation has had its effect. It returns how long its samples took to read.
func (s *Sampler) Consume(target model.Ref) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.samplingOf(target)
	took := last.took
	last.sites, last.took = nil, 0
	return took
}

// Apply carries out what a decision has asked for. It returns at once.
func (s *Sampler) Apply(target model.Ref, order scale.Sampling, now time.Time) {
	if order.Action == scale.Start {
		s.start(target, *order.Round, now)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.samplingOf(target)
	switch order.Action {
	case scale.Settle:
		if last.unsettledSince.IsZero() {
			last.unsettledSince = now
		}
	case scale.Skip:
		s.selectionsOf(target).Skip(target)
	case scale.Interrupt:
		s.targets[target] = &sampling{}
	case scale.Pause:
		s.targets[target] = &sampling{}
		s.selectionsOf(target).Pause(target)
	}
}

func (s *Sampler) start(target model.Ref, round scale.Round, now time.Time) {
	started := &sampling{basis: round.Basis, began: now, running: true}
	s.mu.Lock()
	s.targets[target] = started
	s.mu.Unlock()

	query := Query{
		Resource: round.Resource, Namespace: target.Namespace, Name: round.Name, Metrics: round.Metrics,
		Deadline: s.options.Runtime.Now().Add(memberDeadline), Observe: s.options.Observe,
	}
	sites := make([]autoscale.Site, len(round.Sources))
	finished := tasks.AfterAll(len(sites), func() { s.finish(target, started, round, sites) })
	for i, source := range round.Sources {
		sites[i] = source.Site
		connection := s.options.Connection(source.Member)
		if connection == nil && sites[i].Problem == "" {
			sites[i].Problem = member.ErrUnreachable.Error()
		}
		if sites[i].Problem != "" {
			finished()
			continue
		}
		query := query
		query.NoPods = source.NoPods
		if source.NoShared {
			query.Skip = round.Shared
		}
		if s.options.Served != nil {
			query.Resource = s.options.Served(source.Member, round.Resource)
		}
		s.limiterOf(source.Member).Go(func(done func()) {
			Gather(s.lifetime, s.options.Runtime, connection.Typed, query, &sites[i], func() {
				done()
				finished()
			})
		})
	}
}

// finish keeps a round's result, unless another round has replaced it.
func (s *Sampler) finish(target model.Ref, started *sampling, round scale.Round, sites []autoscale.Site) {
	now := s.options.Runtime.Now()
	sharers := autoscale.Sharers(sites, round.Metrics, round.Shared)
	s.mu.Lock()
	switch {
	case s.targets[target] != started:
	case round.SharersOnly && len(sharers) == 0:
		s.targets[target] = &sampling{} // so that all clusters are asked, and at once
	default:
		started.running, started.sites, started.took, started.sharers = false, sites, now.Sub(started.began), sharers
		s.selectionsOf(target).Learn(target, round.Autoscaler, sites)
	}
	s.mu.Unlock()
	s.options.Done(target)
}

// samplingOf needs the lock held.
func (s *Sampler) samplingOf(target model.Ref) *sampling {
	if s.targets[target] == nil {
		s.targets[target] = &sampling{}
	}
	return s.targets[target]
}

// selectionsOf needs the lock held.
func (s *Sampler) selectionsOf(target model.Ref) autoscale.Selections {
	if s.selections[target.Namespace] == nil {
		s.selections[target.Namespace] = autoscale.Selections{}
	}
	return s.selections[target.Namespace]
}

func (s *Sampler) limiterOf(member string) *tasks.Limiter {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limiters[member] == nil {
		s.limiters[member] = tasks.NewLimiter(s.options.Runtime, "samples", perMember)
	}
	return s.limiters[member]
}
