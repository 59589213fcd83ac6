package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/sandbox"
)

// Launcher starts tideway processes beside a sandbox, and keeps their logs with its own.
type Launcher struct {
	Program string
	Folder  sandbox.Folder
	started []*Process
}

// Process is one tideway hub or agent.
type Process struct {
	PID int
	// Exited is closed when the process has ended.
	Exited chan struct{}

	process         *os.Process
	metrics, health string
}

// StartHub starts `tideway hub` on the sandbox's hub.
func (l *Launcher) StartHub(flags ...string) (*Process, error) {
	return l.Start(append([]string{"hub", "--kubeconfig", l.Folder.Kubeconfig(sandbox.Hub)}, flags...)...)
}

// Start does not wait for the process to be ready.
func (l *Launcher) Start(args ...string) (*Process, error) {
	metrics, err1 := FreeAddress()
	health, err2 := FreeAddress()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(l.Folder.Logs(), fmt.Sprintf("tideway-%d.log", len(l.started))))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(l.Program, append(args, "--metrics-bind-address", metrics, "--health-probe-bind-address", health)...)
	command.Stderr = log
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{PID: command.Process.Pid, Exited: make(chan struct{}), process: command.Process, metrics: metrics, health: health}
	go func() {
		_ = command.Wait() // its log says why it ended
		close(p.Exited)
	}()
	l.started = append(l.started, p)
	return p, nil
}

// KillAll ends every process that is still running.
func (l *Launcher) KillAll() {
	for _, p := range l.started {
		p.Stop(syscall.SIGKILL)
	}
}

// AwaitReady returns once the process says that its caches are synced.
func (p *Process) AwaitReady(ctx context.Context) error {
	return Until(ctx, "tideway's /readyz", 10*time.Millisecond, func() bool {
		_, err := Fetch(ctx, p.health+"/readyz")
		return err == nil
	})
}

// Stop returns when the process has ended.
func (p *Process) Stop(signal syscall.Signal) {
	_ = p.process.Signal(signal) // it fails if the process has ended already
	<-p.Exited
}

// Metrics reads the process's /metrics.
func (p *Process) Metrics(ctx context.Context) (Metrics, error) {
	return Fetch(ctx, p.metrics+"/metrics")
}

// FreeAddress returns a port on loopback that nothing listens on.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

// Fetch reads HOST:PORT/PATH over plain HTTP. Any answer but 200 is an error.
func Fetch(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", address, response.Status)
	}
	return io.ReadAll(response.Body)
}
