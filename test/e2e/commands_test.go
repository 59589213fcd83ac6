package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// run returns a program's output. Its error holds the output too.
func run(input, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func tidectl(args ...string) (string, error) {
	return run("", filepath.Join(binDir, "tidectl"), args...)
}

func sandbox(args ...string) (string, error) { return shared.sandbox(args...) }

// must returns a function that takes a command's results, and ends the test if the command failed.
func must(t *testing.T) func(string, error) string {
	return func(output string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
}

// refused is like must, for a command that has to fail and say something.
func refused(t *testing.T, want string) func(string, error) {
	return func(output string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(output, want) {
			t.Errorf("want a failure that says %q, got: %s", want, output)
		}
	}
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// tideway is a process beside the sandbox's own. It serves no metrics or probes, and ends with the test.
type tideway struct {
	*exec.Cmd
	logPath string
}

func (s scope) startTideway(args ...string) tideway {
	s.Helper()
	log, err := os.CreateTemp(filepath.Join(s.dir, "logs"), args[0]+"-*.log")
	s.must(err)
	defer log.Close()
	process := tideway{exec.Command(filepath.Join(binDir, "tideway"), slices.Concat(args[:1], servingNothing, args[1:])...), log.Name()}
	process.Stderr, process.SysProcAttr = log, endsWithTheTests()
	s.must(process.Start())
	s.Cleanup(func() {
		process.kill()
		if s.Failed() {
			s.Logf("The end of the log of tideway %s:\n%s", args[0], tailOf(process.log(), ""))
		}
	})
	return process
}

var servingNothing = []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"}

// unelected is for a process that has no standby, and should not end because the machine stalls.
const unelected = "--leader-elect=false"

// kill does nothing to a process that has ended.
func (p tideway) kill() {
	_ = p.Process.Kill()
	_ = p.Wait() // it reports the kill
}

func (p tideway) log() string {
	text, _ := os.ReadFile(p.logPath) // what is missing from it is reported
	return string(text)
}
