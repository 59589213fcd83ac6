package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/simulator"
)

type supervisor struct {
	launch
	lifetime context.Context
	state    *state
	// parts are the hub, the members, and then tideway.
	parts []*part
	fleet *simulator.Fleet
	// loading is held while the loads are being changed.
	loading sync.Mutex
	// booted is closed when the first start has ended, however it went.
	booted chan struct{}

	mu    sync.Mutex
	steps *json.Encoder
	began time.Time
}

// Serve is the supervisor. It must run in a process that Up started, and returns when the sandbox is down.
func Serve(ctx context.Context) error {
	// Children must hold neither the pipe nor the lock. The lock ends with this process.
	syscall.CloseOnExec(stepsFD)
	syscall.CloseOnExec(lockFD)
	s := &supervisor{steps: json.NewEncoder(os.NewFile(stepsFD, "steps")), booted: make(chan struct{}), began: time.Now(), fleet: simulator.NewFleet()}
	if err := json.NewDecoder(os.Stdin).Decode(&s.launch); err != nil {
		return fmt.Errorf("this command is for 'tidectl sandbox up' to run: %w", err)
	}
	err := s.run(ctx)
	if err != nil {
		s.send(step{Error: err.Error()})
	}
	return err
}

func (s *supervisor) send(next step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.steps.Encode(next) // nobody may be listening
}

func (s *supervisor) say(message string) {
	s.send(step{Message: fmt.Sprintf("%4.0fs  %s", time.Since(s.began).Seconds(), message)})
}

func (s *supervisor) run(ctx context.Context) (err error) {
	ctx, down := context.WithCancel(ctx)
	defer down()
	s.lifetime = ctx
	if s.state, err = s.Folder.load(); err != nil {
		return err
	}
	removeSockets(s.state.Sockets)
	if s.state.Sockets, err = makeSockets(); err != nil {
		return err
	}
	defer removeSockets(s.state.Sockets)
	if err := s.prepare(); err != nil {
		return err
	}
	listener, err := net.Listen("unix", s.socket(controlSocket))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	go func() { _ = (&http.Server{Handler: s.control(down), ReadHeaderTimeout: time.Minute}).Serve(listener) }()

	etcd, err := startEtcd(ctx, s.Folder.path("data", "etcd"), s.socket("etcd"))
	if err != nil {
		return err
	}
	defer etcd.Close()
	defer func() {
		down()
		for _, p := range slices.Backward(s.parts) {
			p.stop(p.grace)
		}
	}()
	err = s.boot(ctx)
	close(s.booted)
	if err != nil {
		return err
	}
	s.send(step{Ready: true})
	select {
	case <-ctx.Done():
		return nil
	case err := <-etcd.Err():
		return fmt.Errorf("etcd: %w", err)
	}
}

// prepare settles the ports and writes the files that the processes need.
func (s *supervisor) prepare() error {
	listeners := s.state.clusters()
	if !s.state.Bare {
		listeners = append(listeners, metricsPort, healthPort, webhookPort)
	}
	if err := assignPorts(s.lifetime, s.state.Ports, listeners); err != nil {
		return err
	}
	loads, err := s.Folder.Loads()
	if err != nil {
		return err
	}
	s.fleet.SetLoads(loads)
	for _, name := range s.state.clusters() {
		p, err := s.clusterPart(name)
		if err != nil {
			return fmt.Errorf("preparing %s: %w", name, err)
		}
		s.parts = append(s.parts, p)
	}
	if !s.state.Bare {
		s.parts = append(s.parts, s.tidewayPart())
	}
	return s.Folder.save(s.state)
}

func (s *supervisor) boot(ctx context.Context) error {
	s.say(fmt.Sprintf("starting a hub and %d members in %s", s.state.Members, s.Folder))
	group, ctx := errgroup.WithContext(ctx)
	start := func(p *part) error {
		if err := p.start(ctx); err != nil {
			return err
		}
		s.say(p.name + " is up")
		return nil
	}
	for _, p := range s.parts[1 : 1+s.state.Members] {
		group.Go(func() error { return start(p) })
	}
	group.Go(func() error {
		if err := start(s.parts[0]); err != nil || s.state.Bare {
			return err
		}
		return start(s.parts[len(s.parts)-1])
	})
	if err := group.Wait(); err != nil || s.state.Bare {
		return err
	}
	return s.joinMembers(s.lifetime)
}

func (s *supervisor) part(name string) (*part, error) {
	var names []string
	for _, p := range s.parts {
		if p.name == name {
			return p, nil
		}
		names = append(names, p.name)
	}
	return nil, fmt.Errorf("the sandbox has no %q; it has %s", name, strings.Join(names, ", "))
}

func (s *supervisor) socket(name string) string { return filepath.Join(s.state.Sockets, name) }

func (s *supervisor) address(listener string) string {
	return fmt.Sprint("127.0.0.1:", s.state.Ports[listener])
}

const socketsPrefix = "tideway-sockets-"

// makeSockets returns a folder that only the user can enter. It is what keeps other users out of etcd.
func makeSockets() (string, error) {
	if dir := os.TempDir(); len(dir) < 50 && filepath.IsAbs(dir) && !strings.ContainsAny(dir, " ,%#?") {
		return os.MkdirTemp(dir, socketsPrefix)
	}
	return os.MkdirTemp("/tmp", socketsPrefix)
}

// removeSockets deletes only sockets that nothing listens on, because the name comes from a file that may have been
// copied from a sandbox that is running.
func removeSockets(dir string) {
	if !strings.HasPrefix(filepath.Base(dir), socketsPrefix) {
		return
	}
	if live, err := net.Dial("unix", filepath.Join(dir, controlSocket)); err == nil {
		_ = live.Close()
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSocket != 0 {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
