package tasks

import (
	"sync"
	"time"
)

// Timers is the part of a process.Runtime that a Pacer needs.
type Timers interface {
	Runtime
	AfterFunc(delay time.Duration, task func()) (stop func())
}

// Pace is the least time between two tasks.
type Pace struct {
	// Overall is from one start to the next, and PerMember from a member's last end to its next start.
	Overall, PerMember time.Duration
}

// Task is a call to a member. It is left out, and takes no turn, if Wanted is false when its turn comes.
type Task struct {
	Member string
	// Urgent tasks go ahead of their member's others.
	Urgent bool
	// Wanted is called with the Pacer locked.
	Wanted func() bool
	Run    func()
}

// Pacer runs tasks at a bounded rate, and one at a time for each member. The members take turns, so one that is slow, or has
// many tasks, holds up only itself. It is safe for concurrent use.
type Pacer struct {
	timers Timers
	name   string
	pace   Pace

	mu sync.Mutex
	// waiting has the members that have a task waiting or running, or have just had one.
	waiting map[string]*memberTasks
	// turns are those of them that may start one.
	turns []string
	// pausing is true from a start until the next may follow.
	pausing bool
}

type memberTasks struct{ urgent, others []Task }

// NewPacer returns a Pacer that costs nothing while it has no tasks.
func NewPacer(timers Timers, name string, pace Pace) *Pacer {
	return &Pacer{timers: timers, name: name, pace: pace, waiting: map[string]*memberTasks{}}
}

// Add returns at once.
func (p *Pacer) Add(task Task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	tasks := p.waiting[task.Member]
	if tasks == nil {
		tasks = &memberTasks{}
		p.waiting[task.Member] = tasks
		p.turns = append(p.turns, task.Member)
	}
	if task.Urgent {
		tasks.urgent = append(tasks.urgent, task)
	} else {
		tasks.others = append(tasks.others, task)
	}
	p.startNext()
}

// startNext needs the lock.
func (p *Pacer) startNext() {
	for !p.pausing && len(p.turns) > 0 {
		member := p.turns[0]
		p.turns = p.turns[1:]
		task, exists := p.waiting[member].take()
		if !exists {
			delete(p.waiting, member)
			continue
		}
		p.pausing = true
		p.after(p.pace.Overall, func() { p.pausing = false })
		p.timers.Go(p.name, func() {
			task.Run()
			p.after(p.pace.PerMember, func() { p.turns = append(p.turns, member) })
		})
	}
}

func (p *Pacer) after(delay time.Duration, change func()) {
	p.timers.AfterFunc(delay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
		p.startNext()
	})
}

func (m *memberTasks) take() (task Task, exists bool) {
	for _, list := range []*[]Task{&m.urgent, &m.others} {
		for len(*list) > 0 {
			task, *list = (*list)[0], (*list)[1:]
			if task.Wanted() {
				return task, true
			}
		}
	}
	return Task{}, false
}
