package machine

// StepKind says what a step does.
type StepKind int

// The kinds of steps.
const (
	// Deliver hands one watch its next event.
	Deliver StepKind = iota
	// Connect has one watch list and begin to watch, or resume after it broke.
	Connect
	// Lead makes a process the leader, once its caches are filled.
	Lead
	// Task runs a function that was given to Go or OnLead.
	Task
	// Timer runs a function that was given to AfterFunc.
	Timer
	// Pass handles one key of one queue.
	Pass
)

// Step is one thing that a process can do next.
type Step struct {
	Kind    StepKind
	Process *Process
	action  action
}

// action is the watch, task, timer, queued key or manager behind a step.
type action interface {
	possible() bool
	run(Step)
	name() string
	describe() string
}

// Name is that of the step's watch, task or queue.
func (s Step) Name() string { return s.action.name() }

// String describes the step for a history. Call it before Run, since a watch's step is about its next event.
func (s Step) String() string { return s.Process.name + ": " + s.action.describe() }

// Run takes the step, and returns once it is over. It returns false, and does nothing, if other steps have made it impossible.
func (s Step) Run() bool {
	if !s.Process.Alive() || !s.action.possible() {
		return false
	}
	m := s.Process.machine
	m.running = append(m.running, s)
	defer func() { m.running = m.running[:len(m.running)-1] }()
	s.action.run(s)
	return true
}
