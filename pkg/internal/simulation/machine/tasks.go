package machine

import (
	"slices"
	"time"
)

// task is a function that waits for its turn.
type task struct {
	process *Process
	label   string
	// do ends the process if it returns an error.
	do func() error
}

// Go implements process.Runtime.
func (p *Process) Go(name string, do func()) {
	p.addTask(name, func() error {
		do()
		return nil
	})
}

func (p *Process) addTask(name string, do func() error) {
	p.tasks = insertSorted(p.tasks, &task{process: p, label: name, do: do}, func(other *task) bool { return other.label > name })
}

func (t *task) possible() bool { return slices.Contains(t.process.tasks, t) }

func (t *task) run(step Step) {
	t.process.tasks = removed(t.process.tasks, t)
	if err := t.do(); err != nil && t.process.Alive() {
		t.process.machine.report(step, err)
		t.process.Kill()
	}
}

func (t *task) name() string { return t.label }

func (t *task) describe() string { return "run " + t.label }

// timer is a function that waits for its time, and then for its turn.
type timer struct {
	process *Process
	due     time.Duration
	do      func()
}

// AfterFunc implements process.Runtime.
func (p *Process) AfterFunc(delay time.Duration, do func()) (stop func()) {
	t := &timer{process: p, due: p.machine.after(delay), do: do}
	p.timers = insertSorted(p.timers, t, func(other *timer) bool { return other.due > t.due })
	return t.stop
}

func (t *timer) stop() { t.process.timers = removed(t.process.timers, t) }

func (t *timer) possible() bool { return slices.Contains(t.process.timers, t) }

func (t *timer) run(Step) {
	t.stop()
	t.do()
}

func (t *timer) name() string { return "timer" }

func (t *timer) describe() string {
	return "fire the timer set for " + t.process.machine.start.Add(t.due).Format(time.TimeOnly)
}
