package scale

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

// profile saves tideway's CPU profiles until end is called, and then its heap profile. A CPU profile's length is fixed
// when it starts, so there are many short ones, which `go tool pprof` merges.
func (f *fleet) profile(ctx context.Context, step string) (end func() error) {
	if f.Profiles == "" {
		return func() error { return nil }
	}
	save := func(name, path string) error {
		profile, err := measure.Fetch(ctx, f.profiling+"/debug/pprof/"+path)
		if err != nil {
			return fmt.Errorf("profiling: %w", err)
		}
		return os.WriteFile(filepath.Join(f.Profiles, step+"."+name+".pprof"), profile, 0o600)
	}
	running, stop := context.WithCancel(ctx)
	var cpu errgroup.Group
	cpu.Go(func() error {
		// In a restart, the process is not there yet.
		err := measure.Until(running, "tideway's profiles", 100*time.Millisecond, func() bool {
			_, err := measure.Fetch(ctx, f.profiling+"/debug/pprof/")
			return err == nil
		})
		for i := 0; err == nil && running.Err() == nil; i++ {
			err = save(fmt.Sprint("cpu", i), "profile?seconds=5")
		}
		return err
	})
	return func() error {
		stop()
		if err := cpu.Wait(); err != nil {
			return err
		}
		return save("heap", "heap")
	}
}
