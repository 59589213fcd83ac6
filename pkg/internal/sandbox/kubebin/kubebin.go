// Package kubebin finds the Kubernetes programs that the sandbox runs, and fetches them if the machine has none.
package kubebin

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Version is the release that is fetched.
const Version = "1.34.3"

// Variable names a folder to take the programs from.
const Variable = "TIDEWAY_KUBE_BIN"

// The programs.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubectl           = "kubectl"
)

var servers = []string{APIServer, ControllerManager, Scheduler}

// Find returns a folder with the three servers. One that was fetched has kubectl too.
func Find(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv(Variable); dir != "" {
		if err := check(dir); err != nil {
			return "", fmt.Errorf("%s is set, but: %w", Variable, err)
		}
		return filepath.Abs(dir)
	}
	if path, err := exec.LookPath(APIServer); err == nil && check(filepath.Dir(path)) == nil {
		return filepath.Dir(path), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a folder for the Kubernetes programs: %w", err)
	}
	home := filepath.Join(cache, "tideway", "kubernetes-"+Version)
	if err := fetchOnce(home, func(dir string) error { return fetch(ctx, dir, progress) }); err != nil {
		return "", fmt.Errorf("fetching Kubernetes %s; to use your own programs, set %s: %w", Version, Variable, err)
	}
	return filepath.Join(home, "bin"), nil
}

func check(dir string) error {
	for _, name := range servers {
		if _, err := exec.LookPath(dir + string(filepath.Separator) + name); err != nil {
			return fmt.Errorf("%s has no program %s", dir, name)
		}
	}
	return nil
}

// fetchOnce fills a folder beside home and then renames it, so that home is whole or absent whatever interrupts it.
func fetchOnce(home string, fill func(dir string) error) error {
	bin := filepath.Join(home, "bin")
	if check(bin) == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(home), "fetching-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	dir := filepath.Join(scratch, "kubernetes")
	if err := fill(dir); err != nil {
		return err
	}
	if check(bin) == nil {
		return nil // another process was quicker
	}
	if err := os.RemoveAll(home); err != nil {
		return err
	}
	if err := os.Rename(dir, home); err != nil {
		return err
	}
	return check(bin)
}

func fetch(ctx context.Context, dir string, progress io.Writer) error {
	for _, installer := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(installer); err != nil {
			continue
		}
		_, _ = fmt.Fprintf(progress, "Fetching Kubernetes %s from conda-forge with %s, this once\n", Version, installer)
		output, err := exec.CommandContext(ctx, installer, "create", "--quiet", "--yes", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "kubernetes-server="+Version, "kubernetes-client="+Version).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", installer, err, strings.TrimSpace(string(output)))
		}
		return nil
	}
	return downloadRelease(ctx, dir, progress)
}
