package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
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

// killHub is an outage of tideway whose end does not wait for the old lease to run out.
func killHub(t *testing.T) (end func()) {
	t.Helper()
	end = shared.outage(t, "tideway")
	shared.in(t, "tideway-system").kubectl(hub, "delete", "lease", "tideway-hub")
	return end
}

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
