package e2e

import (
	"sync"
	"testing"
)

// stage is how much of the shared fleet a test disturbs. A stage begins when the tests of all earlier ones have ended.
type stage int

const (
	// inNamespaces leaves the fleet as it is.
	inNamespaces stage = iota
	// changingMembers has one test at a time for each member, which it puts back.
	changingMembers
	// restarting has one test at a time, which stops processes and starts them again.
	restarting
	// dismantling is for the one test that leaves no fleet behind.
	dismantling
)

var (
	startShared = sync.OnceValue(func() error { return shared.up() })
	unfinished  [dismantling + 1]sync.WaitGroup
	// A few tests keep two cores busy. More only starve the API servers.
	working = make(turns, 6)
	// ownFleets are those that tests behind a build tag start.
	ownFleets   = make(turns, 2)
	restarts    = make(turns, 1)
	memberTurns = map[*cluster]turns{member1: make(turns, 1), member2: make(turns, 1), member3: make(turns, 1)}
)

// turns bounds how many tests run at once.
type turns chan struct{}

func (l turns) take(t *testing.T) {
	l <- struct{}{}
	t.Cleanup(func() { <-l })
}

// enter waits for a stage. Every test has announced itself by then, because t.Parallel waits for that.
func enter(t *testing.T, own stage) {
	t.Helper()
	unfinished[own].Add(1)
	t.Cleanup(unfinished[own].Done)
	t.Parallel()
	for earlier := range own {
		unfinished[earlier].Wait()
	}
	if err := startShared(); err != nil {
		t.Fatal(err)
	}
}

// parallelScope begins a test that stays in its namespace.
func parallelScope(t *testing.T) scope {
	t.Helper()
	enter(t, inNamespaces)
	working.take(t)
	return shared.newScope(t)
}

// parts are those of one test, by name.
type parts map[string]func(scope)

// inParallel is parallelScope for a test whose parts each get a namespace.
func inParallel(t *testing.T, all parts) {
	t.Helper()
	enter(t, inNamespaces)
	for name, part := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			working.take(t)
			part(shared.newScope(t))
		})
	}
}

// memberScope begins a test that disturbs one member, while others disturb the rest.
func memberScope(t *testing.T, member *cluster) scope {
	t.Helper()
	enter(t, changingMembers)
	memberTurns[member].take(t)
	return shared.newScope(t)
}

// exclusiveScope begins a test that has the shared fleet to itself.
func exclusiveScope(t *testing.T) scope {
	t.Helper()
	enter(t, restarting)
	restarts.take(t)
	return shared.newScope(t)
}

// ownLane begins a test that starts its own servers.
func ownLane(t *testing.T) {
	t.Parallel()
	ownFleets.take(t)
}
