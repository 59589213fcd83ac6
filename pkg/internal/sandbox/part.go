package sandbox

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const startTimeout = 3 * time.Minute

// part is what a user stops and starts: a cluster, or the tideway process.
type part struct {
	name, address string
	stages        []stage
	// grace is how long its processes get to end by themselves when the sandbox goes down.
	grace time.Duration

	// changing is held through a start or a stop.
	changing sync.Mutex

	mu        sync.Mutex
	processes []*process
	cancel    context.CancelFunc // nil while stopped
}

// stage is one step of a part's start. The next begins when ready returns nil.
type stage struct {
	programs []program
	// begin, if set, starts work in the supervisor that lasts until its context ends.
	begin func(context.Context) error
	ready func(context.Context) error
}

// start returns when the part is ready. ctx bounds the wait, not the part's life. A part that fails is stopped again.
func (p *part) start(ctx context.Context) error {
	p.changing.Lock()
	defer p.changing.Unlock()
	if p.cancel != nil || ctx.Err() != nil {
		return ctx.Err()
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.set(nil, cancel)
	for _, s := range p.stages {
		if err := p.pass(ctx, life, s); err != nil {
			p.end(0)
			return fmt.Errorf("starting %s: %w", p.name, err)
		}
	}
	return nil
}

func (p *part) pass(ctx, life context.Context, s stage) error {
	for _, program := range s.programs {
		p.set(append(p.processes, program.start()), p.cancel)
	}
	if s.begin != nil {
		if err := s.begin(life); err != nil {
			return err
		}
	}
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		for _, child := range p.processes {
			if _, failure := child.state(); failure != nil {
				return false, failure
			}
		}
		last = check(ctx, s)
		return last == nil, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("not ready after %v: %w", startTimeout, last)
	}
	return err
}

func check(ctx context.Context, s stage) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	return s.ready(ctx)
}

func (p *part) stop(grace time.Duration) {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.end(grace)
}

func (p *part) end(grace time.Duration) {
	if p.cancel != nil {
		p.cancel()
	}
	for _, child := range p.processes {
		child.end(grace)
	}
	p.set(nil, nil)
}

func (p *part) set(processes []*process, cancel context.CancelFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.processes, p.cancel = processes, cancel
}

func (p *part) status(ctx context.Context) PartStatus {
	p.mu.Lock()
	processes := p.processes
	p.mu.Unlock()
	status := PartStatus{Name: p.name, Address: p.address, State: "Running"}
	for _, child := range processes {
		if pid, _ := child.state(); pid != 0 {
			status.PIDs = append(status.PIDs, pid)
		}
	}
	switch {
	case len(processes) == 0:
		status.State = stopped
	case len(status.PIDs) < len(processes):
		status.State = "Failing"
	case check(ctx, p.stages[0]) != nil:
		status.State = "Starting"
	}
	return status
}
