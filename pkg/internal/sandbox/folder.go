// Package sandbox runs a fleet of real Kubernetes control planes as local processes on loopback.
//
// One supervisor process holds etcd and the simulated nodes, and is the parent of everything else. A Folder holds the
// fleet's data, and its methods are the supervisor's client.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Names of the parts of a fleet, beside member1, member2 and so on.
const (
	Hub     = "hub"
	Tideway = "tideway"
)

const (
	formatVersion  = 1
	defaultMembers = 3
	maxMembers     = 50
)

// Folder is the absolute path of a sandbox.
type Folder string

// Open resolves a path, or the per-user default if it is empty. The folder need not exist.
func Open(path string) (Folder, error) {
	if path == "" {
		base := os.Getenv("XDG_STATE_HOME")
		if base == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("no default folder; name one with --dir: %w", err)
			}
			base = filepath.Join(home, ".local", "state")
		}
		path = filepath.Join(base, "tideway", "sandbox")
	}
	path, err := filepath.Abs(path)
	return Folder(path), err
}

// Kubeconfig is the path of an administrator's kubeconfig for the hub or a member.
func (f Folder) Kubeconfig(cluster string) string { return f.path(cluster + ".kubeconfig") }

// Logs is the folder with a log for each process.
func (f Folder) Logs() string { return f.path("logs") }

func (f Folder) path(parts ...string) string {
	return filepath.Join(append([]string{string(f)}, parts...)...)
}

func (f Folder) statePath() string { return f.path("sandbox.json") }

// state is what outlasts the processes.
type state struct {
	Version int  `json:"version"`
	Members int  `json:"members"`
	Bare    bool `json:"bare,omitempty"`
	// Ports are kept so that kubeconfigs stay valid.
	Ports map[string]int `json:"ports"`
	// Joined has the port at which each member was last joined.
	Joined map[string]int `json:"joined"`
	// Sockets is the supervisor's private folder. It is elsewhere because a socket's path must be short.
	Sockets string `json:"sockets,omitempty"`
}

func (s *state) clusters() []string {
	names := []string{Hub}
	for i := range s.Members {
		names = append(names, fmt.Sprint("member", i+1))
	}
	return names
}

var errNoSandbox = errors.New("there is no sandbox")

func (f Folder) load() (*state, error) {
	text, err := os.ReadFile(f.statePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s; start one with 'tidectl sandbox up'", errNoSandbox, f)
	} else if err != nil {
		return nil, err
	}
	var s state
	switch err := json.Unmarshal(text, &s); {
	case s.Version > formatVersion:
		return nil, fmt.Errorf("%s was written by a later tidectl; use that, or another --dir", f.statePath())
	case err != nil || s.Version < 1 || s.Members < 0 || s.Members > maxMembers || s.Ports == nil || s.Joined == nil:
		return nil, fmt.Errorf("%s is damaged, or is no sandbox's; restore it, or use another --dir", f.statePath())
	}
	return &s, nil
}

func (f Folder) save(s *state) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(f.statePath(), append(text, '\n'))
}

// writeFile leaves the old content or the new, whenever the power fails. Only the user can read the file.
func writeFile(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".writing-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// files are the paths that belong to a sandbox, whatever else its folder holds. The state comes last.
func (f Folder) files(s *state) []string {
	paths := []string{f.path("data"), f.Logs()}
	for _, cluster := range s.clusters() {
		paths = append(paths, f.Kubeconfig(cluster))
	}
	return append(paths, f.statePath())
}

var errRunning = errors.New("the sandbox is running")

// lock takes the lock that a supervisor holds for as long as it lives. Unlike a stored process ID, it cannot be
// mistaken after a reboot.
func (f Folder) lock() (*os.File, error) {
	dir, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = dir.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errRunning
		}
		return nil, fmt.Errorf("locking %s: %w", f, err)
	}
	return dir, nil
}

func (f Folder) running() bool {
	held, err := f.lock()
	if err == nil {
		_ = held.Close()
	}
	return errors.Is(err, errRunning)
}
