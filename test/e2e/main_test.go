// Package e2e tests the built programs, as a user would. What the controllers decide is tested in
// pkg/internal/simulation; these are a few journeys, and what only a real API server can refuse.
//
// They share one sandbox, and run in stages: first those that stay in a namespace, and last the one that takes the fleet
// apart. None may depend on how fast the machine is. Build tags add those that make test leaves out: browser, install, soak
// and upgrade.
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
	_ = flag.Set("test.parallel", "1000") // the stages decide what runs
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
