package machine

import (
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/go-logr/logr"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// ErrKilled is the result of every request and wait of a process that has been killed.
var ErrKilled = errors.New("the process has been killed")

// Process is one run of a program, from its start until it is killed. A restart is a new Process of the same name.
type Process struct {
	machine  *Machine
	name     string
	lifetime context.Context
	cancel   context.CancelFunc
	killed   bool

	// All are sorted: timers by deadline, and the others by name.
	watches  []*Watch
	tasks    []*task
	timers   []*timer
	queues   []*queue
	managers []*Manager
}

var _ process.Runtime = (*Process)(nil)

// Start returns a process that does nothing yet. Its name is also that of its clients.
func (m *Machine) Start(name string) *Process {
	p := &Process{machine: m, name: name}
	p.lifetime, p.cancel = context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	m.processes = insertSorted(m.processes, p, func(other *Process) bool { return other.name > name })
	return p
}

// insertSorted puts an item before the first that comes after it. It returns a new slice, so that loops over the old one go on.
func insertSorted[T any](items []T, item T, comesAfter func(T) bool) []T {
	i := sort.Search(len(items), func(i int) bool { return comesAfter(items[i]) })
	return slices.Concat(items[:i], []T{item}, items[i:])
}

// removed returns a new slice without an item.
func removed[T comparable](items []T, item T) []T {
	i := slices.Index(items, item)
	if i < 0 {
		return items
	}
	return slices.Concat(items[:i], items[i+1:])
}

// Name is that given to Start.
func (p *Process) Name() string { return p.name }

// Context ends when the process is killed. It holds a logger that discards everything.
func (p *Process) Context() context.Context { return p.lifetime }

// Alive is true until Kill.
func (p *Process) Alive() bool { return !p.killed }

// Kill ends the process at once, even inside one of its requests. A step that is under way runs on to its end, but none of
// its requests arrives, and nothing that it queues, starts or sets will run.
func (p *Process) Kill() {
	p.killed = true
	p.cancel()
	for _, w := range p.watches {
		w.disconnect()
	}
	p.watches, p.tasks, p.timers, p.queues, p.managers = nil, nil, nil, nil, nil
	p.machine.processes = removed(p.machine.processes, p)
}

// Connect returns a client whose requests pass the machine's Intercept, and fail once the process is killed.
func (p *Process) Connect(server *apiserver.Server) *apiserver.Client {
	return server.Connect(p.name, func(request apiserver.Request, serve func() error) error {
		serveIfAlive := func() error {
			if p.killed {
				return ErrKilled
			}
			return serve()
		}
		if p.killed || p.machine.Intercept == nil {
			return serveIfAlive()
		}
		err := p.machine.Intercept(p, request, serveIfAlive)
		if p.killed {
			return ErrKilled
		}
		return err
	})
}

// Now implements process.Runtime.
func (p *Process) Now() time.Time { return p.machine.Now() }

// Since implements process.Runtime.
func (p *Process) Since(t time.Time) time.Duration { return p.machine.Since(t) }

// Await implements process.Runtime. It runs the steps of the process's watches, each in turn, until the condition holds, and
// fails when none is left. The clock stands still, but a watch whose retry is due within the timeout gets one now.
func (p *Process) Await(ctx context.Context, timeout time.Duration, holds func() bool) error {
	return p.await(ctx, timeout, func() []*Watch { return p.watches }, holds)
}

func (p *Process) await(ctx context.Context, timeout time.Duration, watches func() []*Watch, holds func() bool) error {
	if holds() {
		return nil
	}
	var connected []*Watch
	for progress := true; progress; {
		progress = false
		for _, w := range watches() {
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			if !w.isConnected() {
				if slices.Contains(connected, w) || !w.retryWithin(timeout) {
					continue
				}
				connected = append(connected, w)
			}
			if !w.step().Run() {
				continue
			}
			if holds() {
				return nil
			}
			progress = true
		}
	}
	if p.killed {
		return ErrKilled
	}
	return context.DeadlineExceeded
}

// dropEnded forgets the watches and queues whose context has ended.
func (p *Process) dropEnded() {
	for _, w := range p.watches {
		if w.lifetime.Err() != nil {
			w.disconnect()
			p.watches = removed(p.watches, w)
		}
	}
	for _, q := range p.queues {
		if q.lifetime.Err() != nil {
			p.queues = removed(p.queues, q)
		}
	}
}

func (p *Process) appendSteps(steps []Step) []Step {
	p.dropEnded()
	for _, w := range p.watches {
		if w.possible() {
			steps = append(steps, w.step())
		}
	}
	for _, m := range p.managers {
		if (election{m}).possible() {
			steps = append(steps, Step{Kind: Lead, Process: p, action: election{m}})
		}
	}
	for _, t := range p.tasks {
		steps = append(steps, Step{Kind: Task, Process: p, action: t})
	}
	for _, t := range p.timers {
		if t.due > p.machine.now {
			break
		}
		steps = append(steps, Step{Kind: Timer, Process: p, action: t})
	}
	for _, q := range p.queues {
		steps = q.appendSteps(steps)
	}
	return steps
}
