package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// program describes a child process.
type program struct {
	path string
	args []string
	log  string
}

// process keeps a program running, as a kubelet would, until it is told to end.
type process struct {
	program
	ending, ended chan struct{}

	mu      sync.Mutex
	current *os.Process
	// failure is why the program last ended by itself.
	failure error
}

func (p program) start() *process {
	child := &process{program: p, ending: make(chan struct{}), ended: make(chan struct{})}
	go child.keepRunning()
	return child
}

func (p *process) keepRunning() {
	defer close(p.ended)
	runtime.LockOSThread() // the kernel ties a child's life to the thread that started it
	defer runtime.UnlockOSThread()
	for {
		err := p.runOnce()
		p.mu.Lock()
		p.current, p.failure = nil, fmt.Errorf("%s ended (%w); %s ends with:\n%s", filepath.Base(p.path), err, p.log, tail(p.log))
		p.mu.Unlock()
		select {
		case <-p.ending:
			return
		case <-time.After(2 * time.Second):
		}
	}
}

// runOnce always returns an error, because no program here is meant to end.
func (p *process) runOnce() error {
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(p.path, p.args...)
	// An empty environment has no proxy and no other cluster to be led to.
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = []string{}, log, log, diesWithParent()

	p.mu.Lock()
	select {
	case <-p.ending:
		err = context.Canceled
	default:
		err = cmd.Start()
		p.current = cmd.Process
	}
	p.mu.Unlock()
	if err == nil {
		err = cmd.Wait()
	}
	return cmp.Or(err, errors.New("exit status 0"))
}

func (p *process) state() (pid int, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		pid = p.current.Pid
	}
	return pid, p.failure
}

// end returns when the process is gone. It is killed once grace has passed.
func (p *process) end(grace time.Duration) {
	p.mu.Lock()
	close(p.ending)
	current := p.current
	p.mu.Unlock()
	if current != nil {
		if grace > 0 {
			_ = current.Signal(syscall.SIGTERM)
		}
		defer time.AfterFunc(grace, func() { _ = current.Kill() }).Stop()
	}
	<-p.ended
}

func tail(path string) string {
	const size, lines = 2048, 5
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-size, io.SeekEnd) // fails on a short file, which is then read whole
	text, _ := io.ReadAll(file)
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
