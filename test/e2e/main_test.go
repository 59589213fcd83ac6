// Package e2e tests the built programs, as a user would, on one sandbox that all tests share. Tests that disturb the
// whole fleet run one at a time; the rest then run in parallel, each in a namespace of its own.
//
// Set TIDEWAY_TEST_SANDBOX to a folder to keep the sandbox, its logs and its data after the run.
package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

var (
	binDir, sandboxDir, kubectlPath string

	hub, member1, member2, member3 = &cluster{name: "hub"}, &cluster{name: "member1"}, &cluster{name: "member2"}, &cluster{name: "member3"}
	members                        = []*cluster{member1, member2, member3}
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	if err := runWithFleet(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithFleet(m *testing.M) (err error) {
	if binDir, err = os.MkdirTemp("", "tideway-e2e-"); err != nil {
		return err
	}
	sandboxDir = cmp.Or(os.Getenv("TIDEWAY_TEST_SANDBOX"), filepath.Join(binDir, "sandbox"))

	// The janitor acts when its input closes, which also happens if this process panics or is killed.
	janitor := exec.Command("sh", "-c", `cat; "$1/tidectl" sandbox down --dir "$2" >/dev/null; rm -rf "$1"`, "janitor", binDir, sandboxDir)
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
	if _, err := sandbox("up"); err != nil {
		return err
	}
	status, err := sandboxStatus()
	if err != nil {
		return err
	}
	if kubectlPath, err = exec.LookPath(filepath.Join(status.KubeBin, "kubectl")); err != nil {
		if kubectlPath, err = exec.LookPath("kubectl"); err != nil {
			return err
		}
	}
	if err := connect(); err != nil {
		return err
	}
	if m.Run() != 0 {
		log, _ := run("", "tail", "-n", "60", filepath.Join(sandboxDir, "logs", "tideway.log"))
		fmt.Fprintln(os.Stderr, "The end of tideway's log:\n"+log)
	}
	return nil
}

type status struct {
	PID     int
	KubeBin string
	Parts   []struct {
		Name, State, Address string
		PIDs                 []int
	}
}

func sandboxStatus() (s status, err error) {
	text, err := sandbox("status", "--json")
	if err == nil {
		err = json.Unmarshal([]byte(text), &s)
	}
	return s, err
}
