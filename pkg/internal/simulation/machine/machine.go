// Package machine runs Tideway's processes on one goroutine, for simulations. It implements process.Runtime and
// process.Manager with a clock that moves only when it is told to, and runs nothing by itself: Steps lists what could happen
// next, and the caller picks.
//
// The same picks give the same history. Steps are ordered by the names of processes, watches, tasks, queues and keys, so the
// order in which the code under test makes them does not matter, as long as their names differ. Timers have no names, and
// those with the same deadline keep the order of their making.
package machine

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// MaxDepth is how many steps may be under way at once, each inside a request of the one before.
const MaxDepth = 3

// Machine is a clock and the processes that go by it. It belongs to one goroutine.
type Machine struct {
	// Intercept, if it is set, gets every request of a live process, as an apiserver.Interceptor does. It may also run steps,
	// move the clock and kill processes.
	Intercept func(p *Process, request apiserver.Request, serve func() error) error
	// OnError, if it is set, hears of each pass that fails in a live process, and of each task that ends its process.
	OnError func(step Step, err error)

	start time.Time
	// now is the time since start. All deadlines have this form.
	now time.Duration
	// processes are the live ones, sorted by name.
	processes []*Process
	running   []Step
}

// New returns a machine whose clock shows the given time.
func New(now time.Time) *Machine { return &Machine{start: now} }

// Now implements clock.PassiveClock.
func (m *Machine) Now() time.Time { return m.start.Add(m.now) }

// Since implements clock.PassiveClock.
func (m *Machine) Since(t time.Time) time.Duration { return m.Now().Sub(t) }

// Advance moves the clock forward. It runs nothing: what becomes due appears in Steps.
func (m *Machine) Advance(by time.Duration) { m.now = m.after(by) }

// AdvanceTo is Advance up to a time. It does nothing for one that has passed.
func (m *Machine) AdvanceTo(t time.Time) { m.Advance(t.Sub(m.Now())) }

// never is later than every deadline.
const never = time.Duration(math.MaxInt64)

// after returns the deadline that lies a delay ahead.
func (m *Machine) after(delay time.Duration) time.Duration {
	return m.now + min(max(delay, 0), never-m.now)
}

// NextDeadline returns the first time after now at which a timer, a delayed key or a watch's retry is due, and false if
// there is none.
func (m *Machine) NextDeadline() (time.Time, bool) {
	next := never
	consider := func(deadline time.Duration) {
		if deadline > m.now {
			next = min(next, deadline)
		}
	}
	for _, p := range m.processes {
		p.dropEnded()
		for _, t := range p.timers {
			consider(t.due)
		}
		for _, w := range p.watches {
			if !w.held {
				consider(w.retryAt)
			}
		}
		for _, q := range p.queues {
			for _, item := range q.items {
				consider(item.due)
			}
		}
	}
	return m.start.Add(next), next != never
}

// Processes returns the live processes, sorted by name.
func (m *Machine) Processes() []*Process { return slices.Clone(m.processes) }

// Steps returns all that can happen now, in a stable order. Inside a request it leaves out what is under way, and at
// MaxDepth everything.
func (m *Machine) Steps() []Step { return m.AppendSteps(nil) }

// AppendSteps is Steps for a caller that reuses its slice.
func (m *Machine) AppendSteps(steps []Step) []Step {
	if len(m.running) >= MaxDepth {
		return steps
	}
	for _, p := range m.processes {
		steps = p.appendSteps(steps)
	}
	return steps
}

// Depth is the number of steps that are under way.
func (m *Machine) Depth() int { return len(m.running) }

// Running returns the innermost step that is under way, and false if there is none.
func (m *Machine) Running() (Step, bool) {
	if len(m.running) == 0 {
		return Step{}, false
	}
	return m.running[len(m.running)-1], true
}

// RunUntilIdle runs steps in rounds, so that each gets its turn, until none is left. It does not move the clock. It returns
// how many it ran, and an error if a limit of them was not enough.
func (m *Machine) RunUntilIdle(limit int) (int, error) {
	var steps []Step
	count := 0
	for {
		steps = m.AppendSteps(steps[:0])
		if len(steps) == 0 {
			return count, nil
		}
		if count >= limit {
			return count, fmt.Errorf("still busy after %d steps, with %v", count, steps)
		}
		for _, step := range steps {
			if step.Run() {
				count++
			}
		}
	}
}

// RunFor is RunUntilIdle while the clock moves from each deadline to the next, until some time has passed.
func (m *Machine) RunFor(duration time.Duration, limit int) (int, error) {
	end := m.Now().Add(duration)
	total := 0
	for {
		count, err := m.RunUntilIdle(limit - total)
		total += count
		if err != nil || !m.Now().Before(end) {
			return total, err
		}
		next, found := m.NextDeadline()
		if !found || next.After(end) {
			next = end
		}
		m.AdvanceTo(next)
	}
}

func (m *Machine) report(step Step, err error) {
	if m.OnError != nil {
		m.OnError(step, err)
	}
}
