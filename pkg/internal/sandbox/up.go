package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/kubebin"
)

// Options shapes a sandbox. A nil field keeps what the folder has, or the default for a new one.
type Options struct {
	Members *int
	// Bare leaves out the tideway process and the joins.
	Bare *bool
	// Inert gives the members no nodes and no workload controllers, for this start. It is for benchmarks.
	Inert bool
}

// launch is what a supervisor is told on its standard input.
type launch struct {
	Folder           Folder
	KubeBin, Tideway string
	Inert            bool
}

// step is one line from a starting supervisor. The last is Ready or has an Error.
type step struct {
	Message, Error string
	Ready          bool
}

// The descriptors that a supervisor inherits.
const (
	stepsFD = 3
	lockFD  = 4
)

// Up starts a sandbox, or resumes it with its data, and returns when it is ready. It outlives this process.
// serveArgs are the arguments that make this program call Serve.
func (f Folder) Up(ctx context.Context, options Options, serveArgs []string, progress io.Writer) error {
	if n := options.Members; n != nil && (*n < 0 || *n > maxMembers) {
		return fmt.Errorf("--members must be from 0 to %d", maxMembers)
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	lock, err := f.lock()
	if errors.Is(err, errRunning) {
		return f.revive(ctx, options)
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()

	s, err := f.plan(options)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	l := launch{Folder: f, Inert: options.Inert}
	if !s.Bare {
		if l.Tideway, err = findTideway(self); err != nil {
			return err
		}
	}
	if l.KubeBin, err = kubebin.Find(ctx, progress); err != nil {
		return err
	}
	if err := errors.Join(f.save(s), os.MkdirAll(f.Logs(), 0o700)); err != nil {
		return err
	}
	return l.start(ctx, exec.Command(self, serveArgs...), lock, progress)
}

func (f Folder) plan(options Options) (*state, error) {
	s, err := f.load()
	fresh := errors.Is(err, errNoSandbox)
	if fresh {
		s = &state{Version: formatVersion, Members: defaultMembers, Ports: map[string]int{}, Joined: map[string]int{}}
	} else if err != nil {
		return nil, err
	}
	if options.Bare != nil {
		s.Bare = *options.Bare
	}
	if n := options.Members; n != nil {
		if !fresh && *n < s.Members {
			return nil, fmt.Errorf("%s has %d members and cannot shrink; use another --dir, or first 'tidectl sandbox down --purge'", f, s.Members)
		}
		s.Members = *n
	}
	for _, path := range f.files(s) {
		if _, err := os.Lstat(path); fresh && err == nil {
			return nil, fmt.Errorf("%s exists and is no sandbox's; use an empty --dir", path)
		}
	}
	return s, nil
}

// revive starts whatever is stopped in a sandbox that is running.
func (f Folder) revive(ctx context.Context, options Options) error {
	s, err := f.load()
	if err != nil {
		return err
	}
	if options.Members != nil && *options.Members != s.Members || options.Bare != nil && *options.Bare != s.Bare {
		return fmt.Errorf("the sandbox in %s is running with other options; first 'tidectl sandbox down'", f)
	}
	status, err := f.Status(ctx)
	for _, part := range status.Parts {
		if err == nil {
			err = f.Start(ctx, part.Name)
		}
	}
	return err
}

func findTideway(self string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), Tideway)); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(Tideway)
	if err != nil {
		return "", errors.New("the tideway program is neither beside tidectl nor on PATH; run 'make build', or pass --bare")
	}
	return path, nil
}

func (l launch) start(ctx context.Context, supervisor *exec.Cmd, lock *os.File, progress io.Writer) error {
	logPath := filepath.Join(l.Folder.Logs(), "sandbox.log")
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	steps, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = steps.Close() }()
	input, _ := json.Marshal(l) // strings always encode
	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = bytes.NewReader(input), log, log
	supervisor.Dir, supervisor.ExtraFiles = "/", []*os.File{theirs, lock}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(supervisor.Start(), theirs.Close()); err != nil {
		return fmt.Errorf("starting the sandbox's supervisor: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = supervisor.Process.Signal(syscall.SIGTERM) })()

	failure := errors.New("the sandbox's supervisor ended; see " + logPath)
	for lines := bufio.NewScanner(steps); lines.Scan(); {
		var s step
		switch err := json.Unmarshal(lines.Bytes(), &s); {
		case err != nil:
			failure = err
		case s.Ready:
			return nil
		case s.Error != "":
			failure = errors.New(s.Error)
		default:
			_, _ = fmt.Fprintln(progress, s.Message)
		}
	}
	_ = supervisor.Wait() // it has said why
	if ctx.Err() != nil {
		return errors.New("interrupted; the sandbox's processes are stopped")
	}
	return failure
}
