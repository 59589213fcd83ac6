// Package e2e tests the built programs, as a user would. Most tests share one sandbox: first those that disturb all of
// it, one at a time, and then the rest together, each in a namespace of its own. Tests that need a sandbox of their own
// run meanwhile.
//
// Set TIDEWAY_TEST_SANDBOX to a folder to keep the sandboxes, their logs and their data after the run.
package e2e

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var (
	binDir, fleetsDir string
	kubectlPath       = "kubectl"

	shared                    = newFleet(3)
	hub, members              = shared.hub, shared.members
	member1, member2, member3 = members[0], members[1], members[2]
)

const raceWarning = "WARNING: DATA RACE"

var raceHub = flag.Bool("race-hub", false, "build tideway with the race detector")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "1000") // the lanes decide what runs
	flag.Parse()
	if err := runWithPrograms(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithPrograms(m *testing.M) (err error) {
	if binDir, err = os.MkdirTemp("", "tideway-e2e-"); err != nil {
		return err
	}
	fleetsDir = cmp.Or(os.Getenv("TIDEWAY_TEST_SANDBOX"), filepath.Join(binDir, "fleets"))
	shared.dir = filepath.Join(fleetsDir, "shared")

	// The janitor acts when its input closes, which also happens if this process panics or is killed.
	janitor := exec.Command("sh", "-c", `cat; for dir in "$2"/*/; do "$1/tidectl" sandbox down --dir "$dir" >/dev/null; done; rm -rf "$1"`,
		"janitor", binDir, fleetsDir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	alive, err := janitor.StdinPipe()
	if err != nil {
		return err
	}
	if err := janitor.Start(); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, alive.Close(), janitor.Wait()) }()

	if _, err := run("", "go", "build", "-o", binDir, "../../cmd/..."); err != nil {
		return err
	}
	if *raceHub {
		if _, err := run("", "go", "build", "-race", "-o", binDir, "../../cmd/tideway"); err != nil {
			return err
		}
	}
	m.Run()
	logs, _ := filepath.Glob(filepath.Join(fleetsDir, "*", "logs", "*.log")) // the pattern is sound
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		if _, report, raced := strings.Cut(string(text), raceWarning); raced {
			err = errors.Join(err, fmt.Errorf("%s reports a race:%.8000s", log, report))
		}
	}
	return err
}

// Every test begins by entering one of three lanes. All are announced before any runs, because t.Parallel waits for that.
var (
	startShared  = sync.OnceValue(shared.up)
	monopolists  sync.WaitGroup
	exclusiveRun = make(lane, 1)
	// The tests mostly wait, but five keep two cores busy. More only starve the API servers, until leases run out.
	sharedRun = make(lane, 5)
	ownRun    = make(lane, 2)
)

// lane bounds how many tests run at once.
type lane chan struct{}

func (l lane) enter(t *testing.T) {
	l <- struct{}{}
	t.Cleanup(func() { <-l })
}

// monopolise waits until the test has the shared fleet to itself.
func monopolise(t *testing.T) {
	t.Helper()
	monopolists.Add(1)
	t.Cleanup(monopolists.Done)
	t.Parallel()
	exclusiveRun.enter(t)
	if err := startShared(); err != nil {
		t.Fatal(err)
	}
}

// share waits until no test is left that disturbs the shared fleet. A test whose subtests call it must be parallel.
func share(t *testing.T) {
	t.Helper()
	t.Parallel()
	monopolists.Wait()
	sharedRun.enter(t)
	if err := startShared(); err != nil {
		t.Fatal(err)
	}
}

// ownLane begins a test that starts its own servers.
func ownLane(t *testing.T) {
	t.Parallel()
	ownRun.enter(t)
}
